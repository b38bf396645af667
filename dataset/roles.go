package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// roles says which fields of a file play which part.
type roles struct {
	features, labels, truth []int
	// id and spareID, which is for [draft.spareID], may be absent.
	id, spareID int
	content     []contentField
	// labelNames has a name for each of labels.
	labelNames []string
	// byAnnotator means that each of labels holds one person's answers.
	byAnnotator bool
	// lines is not nil for a long table of votes.
	lines *lineFields
}

func declared(fields []source.Field, role source.Role) []int {
	var found []int
	for j, f := range fields {
		if f.Role == role {
			found = append(found, j)
		}
	}
	return found
}

// firstDeclared returns the first field that has a role, or absent.
func firstDeclared(fields []source.Field, role source.Role) int {
	return slices.IndexFunc(fields, func(f source.Field) bool { return f.Role == role })
}

// assignment gives out the roles of one file. Options win over what the file declares, in every format.
type assignment struct {
	loading
	roles
	r     *reader
	s     *selector
	notes *notes
	// taken says what each field that is neither a feature nor the id is: "a label".
	taken map[int]string
}

func (l loading) assignRoles(ctx context.Context, r *reader, n *notes) (roles, error) {
	a := &assignment{loading: l, r: r, s: newSelector(r.Fields), notes: n, taken: map[int]string{}}
	a.truth, a.spareID = declared(r.Fields, source.Truth), absent
	for _, step := range []func() error{a.assignID, a.assignLabels, a.assignLines, a.assignContent, a.assignFeatures} {
		if err := step(); err != nil {
			return roles{}, err
		}
	}
	switch {
	case a.labels != nil:
	case r.Tool != "" && (!a.unlabelled || a.purpose >= labelsFile):
		return roles{}, undeclared(ctx, a.path, r, a.features)
	case a.purpose >= labelsFile && len(a.features) > 0:
		a.labels, a.features = a.features, nil
		if err := a.checkNotPeople(); err != nil {
			return roles{}, err
		}
	case a.purpose >= labelsFile:
		return roles{}, badData(`it has no column of answers, such as "label"; its columns are %s`, some(a.s.names)).Trying("labels", "")
	case !a.unlabelled:
		return roles{}, undeclared(ctx, a.path, r, a.features)
	}
	if a.labelsOnly {
		a.features, a.content = nil, nil
		n.drop(noteLeftOut, noteIDLeftOut)
	}
	var err error
	a.labelNames, err = labelNames(r.Fields, a.labels)
	return a.roles, err
}

func (a *assignment) assignID() (err error) {
	name := a.s.fullName(a.opts.ID)
	if a.optionalID && a.s.all(name) == nil {
		name = ""
	}
	a.id, err = a.s.takeID(name)
	return err
}

// takeID returns the id field or absent, and takes it out of the selector's count.
func (s *selector) takeID(name string) (int, error) {
	id := absent
	if name != "" {
		var err error
		if id, err = s.one(s.fullName(name)); err != nil {
			return 0, inOption("id", err)
		}
	} else if ids := declared(s.fields, source.ID); ids != nil {
		id = ids[0]
	}
	s.counted = without(s.counted, []int{id})
	return id, nil
}

// take gives fields a part, such as "a label". None may have two.
func (a *assignment) take(what string, fields ...int) error {
	for _, j := range fields {
		if other := a.taken[j]; other != "" {
			return fmt.Errorf("column %s cannot be both %s and %s", quote(a.r.Fields[j].Name), other, what)
		}
		a.taken[j] = what
	}
	return nil
}

func (a *assignment) assignLabels() (err error) {
	all, last := declared(a.r.Fields, source.Label), len(a.r.Fields)-1
	switch saved := a.saved.answerFields(a.s.nameIndex); {
	case a.opts.AnnotatorColumns != "":
		a.byAnnotator = true
		a.labels, err = a.s.resolve("annotator-columns", a.opts.AnnotatorColumns)
	case a.opts.Labels != "":
		a.labels, err = a.s.resolve("labels", a.opts.Labels)
	case saved != nil:
		a.labels, a.byAnnotator = saved, a.saved.AnnotatorColumns != nil
	case all == nil && a.r.LastIsClass && a.purpose != rowsOnly && !a.unlabelled:
		a.labels = []int{last}
		a.notes.add(notice.Notef(noteLabels, "took the last attribute, %s, as the class, which is ARFF's convention", quote(a.r.Fields[last].Name)).Trying("labels", ""))
	default:
		a.labels = all
	}
	if err != nil {
		return withContents(err, a.r)
	}
	if a.opts.Labels+a.opts.AnnotatorColumns == "*" && len(a.labels) > 1 && namesID(a.r.Fields[a.labels[0]].Name) {
		a.labels = a.labels[1:]
	}
	// Labels that the user passes over must not come back as features.
	if rest := without(all, a.labels); len(rest) > 0 && len(rest)+len(a.labels) == len(all) {
		a.s.counted = without(a.s.counted, rest)
		a.notes.addf(noteLeftOut, "left out %s that the chosen labels do not include", count(len(rest), "declared label"))
	}
	if slices.Contains(a.labels, a.id) {
		return fmt.Errorf("column %s cannot be both the id and a label", quote(a.r.Fields[a.id].Name))
	}
	return a.take("a label", a.labels...)
}

