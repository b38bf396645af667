package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/libsvm"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/suggest"
)

// match finds the schema's columns among a file's fields.
func (s *streamer) match() (err error) {
	fields, opts := s.r.Fields, s.opts
	sel := newSelector(fields)
	if opts.ID == "" && s.schema.ID != "" && sel.all(s.schema.ID) != nil {
		opts.ID = s.schema.ID
	}
	if s.id, err = sel.takeID(opts.ID); err != nil {
		return err
	}
	if s.id == absent && s.schema.ID != "" && s.schema.hasInputs() {
		s.notes.addf(noteMatched, "the file has no id column %s, so the rows have no ids", quote(s.schema.ID))
	}
	labels := declared(fields, source.Label)
	if spec := cmp.Or(opts.AnnotatorColumns, opts.Labels); spec != "" {
		if labels, err = sel.resolve("labels", spec); err != nil {
			return withContents(err, s.r)
		}
	}
	if err := s.matchContent(sel); err != nil {
		return err
	}
	others := without(sel.counted, labels)
	if s.schema.Features != nil {
		if err := s.matchFeatures(sel, others, opts.Features); err != nil {
			return err
		}
	}
	if len(s.schema.Labels) == 0 {
		return nil
	}
	if rest := without(others, s.features); labels == nil && (anonymous(fields, rest) || !s.schema.hasInputs()) {
		labels = rest
	}
	return s.matchLabels(sel, labels)
}

// matchContent finds the text and the images by name, unless the options or the file point out as many others.
func (s *streamer) matchContent(sel *selector) error {
	texts, textErr := sel.resolve("text", s.opts.Text)
	images, imageErr := sel.resolve("image", s.opts.Image)
	if err := cmp.Or(textErr, imageErr); err != nil {
		return err
	}
	if images == nil {
		images = declared(s.r.Fields, source.Image)
	}
	given := map[string][]int{ContentText: texts, ContentImage: images}
	for _, c := range s.schema.Content {
		found, err := sel.byName(c.Kind+" column", []string{c.Name})
		if others := given[c.Kind]; len(others) > 0 && (err != nil || !slices.Contains(others, found[0])) {
			found, err = others[:1], nil
		}
		if err != nil {
			return badData("%w", err).Trying(c.Kind, "")
		}
		given[c.Kind] = without(given[c.Kind], found)
		sel.counted = without(sel.counted, found)
		s.content = append(s.content, contentField{found[0], c})
	}
	return nil
}

func without(all, some []int) []int {
	drop := make(map[int]bool, len(some))
	for _, j := range some {
		drop[j] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(j int) bool { return drop[j] })
}

func anonymous(fields []source.Field, which []int) bool {
	return len(which) > 0 && !slices.ContainsFunc(which, func(j int) bool { return !fields[j].Anonymous })
}

// byName returns the position of each name, or an error that lists those that are missing.
func (x *nameIndex) byName(kind string, names []string) ([]int, error) {
	found := make([]int, len(names))
	var missing []string
	used := map[int]bool{}
	for k, name := range names {
		var err error
		if x.all(name) == nil {
			missing = append(missing, name)
		} else if found[k], err = x.one(name); err != nil {
			return nil, err
		} else if used[found[k]] {
			missing = append(missing, name)
		} else {
			used[found[k]] = true
		}
	}
	if missing == nil {
		return found, nil
	}
	var spare []string
	for j, name := range x.names {
		if !used[j] {
			spare = append(spare, name)
		}
	}
	return nil, fmt.Errorf("the file lacks %s: %s%s", count(len(missing), kind), some(missing), suggest.Hint(missing[0], spare))
}

func (cs Columns) names() []string {
	names := make([]string, len(cs))
	for k, c := range cs {
		names[k] = c.Name
	}
	return names
}

