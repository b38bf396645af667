package dataset

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/suggest"
)

// nameIndex finds a name exactly, or else regardless of case and spacing.
type nameIndex struct {
	names         []string
	exact, folded map[string][]int
}

// newNameIndex builds its maps only when a name is looked up, which a wide file often never needs.
func newNameIndex(names []string) *nameIndex { return &nameIndex{names: names} }

// all returns every position of the name.
func (x *nameIndex) all(name string) []int {
	if x.exact == nil {
		x.exact = make(map[string][]int, len(x.names))
		for j, name := range x.names {
			x.exact[name] = append(x.exact[name], j)
		}
	}
	if found := x.exact[name]; found != nil {
		return found
	}
	if x.folded == nil {
		x.folded = map[string][]int{}
		for j, name := range x.names {
			x.folded[looseName(name)] = append(x.folded[looseName(name)], j)
		}
	}
	return x.folded[looseName(name)]
}

func looseName(name string) string { return cell.Fold(strings.ReplaceAll(name, "_", " ")) }

// joinedName is the same for "task_id", "Task ID" and "taskId".
func joinedName(name string) string { return strings.ReplaceAll(looseName(name), " ", "") }

// one returns the position of a name that must appear once.
func (x *nameIndex) one(name string) (int, error) {
	switch found := x.all(name); len(found) {
	case 0:
		if hint := suggest.Hint(name, x.names); hint != "" {
			return 0, fmt.Errorf("no column is named %s%s", quote(name), hint)
		}
		return 0, fmt.Errorf("no column is named %s; the columns are %s", quote(name), some(x.names))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("columns %d and %d are both named %s", found[0]+1, found[1]+1, quote(name))
	}
}

// selector resolves the options that select columns.
type selector struct {
	fields []source.Field
	*nameIndex
	// counted lists the fields that first:N, last:N and globs see.
	counted []int
}

func fieldNames(fields []source.Field, which []int) []string {
	names := make([]string, len(which))
	for k, j := range which {
		names[k] = fields[j].Name
	}
	return names
}

func newSelector(fields []source.Field) *selector {
	s := &selector{fields: fields}
	names := make([]string, len(fields))
	for j, f := range fields {
		if names[j] = f.Name; f.Role == source.Truth {
			names[j] = ""
		} else if !isUnnamed(f) && !f.Index && !slices.Contains([]source.Role{source.ID, source.Person, source.FileName, source.Aside}, f.Role) {
			s.counted = append(s.counted, j)
		}
	}
	s.nameIndex = newNameIndex(names)
	return s
}

// isUnnamed recognises the row numbers that pandas and R write without a name.
func isUnnamed(f source.Field) bool {
	name := strings.ToLower(f.Name)
	return name == "" || strings.HasPrefix(name, "unnamed: ") || strings.HasPrefix(name, "__index_level_")
}

// first returns the field among the given ones that has the earliest of the joined names, or absent.
func (s *selector) first(among []int, names ...string) int {
	const longest = 16 // A wide table's other names need not be folded.
	best, rank := absent, len(names)
	for _, j := range among {
		if name := s.fields[j].Name; len(name) <= longest && !strings.ContainsAny(name, "0123456789") {
			if k := slices.Index(names[:rank], joinedName(name)); k >= 0 {
				best, rank = j, k
			}
		}
	}
	return best
}

// specOf returns the option's value that selects the named columns.
func specOf(names []string) string { return strings.Join(names, ",") }

// split returns the items of an option's value. Commas that are part of a column's name do not divide it.
func (s *selector) split(spec string) []string {
	if s.all(spec) != nil {
		return []string{spec}
	}
	mostCommas := 0
	for _, name := range s.names {
		mostCommas = max(mostCommas, strings.Count(name, ","))
	}
	var items []string
	for pieces := strings.Split(spec, ","); len(pieces) > 0; {
		n := min(len(pieces), 1+mostCommas)
		for n > 1 && s.all(strings.Join(pieces[:n], ",")) == nil {
			n--
		}
		if item := strings.TrimSpace(strings.Join(pieces[:n], ",")); item != "" {
			items = append(items, item)
		}
		pieces = pieces[n:]
	}
	return items
}

