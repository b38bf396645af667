package experiment

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// publishedText holds the figures of the CLIP2LE paper's tables 1 and 3 to 11 that we could read
// with certainty, a row for each variant, metric and set. A dash stands for an illegible figure.
//
//go:embed published.txt
var publishedText string

type publishedKey struct{ variant, metric, set, method string }

var publishedFigures = sync.OnceValue(func() map[publishedKey]float64 {
	figures := map[publishedKey]float64{}
	lines := slices.Collect(strings.Lines(publishedText))
	header := strings.Fields(lines[0])
	for _, line := range lines[1:] {
		fields := strings.Fields(line)
		for j, text := range fields {
			if value, err := strconv.ParseFloat(text, 64); err == nil {
				figures[publishedKey{fields[0], fields[1], fields[2], header[j]}] = value
			}
		}
	}
	return figures
})

// published returns the paper's figure, if it has a legible one. A set of the user's own has none, whatever its name.
func published(set setFile, st study, v variant, m metric, method string) (float64, bool) {
	value, ok := publishedFigures()[publishedKey{variantName(st, v), m.name, set.name, method}]
	return value, ok && set.benchmark
}

// paperBest holds the least legible Chebyshev distance in the paper's table 1, among its eight
// methods with and without CLIP2LE. The rows from Yeast_heat on are only partly legible.
var paperBest = map[string]float64{
	"Movie": 0.095, "SBU_3DFE": 0.082, "SJAFFE": 0.056, "Yeast_alpha": 0.010, "Yeast_cdc": 0.010,
	"Yeast_cold": 0.050, "Yeast_diau": 0.041, "Yeast_dtt": 0.031, "Yeast_elu": 0.013, "Yeast_heat": 0.035,
	"Yeast_spo": 0.050, "Yeast_spo5": 0.081, "Yeast_spoem": 0.070,
}
