// Package synth generates tables whose true label distributions are known.
package synth

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/matrix"
)

// Table returns rows whose true distributions are Dirichlet draws. The features
// are a noisy, non-linear function of the truth, and the 0/1 labels are each
// row's top labels, taken until their degrees pass one half. No method in
// clip2le assumes this process.
func Table(seed uint64, rows, features, labels int) *dataset.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	mixing := matrix.NewDense(features, labels)
	for i := range mixing.Data {
		mixing.Data[i] = float32(rng.NormFloat64() * math.Sqrt(float64(labels)))
	}
	x, truth := matrix.NewDense(rows, features), matrix.NewDense(rows, labels)
	for i := range rows {
		dirichlet(rng, truth.Row(i))
		for j := range features {
			var signal float64
			for k, degree := range truth.Row(i) {
				signal += float64(mixing.Row(j)[k]) * (float64(degree) - 1/float64(labels))
			}
			x.Row(i)[j] = float32(math.Round(1000*(math.Tanh(1.5*signal)+noise*rng.NormFloat64())) / 1000)
		}
	}
	t := &dataset.Table{Features: x, Labels: dataset.Binarise(truth, 0.5), Truth: truth}
	for j := range features {
		t.Schema.Features = append(t.Schema.Features, dataset.Column{Name: fmt.Sprint("x", j+1)})
	}
	for k := range labels {
		t.Schema.Labels = append(t.Schema.Labels, fmt.Sprint("y", k+1))
	}
	return t
}

// noise is the standard deviation added to each feature, whose signal lies in [-1, 1].
const noise = 0.4

// dirichlet draws from the Dirichlet distribution with every parameter 2: a sum of two exponentials is Gamma(2).
func dirichlet(rng *rand.Rand, row []float32) {
	var sum float32
	for k := range row {
		row[k] = float32(rng.ExpFloat64() + rng.ExpFloat64())
		sum += row[k]
	}
	for k := range row {
		row[k] /= sum
	}
}

// Songs returns a [Table] dressed as songs, with measurements of their sound and mood tags.
func Songs(seed uint64, rows int) *dataset.Table {
	features := []string{
		"tempo", "loudness", "energy", "brightness", "roughness", "bass", "treble", "vocals",
		"acoustic", "reverb", "syncopation", "dynamics", "major_key", "pitch_range", "note_density", "repetition",
	}
	moods := []string{"happy", "sad", "calm", "angry", "tender", "tense"}
	t := Table(seed, rows, len(features), len(moods))
	t.Schema.ID, t.Schema.Labels = "song", moods
	for j, name := range features {
		t.Schema.Features[j].Name = name
	}
	for i := range rows {
		t.IDs = append(t.IDs, fmt.Sprintf("song%04d", i+1))
	}
	return t
}
