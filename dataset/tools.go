package dataset

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// tool describes a labelling tool's export by the names of its columns. A name that ends in * is a prefix.
type tool struct {
	name string
	// marks are the columns by which the export is known.
	marks []string
	// ordinaryMarks means that any spreadsheet may have such columns, so they count only in JSON, and spelt exactly.
	ordinaryMarks bool
	// lines means that it has a line for each ballot, and not one for each row.
	lines bool
	// Of each of these lists the first name counts that the file has: a key or a person only if it names one column.
	key, person, answers []string
	// aside holds the tool's own records, which are no features.
	aside []string
	// A line has no answer if its cell in the column status is one of void.
	status string
	void   []string
}

// tools follows each tool's documentation or source. Label Studio's tasks are known by their shape, in package jsonl.
var tools = []tool{
	{name: source.LabelStudio, key: []string{"id"}},
	{
		name: "Argilla", marks: []string{"id", "status", "_server_id"}, key: []string{"id"},
		aside: []string{"status", "_server_id", "inserted_at", "updated_at", "suggestions", "suggestions.*", "responses"},
	},
	{
		// doccano writes an empty list for a row that nobody has labelled.
		name: "doccano", marks: []string{"id", "label", "Comments"}, ordinaryMarks: true, key: []string{"id"}, answers: []string{"label"},
		aside: []string{"Comments"}, status: "label", void: []string{"[]"},
	},
	{
		name: "Prodigy", marks: []string{"_input_hash", "answer"}, lines: true,
		key: []string{"_input_hash"}, person: []string{"_annotator_id", "_session_id"}, answers: []string{"accept", "label"},
		aside: []string{"_*", "answer", "options.*", "config.*"}, status: "answer", void: []string{"reject", "ignore"},
	},
	{
		name: "MTurk", marks: []string{"HITId", "WorkerId"}, lines: true,
		key: []string{"HITId"}, person: []string{"WorkerId"}, answers: []string{"Answer.*"},
		status: "AssignmentStatus", void: []string{"Rejected"},
	},
	{
		name: "Toloka", marks: []string{"ASSIGNMENT:worker_id"}, lines: true,
		key: []string{"ASSIGNMENT:task_id", "INPUT:*"}, person: []string{"ASSIGNMENT:worker_id"}, answers: []string{"OUTPUT:*"},
		aside: []string{"ASSIGNMENT:*", "GOLDEN:*", "HINT:*"}, status: "ASSIGNMENT:status", void: []string{"REJECTED"},
	},
	{
		name: "CrowdFlower", marks: []string{"_unit_id", "_worker_id"}, lines: true,
		key: []string{"_unit_id"}, person: []string{"_worker_id"}, aside: []string{"_*"},
	},
}

// named returns the fields that have a name, or that start with what stands before its *.
func named(fields []source.Field, name string) (found []int) {
	prefix, isPrefix := strings.CutSuffix(name, "*")
	for j, f := range fields {
		if rest, starts := cutName(f.Name, prefix); starts && (isPrefix || rest == "") {
			found = append(found, j)
		}
	}
	return found
}

// cutName is [strings.CutPrefix] regardless of letter case, and of the spaces and underscores between words.
// It copies nothing, since a table may have a million names.
func cutName(name, prefix string) (rest string, starts bool) {
	for first := true; prefix != ""; first = false {
		if !first {
			name, prefix = strings.TrimLeft(name, " _"), strings.TrimLeft(prefix, " _")
		}
		_, size := utf8.DecodeRuneInString(prefix)
		if len(name) < size || !strings.EqualFold(name[:size], prefix[:size]) {
			return "", false
		}
		name, prefix = name[size:], prefix[size:]
	}
	return name, true
}

// firstNamed returns the fields of the first name that any has.
func firstNamed(fields []source.Field, names []string) []int {
	for _, name := range names {
		if found := named(fields, name); found != nil {
			return found
		}
	}
	return nil
}

func (t tool) wrote(src *source.Source) bool {
	if t.marks == nil || src.Tool != "" {
		return src.Tool == t.name
	}
	lacks := func(name string) bool {
		found := named(src.Fields, name)
		return found == nil || t.ordinaryMarks && (src.Fields[found[0]].Name != name || !strings.HasPrefix(src.Format, "JSON"))
	}
	return !slices.ContainsFunc(t.marks, lacks)
}

func toolOf(src *source.Source) (t tool, known bool) {
	for _, t := range tools {
		if t.wrote(src) {
			return t, true
		}
	}
	return tool{}, false
}

// declareTool declares the roles that a labelling tool gives its columns, in whatever format they were saved.
func declareTool(src *source.Source, opts Options) {
	if t, known := toolOf(src); known {
		t.declare(src)
	}
	declareListings(src.Fields, opts)
	if asked := questions(src.Fields); len(asked) == 1 && declared(src.Fields, source.Label) == nil {
		src.Fields[asked[0]].Role = source.Label
	}
}

// questions returns the fields in which a tool keeps answers.
func questions(fields []source.Field) (found []int) {
	for j, f := range fields {
		if f.Question != "" {
			found = append(found, j)
		}
	}
	return found
}

func (t tool) declare(src *source.Source) {
	fields := src.Fields
	src.Tool, src.Ballots = t.name, src.Ballots || t.lines
	src.Format += " from " + t.name
	for _, name := range t.aside {
		for _, j := range named(fields, name) {
			fields[j].Role = source.Aside
		}
	}
	if key := firstNamed(fields, t.key); len(key) == 1 {
		fields[key[0]].Role = source.ID
	}
	if person := firstNamed(fields, t.person); len(person) == 1 {
		fields[person[0]].Role = source.Person
	}
	answers := firstNamed(fields, t.answers)
	for _, j := range answers {
		fields[j].Question = fields[j].Name
	}
	if status := named(fields, t.status); t.status != "" && status != nil {
		t.blankVoidAnswers(src, status[0], answers)
	}
}

// blankVoidAnswers makes the answers of void lines unknown. The lines stay, so that no row is lost.
func (t tool) blankVoidAnswers(src *source.Source, status int, answers []int) {
	next, void := src.Next, 0
	src.Next = func() (*source.Row, error) {
		row, err := next()
		if err != nil && void > 0 && t.lines {
			src.Notef("left out the answers of %s whose %s is %s", count(void, "line"), t.status, strings.Join(t.void, " or "))
			void = 0
		}
		if err != nil || !slices.ContainsFunc(t.void, func(word string) bool { return strings.EqualFold(word, string(row.Cell(status).Text)) }) {
			return row, err
		}
		void++
		row = row.Clone()
		for _, j := range answers {
			row.Cells[j] = source.Cell{Text: []byte("?")}
			if row.Lists != nil {
				row.Lists[j] = nil
			}
		}
		return row, nil
	}
}
