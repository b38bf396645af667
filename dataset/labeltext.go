package dataset

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/internal/labelcell"
)

// HasTags reports whether a row, or one person's ballot, may have several labels.
func (t *Table) HasTags() bool {
	if t.Ballots != nil {
		return t.Ballots.HasTags()
	}
	return labelcell.HasTags(t.Labels)
}

// tagSeparators returns what may stand between the tags of a second file, best first.
func (s Schema) tagSeparators() []string {
	return append([]string{cmp.Or(s.TagSeparator, usualSeparators[0])}, usualSeparators...)
}

// labelNames returns the names of some labels. It is never nil.
func (s Schema) labelNames(labels []int) []string {
	names := make([]string, len(labels))
	for k, j := range labels {
		names[k] = s.Labels[j]
	}
	return names
}

// labelText writes labels into one cell: between the table's own separators where that reads back as the same, and otherwise as a JSON list.
func (s Schema) labelText(labels []int) string {
	names, separator := s.labelNames(labels), s.tagSeparators()[0]
	text := strings.Join(names, separator)
	if len(names) == 1 {
		return text
	}
	again, _ := splitTags(text, separator)
	// In a narrow file, numbers between semicolons look like columns.
	numbers := slices.ContainsFunc(names, func(name string) bool {
		_, number := asNumber(name)
		return number
	})
	if len(names) == 0 || numbers || !slices.Equal(again, names) || slices.Contains(s.Labels, text) {
		return jsonText(names)
	}
	return text
}

// jsonText spells text, or a list of it, as JSON, which cannot fail.
func jsonText[T string | []string](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// lookUp returns the code of a spelling whose category the dictionary has.
func (d *dictionary) lookUp(text string) (int, bool) {
	code, ok := d.spellings[text]
	if !ok {
		code, ok = d.keys[categoryKey(text)]
	}
	return int(code), ok
}
