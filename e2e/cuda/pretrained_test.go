//go:build cuda

package cuda

import (
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

// texts returns n different texts of 5 to 44 words, the usual length of a short review.
func texts(seed uint64, n int) (all []string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		words := make([]string, 5+rng.IntN(40))
		for i := range words {
			words[i] = tiny.Words[rng.IntN(len(tiny.Words))]
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

// images returns n grey images of noise, as data URLs.
func images(n int) (all []string) {
	for i := range n {
		img := image.NewGray(image.Rect(0, 0, 40, 30))
		testkit.Must(rand.NewChaCha8([32]byte{byte(i)}).Read(img.Pix))
		var file strings.Builder
		testkit.Must(0, png.Encode(&file, img))
		all = append(all, "data:image/png;base64,"+base64.StdEncoding.EncodeToString([]byte(file.String())))
	}
	return all
}

func open(t *testing.T, kind, model string, rt runtime.Options) *pretrained.Column {
	encoder, err := pretrained.Open(t.Context(), kind, model, rt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { encoder.Close() })
	return encoder.FeatureColumn(kind)
}

func TestPretrainedEncoders(t *testing.T) {
	withLong := append(texts(1, 40), strings.Join(texts(2, 30), " "))
	for _, c := range []struct {
		kind, model string
		values      []string
	}{
		{pretrained.Text, pretrained.DefaultText, withLong},
		{pretrained.Text, "Xenova/all-MiniLM-L6-v2", withLong}, // A model's own ONNX file.
		{pretrained.Image, pretrained.DefaultImage, images(4)},
	} {
		agree(t, c.model, func(t *testing.T, rt runtime.Options) []float32 {
			return testkit.Must(open(t, c.kind, c.model, rt).Encode(t.Context(), c.values)).Data
		})
	}
}

// TestTextEncodingSpeed only reports: a time is no reason to fail.
func TestTextEncodingSpeed(t *testing.T) {
	count := 5000
	if testing.Short() {
		count = 50
	}
	perSecond := func(rt runtime.Options) float64 {
		column := open(t, pretrained.Text, pretrained.DefaultText, rt)
		testkit.Must(column.Encode(t.Context(), texts(1, count/10))) // A GPU's first runs allocate memory and choose kernels.
		values, start := texts(2, count), time.Now()
		if vectors := testkit.Must(column.Encode(t.Context(), values)); vectors.Rows != count {
			t.Fatalf("%d texts gave %d vectors", count, vectors.Rows)
		}
		return float64(count) / time.Since(start).Seconds()
	}
	gpu, cpu := perSecond(onGPU), perSecond(onCPU)
	t.Logf("%s encodes %.0f texts a second, and all the CPU's cores %.0f: %.1f times as many", onGPU.Provider, gpu, cpu, gpu/cpu)
}