// inOption says which option an error is about.
func inOption(option string, err error) error {
	return badData("choosing the %s: %w", strings.ReplaceAll(option, "-", " "), err).Trying(option, "")
}

// resolve returns the fields that an option selects, in the order given.
func (s *selector) resolve(option, spec string) ([]int, error) {
	if spec == "" {
		return nil, nil
	}
	var fields []int
	seen := map[int]bool{}
	for _, item := range s.split(spec) {
		found, err := s.item(item)
		if err != nil {
			return nil, inOption(option, err)
		}
		for _, j := range found {
			if !seen[j] {
				seen[j], fields = true, append(fields, j)
			}
		}
	}
	return fields, nil
}

func (s *selector) item(item string) ([]int, error) {
	if s.all(item) == nil {
		end, number, _ := strings.Cut(strings.ToLower(item), ":")
		if n, err := strconv.Atoi(strings.TrimSpace(number)); err == nil && (end == "first" || end == "last") {
			if n < 1 || n > len(s.counted) {
				return nil, fmt.Errorf("%s does not fit a table of %s", item, count(len(s.counted), "column"))
			}
			return s.end(n, end == "last"), nil
		}
		if found := s.where(func(f source.Field) bool { return strings.EqualFold(f.Group, item) }); found != nil {
			return found, nil
		}
		if strings.ContainsAny(item, "*?[") {
			return s.glob(item)
		}
	}
	j, err := s.one(s.fullName(item))
	return []int{j}, err
}

// fullName returns the name of the one column that a short name stands for, or else that name. It may
// be a question, or the end of a path: "mood" for "mood.responses", and "text" for "data.text" or "INPUT:text".
func (s *selector) fullName(short string) string {
	if s.all(short) != nil || short == "" {
		return short
	}
	var questions, paths []string
	wanted := looseName(short)
	for _, f := range s.fields {
		switch end := strings.LastIndexAny(f.Name, ".:"); {
		case f.Question != "" && looseName(f.Question) == wanted:
			questions = append(questions, f.Name)
		case end >= 0 && f.Role != source.Aside && looseName(f.Name[end+1:]) == wanted:
			paths = append(paths, f.Name)
		}
	}
	for _, found := range [][]string{questions, paths} {
		if len(found) == 1 {
			return found[0]
		}
	}
	return short
}

// end returns the first or the last n columns. Where that would cut through a list, each list counts as one column.
func (s *selector) end(n int, last bool) []int {
	fields := slices.Clone(s.counted)
	if last {
		slices.Reverse(fields)
	}
	// stops has the number of fields up to the end of each column or list.
	var stops []int
	for k, j := range fields {
		if f := s.fields[j]; k+1 == len(fields) || !f.InList || s.fields[fields[k+1]].Group != f.Group {
			stops = append(stops, k+1)
		}
	}
	if !slices.Contains(stops, n) && n < len(stops) {
		n = stops[n-1]
	}
	return slices.Sorted(slices.Values(fields[:n]))
}

func (s *selector) glob(pattern string) ([]int, error) {
	// To path.Match a slash is special, and in a column's name it is not.
	unslash := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") }
	for _, form := range []func(string) string{unslash, func(name string) string { return unslash(looseName(name)) }} {
		if found := s.where(func(f source.Field) bool {
			match, _ := path.Match(form(pattern), form(f.Name))
			return match
		}); found != nil {
			return found, nil
		}
	}
	return nil, fmt.Errorf("no column matches %s; the columns are %s", quote(pattern), some(s.names))
}

// where returns the counted fields that match, or nil.
func (s *selector) where(match func(source.Field) bool) []int {
	found := slices.DeleteFunc(slices.Clone(s.counted), func(j int) bool { return !match(s.fields[j]) })
	if len(found) == 0 {
		return nil
	}
	return found
}
