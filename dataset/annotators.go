package dataset

import (
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/notice"
)

// SelectAnnotators marks those of t.Ballots.Annotators that spec selects: names or globs, separated by commas.
// An empty spec gives nil.
func (t *Table) SelectAnnotators(spec string) ([]bool, error) {
	if spec == "" {
		return nil, nil
	}
	if t.Ballots == nil || len(t.Ballots.Annotators) == 0 {
		return nil, notice.Errorf(notice.BadOption, "%s cannot be selected, since the data does not say who gave each label", quote(spec)).
			Trying("annotator-columns", t.Schema.LabelColumn).Trying("votes", "")
	}
	names := t.Ballots.Annotators
	fields := make([]source.Field, len(names))
	for j, name := range names {
		fields[j].Name = name
	}
	s, selected := newSelector(fields), make([]bool, len(names))
	for _, item := range s.split(spec) {
		found, err := s.item(item)
		if err != nil {
			return nil, notice.Errorf(notice.BadOption, "no annotator matches %s; they are %s%s", quote(item), some(names), suggest.Hint(item, names))
		}
		for _, j := range found {
			selected[j] = true
		}
	}
	return selected, nil
}
