package dataset

import (
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/lists"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// spreadLists turns the columns that hold lists of numbers into a column for each place.
func (o *opening) spreadLists(src *source.Source) error {
	if src.Contents != nil {
		return nil // Arrays have no lists in their cells.
	}
	s := newSelector(src.Fields)
	// An option that cannot be resolved yet may name the places of a list. If not, it is reported later.
	chosen := func(spec string) []int {
		fields, _ := s.resolve("", spec)
		return fields
	}
	labels, people := chosen(o.opts.Labels), chosen(o.opts.AnnotatorColumns)
	whole := slices.Concat(chosen(o.opts.Categorical), chosen(o.opts.Text), chosen(o.opts.ID))
	if len(people) > 1 {
		whole = append(whole, people...)
	}
	saved := o.schema.names()
	return lists.Spread(src, func(field int) lists.Use {
		name := src.Fields[field].Name
		use := lists.Use{
			Whole:  slices.Contains(whole, field) || src.Fields[field].Listing != nil || src.Fields[field].Role == source.Aside || saved.all(name) != nil,
			Labels: slices.Equal(labels, []int{field}) || src.Fields[field].Question != "" || o.req.LabelsOnly && labels == nil && people == nil,
		}
		for saved.all(lists.Name(name, use.Width)) != nil {
			use.Width++
		}
		if s.all(lists.Name(name, 0)) != nil {
			use.Width = 0 // The file has such columns of its own.
		}
		return use
	})
}

// names indexes the names of all columns that a schema reads. A nil schema reads none.
func (s *Schema) names() *nameIndex {
	if s == nil {
		return newNameIndex(nil)
	}
	names := slices.Concat(s.AnnotatorColumns, []string{s.ID, s.LabelColumn})
	if s.LabelColumn == "" {
		names = append(names, s.Labels...)
	}
	for _, c := range s.Features {
		names = append(names, c.Name)
	}
	for _, c := range s.Content {
		names = append(names, c.Name)
	}
	return newNameIndex(names)
}
