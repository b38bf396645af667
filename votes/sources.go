package votes

import "github.com/clip2le/clip2le/matrix"

// IsBy reports whether ballot k is by one of the marked annotators. Nil marks nobody.
func (b *Ballots) IsBy(k int, marked []bool) bool {
	return marked != nil && b.Annotator != nil && b.Annotator[k] != Anonymous && marked[b.Annotator[k]]
}

// Without returns the ballots less those of the marked annotators. Nil ballots stay nil.
func (b *Ballots) Without(marked []bool) *Ballots {
	if b == nil || marked == nil {
		return b
	}
	rest := &Ballots{Ticks: matrix.NewSparse(b.Ticks.Cols), Annotators: b.Annotators}
	for k, i := range b.Row {
		if b.IsBy(k, marked) {
			continue
		}
		rest.Row = append(rest.Row, i)
		rest.Ticks.AppendRow(b.Ticks.Row(k))
		if b.Count != nil {
			rest.Count = append(rest.Count, b.Count[k])
		}
		if b.Annotator != nil {
			rest.Annotator = append(rest.Annotator, b.Annotator[k])
		}
	}
	return rest
}