// assignContent finds the text and the images. Either may also be the id.
func (a *assignment) assignContent() error {
	texts, err := a.s.resolve("text", a.opts.Text)
	if err != nil {
		return err
	}
	images := declared(a.r.Fields, source.Image)
	if isFolder := a.r.folder == a.path; images == nil || a.opts.Image != "" && !isFolder {
		images, err = a.s.resolve("image", a.opts.Image)
	}
	for _, j := range texts {
		a.content = append(a.content, contentField{j, ContentSpec{a.r.Fields[j].Name, ContentText}})
	}
	for _, j := range images {
		a.content = append(a.content, contentField{j, ContentSpec{a.r.Fields[j].Name, ContentImage}})
	}
	return cmp.Or(err, a.take("text", texts...), a.take("an image", images...))
}

func (a *assignment) assignFeatures() error {
	categorical, err := a.s.resolve("categorical", a.opts.Categorical)
	if err != nil {
		return err
	}
	a.r.forced = map[int]bool{}
	for _, j := range categorical {
		a.r.forced[j] = true
	}
	// The answers to a tool's other questions are no features, unless the user says so.
	free := slices.DeleteFunc(slices.Clone(a.s.counted), func(j int) bool { return a.taken[j] != "" || a.r.Fields[j].Question != "" })
	switch {
	case a.purpose == ownVotes && len(a.saved.Features) > 0:
		a.features, err = a.s.byName("feature column", a.saved.Features.names())
		return err
	case a.opts.Features != "":
		if a.features, err = namedFeatures(a.s, a.opts.Features, a.taken); err != nil {
			return withContents(err, a.r)
		}
		if left := len(without(free, a.features)); left > 0 {
			a.notes.addf(noteLeftOut, "left out %s that the chosen features do not include", count(left, "column"))
		}
	case a.purpose >= votesFile && a.labels != nil:
		// Other columns of a long table, such as the time taken, may speak of the ballot and not of the row.
		a.noteLeftOutOfVotes(free)
	default:
		a.features = a.withoutIDs(free)
		a.noteIndexes()
	}
	if a.purpose == rowsOnly && a.id == absent {
		a.spareID = a.s.first(without(free, a.features), idHeaders...)
	}
	return checkUnique(fieldNames(a.r.Fields, a.features))
}

func withContents(err error, r *reader) error {
	if len(r.Contents) > 1 {
		return fmt.Errorf("%w; the file holds %s", err, strings.Join(r.Contents[:min(len(r.Contents), 12)], ", "))
	}
	return err
}

// namedFeatures returns the selected fields in the file's order. A pattern may cover taken fields; they stay out.
func namedFeatures(s *selector, spec string, taken map[int]string) ([]int, error) {
	fields, err := s.resolve("features", spec)
	if err != nil {
		return nil, err
	}
	for _, name := range s.split(spec) {
		if found := s.all(name); len(found) == 1 && taken[found[0]] != "" {
			return nil, fmt.Errorf("column %s cannot be both a feature and %s", quote(name), taken[found[0]])
		}
	}
	slices.Sort(fields)
	return slices.DeleteFunc(fields, func(j int) bool { return taken[j] != "" }), nil
}

// withoutIDs returns the fields that do not, by their names, number the rows or hold earlier results.
func (a *assignment) withoutIDs(fields []int) (features []int) {
	var ids, suspect, cleaned []string
	for _, j := range fields {
		name := a.r.Fields[j].Name
		if !a.r.forced[j] && namesID(name) {
			ids = append(ids, name)
			continue
		}
		if isCleanedColumn(name) {
			cleaned = append(cleaned, name)
			continue
		}
		features = append(features, j)
		if !a.r.forced[j] && endsInID.MatchString(name) {
			suspect = append(suspect, name)
		}
	}
	if suspect != nil && !a.labelsOnly {
		a.notes.add(notice.Notef(noteEncoded, "%s may identify rows, or hold codes, rather than measure anything", some(suspect)).
			Trying("id", suspect[0]).Trying("categorical", specOf(suspect)))
	}
	if cleaned != nil {
		a.notes.addf(noteLeftOut, "left out %s, which an earlier cleaning added", some(cleaned))
	}
	if ids != nil {
		a.notes.add(notice.Notef(noteIDLeftOut, "left out %s, which by its name identifies rows; as the id it would be copied to the output", some(ids)).Trying("id", ids[0]))
	}
	return features
}

func (a *assignment) noteIndexes() {
	unnamed := 0
	for j, f := range a.r.Fields {
		switch {
		case j == a.id || a.taken[j] != "" || f.Role != source.Undeclared:
		case isUnnamed(f):
			unnamed++
		case f.Index:
			a.notes.add(notice.Notef(noteIDLeftOut, "left out %s, which is the table's index", quote(f.Name)).Trying("id", f.Name))
		}
	}
	if unnamed > 0 {
		a.notes.addf(noteLeftOut, "left out %s without a name, such as a pandas index", count(unnamed, "column"))
	}
}

func labelNames(fields []source.Field, labels []int) ([]string, error) {
	names := fieldNames(fields, labels)
	for k, j := range labels {
		if fields[j].Anonymous {
			names[k] = positionalLabel(k)
		}
	}
	return names, checkUnique(names)
}

func positionalLabel(k int) string { return fmt.Sprintf("label%d", k) }

func checkUnique(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return fmt.Errorf("two columns are named %s; rename one", quote(name))
		}
		seen[name] = true
	}
	return nil
}
