//go:build cgo

package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/notice"
)

// unlabelledColours returns texts without labels, each of which repeats its class's word, beside a column of numbers.
func unlabelledColours(t *testing.T, names string) (table *dataset.Table, classes []int) {
	t.Helper()
	lines := []string{"price,text"}
	for i := range 45 {
		word := []string{"blue", "green", "red"}[i%3]
		lines = append(lines, fmt.Sprintf("%d,%s %s %s %s %s", i%7, word, word, word, tiny.Words[i%5], tiny.Words[6+i%6]))
		classes = append(classes, i%3)
	}
	dir := t.TempDir()
	opts := dataset.Options{Text: "text", LabelNames: writeFile(t, dir, "names.csv", names)}
	return testkit.Must(dataset.Load(t.Context(), writeFile(t, dir, "texts.csv", strings.Join(lines, "\n")), opts)), classes
}

func TestNamesLabelATableWithoutLabelsAndItsModelDoesToo(t *testing.T) {
	tiny.OwnCache(t)
	opts := quick
	opts.TextModel = tiny.Text(t)
	table, classes := unlabelledColours(t, "label,description\n1,blue\n2,green\n3,red\n")
	result, model := mustFit(t, table, opts)
	wantAccuracy(t, "the fit", result.Distribution, classes)
	if !slices.ContainsFunc(result.Notices, func(n notice.Note) bool { return n.Warning && strings.Contains(n.Text, "unmeasured") }) {
		t.Errorf("no warning says that the confidence is unmeasured: %q", notice.Texts(result.Notices))
	}
	asked := result.Fit.AskNext()
	if first := []int{classes[asked[0].Row], classes[asked[1].Row], classes[asked[2].Row]}; len(asked) != len(classes) ||
		!slices.Equal(slices.Sorted(slices.Values(first)), []int{0, 1, 2}) {
		t.Errorf("the first of %d questions are of the classes %v", len(asked), first)
	}
	table.Labels = nil
	wantAccuracy(t, "the model", mustApply(t, model, table), classes)
}

func TestVerifiedRowsOverruleMisleadingNames(t *testing.T) {
	tiny.OwnCache(t)
	opts := quick
	opts.TextModel = tiny.Text(t)
	table, classes := unlabelledColours(t, "label,description\n1,green\n2,red\n3,blue\n")
	result, _ := mustFit(t, table, opts)
	verified := &enhance.KnownRows{Rows: []int{0, 1, 2}, Values: matrix.FromRows([][]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})}
	wantAccuracy(t, "the refit", testkit.Must(result.Fit.Verify(t.Context(), verified)).Distribution, classes)
}