func (s *streamer) matchFeatures(sel *selector, candidates []int, spec string) (err error) {
	r, want := s.r, len(s.schema.Features)
	names := s.schema.Features.names()
	if spec != "" {
		if candidates, err = namedFeatures(sel, spec, nil); err != nil {
			return withContents(err, r)
		}
	}
	if r.Shape != nil && s.schema.Shape != nil && !slices.Equal(r.Shape, s.schema.Shape) {
		return fmt.Errorf("each row has the shape %v, but the model's rows have %v", r.Shape, s.schema.Shape)
	}
	if r.Padded {
		return s.matchPadded(sel, candidates, names)
	}
	s.features, err = sel.byName("feature column", names)
	extra := len(candidates) - want
	nameless := anonymous(r.Fields, candidates)
	switch {
	case extra == 0 && (nameless || err != nil && spec != ""):
		if s.features = candidates; err != nil {
			s.notes.addf(noteMatched, "matched the features by position, not by name")
		}
		return nil
	case nameless && err == nil && slices.Contains(s.features, candidates[len(candidates)-1]):
		// The fit left out some columns, such as empty ones, of an array that ended where this one does.
		return nil
	case nameless && (err != nil || extra != len(s.schema.Labels) && (extra != 1 || s.schema.LabelColumn == "")):
		return badData("the file has %s without names, but the model has %s", count(len(candidates), "column"), count(want, "feature")).Trying("features", "")
	case err != nil && names[0] == source.Positional(0).Name:
		return badData("%w; the model's features have no names, so select %d", err, want).Trying("features", "")
	}
	return err
}

// matchPadded takes the columns that a libsvm file does not mention as zero.
func (s *streamer) matchPadded(sel *selector, candidates []int, names []string) error {
	number, isIndex := strings.CutPrefix(names[0], libsvm.Prefix)
	if _, err := strconv.Atoi(number); err != nil {
		isIndex = false
	}
	// Without names the indices are positions, which scikit-learn counts from 0 and libsvm from 1.
	if first, last := libsvm.Prefix+"0", libsvm.Prefix+strconv.Itoa(len(names)); !isIndex && sel.all(first) == nil && sel.all(last) == nil {
		return fmt.Errorf("no row has feature 0 or feature %d, so it is unclear whether the model's %s count from 0 or from 1; add 0:0 or %[1]d:0 to any row",
			len(names), count(len(names), "feature"))
	}
	features := slices.Repeat([]int{absent}, len(names))
	for k, name := range names {
		if found := sel.all(name); isIndex && found != nil {
			features[k] = found[0]
		} else if !isIndex && k < len(candidates) {
			features[k] = candidates[k]
		}
	}
	if extra := len(without(candidates, features)); extra > 0 {
		s.notes.addf(noteUnseen, "left out %s that the model has not seen", count(extra, "feature"))
	}
	s.features = features
	return nil
}

// matchLabels prefers names. The given fields, which an option or the file declares, serve where names cannot.
// It sets labelNames only if there is a column for each label.
func (s *streamer) matchLabels(sel *selector, given []int) error {
	named, err := sel.byName("label column", s.schema.Labels)
	column, people := sel.present([]string{s.schema.LabelColumn}), sel.present(s.schema.AnnotatorColumns)
	switch {
	case s.opts.AnnotatorColumns != "":
		s.labels, s.byAnnotator = given, true
	case people != nil && s.opts.Labels == "":
		s.labels, s.byAnnotator = people, true
	case len(given) == 1 && (err != nil || s.schema.LabelColumn != ""):
		s.labels = given
	case len(column) == 1:
		s.labels = column
	case err == nil:
		s.labels, s.labelNames = named, s.schema.Labels
	case len(given) == len(s.schema.Labels) && (anonymous(s.r.Fields, given) || s.schema.Labels[0] == positionalLabel(0)):
		s.labels, s.labelNames = given, s.schema.Labels
	case s.opts.LabelsOptional && s.schema.hasInputs() && given == nil && sel.present(s.schema.Labels) == nil:
	case s.schema.LabelColumn != "":
		return fmt.Errorf("the file lacks the label column %s", quote(s.schema.LabelColumn))
	default:
		return err
	}
	return nil
}

// present returns the positions of those names that are there.
func (x *nameIndex) present(names []string) (found []int) {
	for _, name := range names {
		if name != "" {
			found = append(found, x.all(name)...)
		}
	}
	return found
}
