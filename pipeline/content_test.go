//go:build cgo

package pipeline_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/train"
)

const reviewRows = 90

// writeReviews writes a table whose text and whose image each tell the mood, and whose number does not.
// The first row has neither. It returns the path, and each row's mood.
func writeReviews(t *testing.T) (path string, moods []int) {
	t.Helper()
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	lines := []string{"id,price,review,photo,mood"}
	for i := range reviewRows {
		mood := i % 2
		word := [][]string{{"bad", "awful", "poor"}, {"good", "great", "fine"}}[mood][rng.IntN(3)]
		review, photo := fmt.Sprintf("the film was %s %s %d", word, word, i), fmt.Sprint(i, ".png")
		picture := image.NewRGBA(image.Rect(0, 0, 16, 16))
		colour := color.RGBA{R: uint8(200*mood + rng.IntN(50)), G: uint8(i), B: 90, A: 255}
		draw.Draw(picture, picture.Bounds(), image.NewUniform(colour), image.Point{}, draw.Src)
		file := testkit.Must(os.Create(filepath.Join(dir, photo)))
		if err := errors.Join(png.Encode(file, picture), file.Close()); err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			review, photo = "", ""
		}
		lines = append(lines, fmt.Sprintf("r%d,%.2f,%s,%s,%s", i, rng.Float64(), review, photo, []string{"down", "up"}[mood]))
		moods = append(moods, mood)
	}
	return writeFile(t, dir, "reviews.csv", strings.Join(lines, "\n")), moods
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAccuracy(t *testing.T, what string, predicted *matrix.Dense, classes []int) {
	t.Helper()
	right := 0
	for i, class := range classes {
		if predicted.Row(i)[class] > 0.5 {
			right++
		}
	}
	if right < len(classes)*9/10 {
		t.Errorf("%s: %d of %d rows have their class on top", what, right, len(classes))
	}
}

func TestTextAndImagesGoThroughTheFitAndTheModel(t *testing.T) {
	tiny.OwnCache(t)
	path, moods := writeReviews(t)
	opts := quick
	opts.TextModel, opts.ImageModel = tiny.Text(t), tiny.Image(t)
	for name, data := range map[string]dataset.Options{
		"text alone": {Text: "review"},
		"mixed":      {Text: "review", Image: "photo", Features: "price"},
	} {
		data.ID, data.Labels = "id", "mood"
		table := testkit.Must(dataset.Load(t.Context(), path, data))
		if name == "text alone" {
			table.Features, table.Schema.Features = matrix.NewDense(reviewRows, 0), nil
		}
		result, model := mustFit(t, table, opts)
		if info := model.Info(); len(info.Encoders) != len(table.Content) || info.Encoders[0].Checksum == "" {
			t.Errorf("%s: the model says %+v", name, info)
		}
		applied := mustApply(t, model, table)
		if off := chebyshev(t, applied, result.Distribution); off > 0.05 {
			t.Errorf("%s: the model is %.3f from the fit", name, off)
		}
		out := filepath.Join(t.TempDir(), "soft.npy")
		testkit.Must(clip2le.ApplyFile(t.Context(), model, path, out, dataset.Options{}, runtime.Options{}))
		testkit.Close(t, name, testkit.Must(dataset.ReadSoft(t.Context(), out)).Values.Data, applied.Data, 1e-5)
		table.Labels = nil
		wantAccuracy(t, name, mustApply(t, model, table), moods)
	}
}

func TestAModelFindsItsEncoderByChecksum(t *testing.T) {
	tiny.OwnCache(t)
	path, _ := writeReviews(t)
	table := testkit.Must(dataset.Load(t.Context(), path, dataset.Options{Labels: "mood", Text: "review", Features: "price"}))
	folder := tiny.Text(t)
	_, model := mustFit(t, table, clip2le.Options{NoRecode: true, TextModel: folder})
	want := mustApply(t, model, table)

	tiny.Write(t, folder, "1_Pooling/config.json", `{"pooling_mode_cls_token": true}`)
	if _, err := clip2le.Apply(t.Context(), model, table, runtime.Options{}); !errors.Is(err, pretrained.ChangedModel) {
		t.Errorf("with a changed encoder: got %v", err)
	}
	moved := model.WithEncoderAt(dataset.ContentText, tiny.Text(t))
	testkit.Close(t, "moved", mustApply(t, moved, table).Data, want.Data, 0)

	table.Content = nil
	_, err := clip2le.Apply(t.Context(), moved, table, runtime.Options{})
	testkit.WantError(t, err, `text column "review"`)
}

func TestEmbedGivesTheVectorsColumnAfterColumn(t *testing.T) {
	tiny.OwnCache(t)
	table := &dataset.Table{Content: []dataset.ContentColumn{
		{Name: "a", Kind: dataset.ContentText, Values: []string{"good", ""}},
		{Name: "b", Kind: dataset.ContentText, Values: []string{"bad", "good"}},
	}}
	e := testkit.Must(clip2le.Embed(t.Context(), table, clip2le.Options{TextModel: tiny.Text(t)}))
	first, second := e.Vectors.Row(0), e.Vectors.Row(1)
	if !slices.Equal(first[:tiny.Width], second[tiny.Width:]) || second[0] == second[0] || e.Names[tiny.Width] != "b[0]" {
		t.Errorf("got %v, named %v", e.Vectors, e.Names)
	}
}

func TestAClassifierOfTextIsSavedWithItsEncoders(t *testing.T) {
	tiny.OwnCache(t)
	path, moods := writeReviews(t)
	table := testkit.Must(dataset.Load(t.Context(), path, dataset.Options{Labels: "mood", Text: "review", Features: "price"}))
	cfg := learn.Config{Task: learn.Classify, Method: "ce", Options: clip2le.Options{TextModel: tiny.Text(t), Train: train.Config{Epochs: 30}, NoPrior: true}}
	fitted := testkit.Must(learn.Fit(t.Context(), table, cfg))
	defer fitted.Close()
	model := testkit.Must(fitted.Export())
	wantAccuracy(t, "classifier", mustApply(t, model, table), moods)
	if settings := model.Info().Settings; settings["train.epochs"] != "30" || settings["task"] != "classify" {
		t.Errorf("the settings are %v", settings)
	}
}

func TestATableOfTextAloneIsToldHowToHaveNoFeatures(t *testing.T) {
	table := &dataset.Table{
		Labels:  matrix.FromRows([][]float32{{1, 0}, {0, 1}}),
		Content: []dataset.ContentColumn{{Name: "review", Kind: dataset.ContentText, Values: []string{"good", "bad"}}},
	}
	_, err := clip2le.Enhance(t.Context(), table, clip2le.Options{})
	testkit.WantError(t, err, "matrix.NewDense(rows, 0)")
}
