//go:build cgo

package pretrained

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

func mustOpen(t *testing.T, kind, name string) *Encoder {
	t.Helper()
	e, err := Open(t.Context(), kind, name, runtime.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e
}

// mustEncode also returns how many values went through the model.
func mustEncode(t *testing.T, e *Encoder, values ...string) (*matrix.Dense, int) {
	t.Helper()
	c := e.Column("c")
	vectors, err := c.Encode(t.Context(), values)
	if err != nil {
		t.Fatal(err)
	}
	return vectors, c.encoded
}

// sentences returns n different texts of a few words.
func sentences(n int) []string {
	rng, texts := rand.New(rand.NewPCG(1, 0)), make([]string, n)
	for i := range texts {
		words := []string{strconv.Itoa(i)}
		for range rng.IntN(12) {
			words = append(words, tiny.Words[rng.IntN(len(tiny.Words))])
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// imageFiles writes n different images of noise.
func imageFiles(t *testing.T, n int) []string {
	folder, rng := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	var paths []string
	for i := range n {
		img := image.NewRGBA(image.Rect(0, 0, 10+7*i, 25))
		for k := range img.Pix {
			img.Pix[k] = uint8(rng.IntN(256))
			if k%4 == 3 {
				img.Pix[k] = math.MaxUint8
			}
		}
		var file bytes.Buffer
		testkit.Must(0, png.Encode(&file, img))
		name := strconv.Itoa(i) + ".png"
		tiny.Write(t, folder, name, file.String())
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

func cosine(a, b []float32) float64 {
	return float64(kernel.Dot(a, b)) / math.Sqrt(float64(kernel.Dot(a, a))*float64(kernel.Dot(b, b)))
}
