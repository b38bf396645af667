//go:build cgo

package pipeline_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

// textPairs returns rows whose label says whether their two texts are the same, which neither text shows alone.
func textPairs(rows int, seed uint64) *dataset.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	text := func() string {
		var words []string
		for range 3 {
			words = append(words, tiny.Words[rng.IntN(len(tiny.Words))])
		}
		return strings.Join(words, " ")
	}
	first := dataset.ContentColumn{Name: "first", Kind: dataset.ContentText}
	second := dataset.ContentColumn{Name: "second", Kind: dataset.ContentText}
	labels := matrix.NewDense(rows, 2)
	for i := range rows {
		texts := []string{text(), text()}
		first.Values, second.Values = append(first.Values, texts[0]), append(second.Values, texts[i%2])
		labels.Row(i)[i%2] = 1
	}
	return &dataset.Table{Features: matrix.NewDense(rows, 0), Labels: labels, Content: []dataset.ContentColumn{first, second}}
}

func TestASavedModelComparesTwoTextsUnderItsPrompt(t *testing.T) {
	tiny.OwnCache(t)
	opts := clip2le.Options{NoRecode: true, TextModel: tiny.DeepText(t), TextPrompt: "the film is "}
	_, model := mustFit(t, textPairs(120, 1), opts)
	if e := model.Info().Encoders[0]; e.Prompt != opts.TextPrompt || e.Width != 3*tiny.Width || e.OwnWidth() != tiny.Width {
		t.Errorf("the model has the encoder %+v", e)
	}
	fresh := textPairs(40, 2)
	fresh.Labels = nil
	soft := testkit.Must(clip2le.Apply(t.Context(), model, fresh, runtime.Options{}))
	for i := range soft.Rows {
		if soft.Row(i)[i%2] < 0.5 {
			t.Errorf("%q and %q get %v", fresh.Content[0].Values[i], fresh.Content[1].Values[i], soft.Row(i))
		}
	}

	own := testkit.Must(clip2le.Embed(t.Context(), fresh, opts)).Vectors
	features := testkit.Must(clip2le.EmbedFeatures(t.Context(), fresh, opts)).Vectors
	if own.Cols != 2*tiny.Width || features.Cols != 6*tiny.Width {
		t.Fatalf("embed gives %d values, and %d as features", own.Cols, features.Cols)
	}
	testkit.Close(t, "the second text's own vector", features.Row(0)[3*tiny.Width:][:tiny.Width], own.Row(0)[tiny.Width:], 0)
}
