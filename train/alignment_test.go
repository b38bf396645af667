package train

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/kernel"
)

func TestAlignmentShowsHeldBackRowsMovingTogether(t *testing.T) {
	songs := synth.Songs(1, 400)
	r, err := Fit(t.Context(), songs.Features, songs.Labels, Config{Epochs: 40})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if rows := slices.Sorted(slices.Values(r.Alignment.Rows)); !slices.Equal(rows, r.HeldBack) {
		t.Errorf("the rows are %v, and the held-back ones %v", rows, r.HeldBack)
	}
	cosine := func(p Pairs) float32 { return kernel.Dot(p.Feature.Data, p.Label.Data) / float32(p.Feature.Rows) }
	if before, after := cosine(r.Alignment.Before), cosine(r.Alignment.After); after < before+0.2 || after > 1 {
		t.Errorf("a pair's mean cosine went from %.2f to %.2f", before, after)
	}
}
