//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
)

type record = map[string]any

func jsonLinesFile(t *testing.T, rows int, row func(i int) record) string {
	t.Helper()
	var text bytes.Buffer
	for i := range rows {
		if err := json.NewEncoder(&text).Encode(row(i)); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "table.jsonl")
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJSONLinesLoadAgainstPandas(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	label := func() string { return fmt.Sprint("class", rng.IntN(10)) }
	for _, shape := range []struct {
		name, text string
		rows       int
		row        func(i int) record
	}{
		{"100 numbers", "", 10_000, func(i int) record {
			r := record{"id": i, "label": label()}
			for j := range 100 {
				r[fmt.Sprint("c", j)] = float32(rng.NormFloat64())
			}
			return r
		}},
		{"a vector of 384", "", 4000, func(i int) record {
			vector := make([]float64, 384)
			for j := range vector {
				vector[j] = rng.NormFloat64()
			}
			return record{"id": i, "vector": vector, "label": label()}
		}},
		{"text and a list of labels", "text", 100_000, func(i int) record {
			return record{"id": i, "text": strings.Repeat(fmt.Sprint("word", rng.IntN(1000), " "), 5+rng.IntN(40)), "label": []string{label()}}
		}},
	} {
		path := jsonLinesFile(t, shape.rows, shape.row)
		ratio := medianOfTurns(func() float64 {
			var pandas struct{ Seconds float64 }
			peer(t, &pandas, "read_json.py", path)
			_, seconds := loadSeconds(t, path, dataset.Options{ID: "id", Labels: "label", Text: shape.text})
			t.Logf("Load: %.2f s; read_json: %.2f s", seconds, pandas.Seconds)
			return pandas.Seconds / seconds
		})
		t.Logf("%s: Load is %.2f times as fast as read_json", shape.name, ratio)
	}
}
