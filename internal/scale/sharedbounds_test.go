package scale

import (
	"testing"

	"github.com/clip2le/clip2le/matrix"
)

func TestARareWordMayTakeAnyWordsValue(t *testing.T) {
	for words, wantWarning := range map[int]bool{manyColumns: false, manyColumns - 1: true} {
		// Each word occurs once, the first with the least weight. The last column is full.
		x := matrix.NewDense(words, words+1)
		for i := range words {
			x.Row(i)[i], x.Row(i)[words] = float32(1+i)/float32(words), float32(1+i)/1000
		}
		s := Fit(x)
		s.ShareBounds(x, Span(0, x.Cols))
		warns := func(column int, value float32) bool {
			row := x.Slice(0, 1).Clone()
			row.Data[column] = value
			r := Range{Low: s.Low, High: s.High}
			r.Add(row)
			return r.Notices(nil) != nil
		}
		if warns(0, 0.9) != wantWarning || !warns(0, 90) || !warns(words, 0.9) {
			t.Errorf("%d words: the bounds are %v to %v", words, s.Low, s.High)
		}
	}
}
