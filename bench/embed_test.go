//go:build bench

package bench

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

var embedRows = flag.Int("embed-rows", math.MaxInt, "most values in one turn of the benchmarks of embed")

// voteItems returns the distinct cells of a vote set's items, without the ids.
func voteItems(t *testing.T, set string) (values []string) {
	content := testkit.Must(os.ReadFile(testkit.Data(t, "votes/"+set+"/items.csv")))
	for _, row := range testkit.Must(csv.NewReader(bytes.NewReader(content)).ReadAll())[1:] {
		values = append(values, row[1:]...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// valueFile writes a table with the one column "value".
func valueFile(t *testing.T, values []string) string {
	var content bytes.Buffer
	testkit.Must(0, csv.NewWriter(&content).WriteAll(slices.Collect(slices.Chunk(append([]string{"value"}, values...), 1))))
	folder := t.TempDir()
	tiny.Write(t, folder, "values.csv", content.String())
	return filepath.Join(folder, "values.csv")
}

// embedTurn runs the whole command with an empty cache, and then PyTorch, and returns how many times as fast we were.
func embedTurn(t *testing.T, name, kind, model string, values []string) float64 {
	values = values[:min(len(values), *embedRows)]
	tiny.OwnCache(t)
	folder := t.TempDir()
	out := filepath.Join(folder, "vectors.npy")
	ours := clip2le(t, "embed", valueFile(t, values), "--"+kind, "value", "-o", out)
	got := matrix.ToDense(testkit.Must(dataset.Load(t.Context(), out, dataset.Options{LabelsOptional: true})).Features)

	const maxTokens = 256 // The default text model's own.
	jobs := []map[string]any{{"kind": kind, "model": model, "values": values, "max_tokens": maxTokens}}
	tiny.Write(t, folder, "jobs.json", string(testkit.Must(json.Marshal(jobs))))
	var theirs []struct {
		Seconds float64
		Vectors [][]float32
	}
	peer(t, &theirs, "../../models/pretrained/testdata/embed.py", filepath.Join(folder, "jobs.json"))

	least := 1.0
	for i, want := range theirs[0].Vectors {
		row := got.Row(i)
		least = min(least, float64(kernel.Dot(row, want))/math.Sqrt(float64(kernel.Dot(row, row)*kernel.Dot(want, want))))
	}
	ratio := theirs[0].Seconds / ours.Seconds
	t.Logf("%s, %d values: least cosine %.6f; embed %v; PyTorch's model alone %.2f s; %.2f times as fast", name, len(values), least, ours, theirs[0].Seconds, ratio)
	return ratio
}

// download keeps a model's first download out of the timings.
func download(t *testing.T, kind, value string) {
	clip2le(t, "embed", valueFile(t, []string{value}), "--"+kind, "value", "-o", filepath.Join(t.TempDir(), "vectors.npy"))
}

func logMedian(t *testing.T, ratios []float64) {
	slices.Sort(ratios)
	t.Logf("median: %.2f times as fast", (ratios[len(ratios)/2]+ratios[(len(ratios)-1)/2])/2)
}

// Each set is a turn. Both sides get only its distinct texts.
func TestEmbedTextAgainstPyTorch(t *testing.T) {
	download(t, pretrained.Text, "text")
	var ratios []float64
	for _, set := range []string{"chaosnli", "medical_relations", "politeness", "vader_movies"} {
		ratios = append(ratios, embedTurn(t, set, pretrained.Text, pretrained.DefaultText, voteItems(t, set)))
	}
	logMedian(t, ratios)
}

// Each third of the images is a turn.
func TestEmbedImagesAgainstPyTorch(t *testing.T) {
	archive, folder := testkit.Must(zip.OpenReader(testkit.Data(t, "votes/cifar10h/images.zip"))), t.TempDir()
	defer archive.Close()
	testkit.Must(0, os.CopyFS(folder, archive))
	paths := voteItems(t, "cifar10h")
	for i, path := range paths {
		paths[i] = filepath.Join(folder, path)
	}
	download(t, pretrained.Image, paths[0])
	var ratios []float64
	for third := range slices.Chunk(paths, (len(paths)+2)/3) {
		ratios = append(ratios, embedTurn(t, "cifar10h", pretrained.Image, pretrained.DefaultImage, third))
	}
	logMedian(t, ratios)
}

func TestEmbedManyShortTextsTwice(t *testing.T) {
	const words = 8
	rng, texts := rand.New(rand.NewPCG(0, 0)), make([]string, min(smallRows, *embedRows))
	for i := range texts {
		for range words {
			texts[i] += tiny.Words[rng.IntN(len(tiny.Words))] + " "
		}
	}
	tiny.OwnCache(t)
	path, out := valueFile(t, texts), filepath.Join(t.TempDir(), "vectors.npy")
	for _, run := range []string{"first", "second"} {
		p := clip2le(t, "embed", path, "--text", "value", "-o", out, "--progress", "json")
		encodes := strings.Contains(p.Stderr, `"encode value"`)
		t.Logf("%d texts of %d words, %s run: %v; encodes: %v", len(texts), words, run, p, encodes)
		if encodes != (run == "first") {
			t.Errorf("the %s run reported\n%s", run, p.Stderr)
		}
	}
}
