package report

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/train"
)

const markup = `<b id="x">&`

func pageOf(t *testing.T, table *dataset.Table, opts clip2le.Options) *Page {
	t.Helper()
	opts.NoPrior, opts.Method = true, enhance.Softmax{}
	result, err := clip2le.Enhance(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	result.Suspects = []enhance.Suspect{{Row: 0, Score: 1, Labels: []int{0}}}
	page, err := Enhancement(t.Context(), Run{Name: markup, Findings: findings.New(table, result), Notes: []notice.Note{{Text: markup, Warning: true}}})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func html(t *testing.T, p *Page) string {
	t.Helper()
	var b bytes.Buffer
	if err := p.write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestPagesStaySmallAndKeepTextAsText(t *testing.T) {
	short := clip2le.Options{Train: train.Config{Epochs: 2}}
	sampled := short
	sampled.Sample = 50
	for name, c := range map[string]struct {
		table *dataset.Table
		opts  clip2le.Options
	}{
		"one row":      {synth.Table(1, 1, 1, 2), short},
		"1,000 labels": {synth.Table(1, 50, 3, 1000), short},
		"a sample":     {synth.Songs(1, 300), sampled},
		"100,000 rows": {synth.Table(1, 100_000, 1, 3), clip2le.Options{NoRecode: true}},
	} {
		for j := range c.table.Schema.Labels {
			c.table.Schema.Labels[j] = markup + strings.Repeat("long", 5000)
		}
		c.table.Schema.Features[0].Name = markup
		c.table.Labels.Data[1] = float32(math.NaN())
		text := html(t, pageOf(t, c.table, c.opts))
		if len(text) > 500_000 || strings.Contains(text, markup[:5]) || !strings.Contains(text, "&lt;b id=") {
			t.Errorf("%s: %d bytes, or markup was not escaped", name, len(text))
		}
		for _, fault := range []string{"ZgotmplZ", " NaN", ">NaN", "%!"} {
			if strings.Contains(text, fault) {
				t.Errorf("%s: the page holds %q", name, fault)
			}
		}
	}
	doc := &tabular.Document{Title: markup, Failures: []string{markup}, Tables: []tabular.Table{
		{Title: markup, Note: markup, Header: []string{markup}, Rows: [][]tabular.Cell{tabular.Texts(markup)}},
	}}
	if text := html(t, Tables(doc)); strings.Contains(text, markup[:5]) || strings.Count(text, "&lt;b id=") != 7 {
		t.Errorf("a table's markup was not escaped:\n%s", text)
	}
}

func TestFeaturesThatSayNothingGetACaution(t *testing.T) {
	table := synth.Songs(1, 600)
	for _, want := range []level{good, caution} {
		levels := make(map[string]level)
		for _, c := range pageOf(t, table, clip2le.Options{Train: train.Config{Epochs: 40}}).Checks {
			levels[c.Topic] = c.Level
		}
		if levels["Features"] != want || levels["Sharpness"] != caution || levels["Accuracy"] != unknown {
			t.Errorf("got %v, want Features %s", levels, want)
		}
		table.Features = matrix.ToDense(synth.Songs(2, 600).Features)
	}
}
