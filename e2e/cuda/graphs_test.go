//go:build cuda

package cuda

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

func TestTrainedEncodersForwardsAndBackwards(t *testing.T) {
	const rows, in, out = 50, 19, 8
	for name, encoder := range map[string]func(runtime.Options) models.Encoder{
		"cnn":         func(rt runtime.Options) models.Encoder { return models.CNN{Runtime: rt} },
		"transformer": func(rt runtime.Options) models.Encoder { return models.Transformer{Runtime: rt} },
	} {
		for _, backwards := range []bool{false, true} {
			agree(t, fmt.Sprint(name, " backwards ", backwards), func(t *testing.T, rt runtime.Options) (values []float32) {
				net := testkit.Must(encoder(rt).New(t.Context(), in, out, 1))
				defer net.Close()
				codes := testkit.Must(net.Forward(t.Context(), testkit.Normal(2, rows, in)))
				if !backwards {
					return slices.Clone(codes.Data)
				}
				testkit.Must(0, net.Backward(t.Context(), testkit.Normal(3, rows, out)))
				for _, p := range net.Params() {
					values = append(values, p.Grad...)
				}
				return values
			})
		}
	}
}

func TestPriors(t *testing.T) {
	table, text := synth.Songs(1, 100), tiny.Text(t)
	for name, prior := range map[string]func(runtime.Options) tableenc.Prior{
		"built in": func(rt runtime.Options) tableenc.Prior { return tableenc.Builtin{Runtime: rt} },
		"names":    func(rt runtime.Options) tableenc.Prior { return tableenc.Hub{Repo: text, Runtime: rt} },
	} {
		agree(t, name, func(t *testing.T, rt runtime.Options) []float32 {
			frozen := testkit.Must(prior(rt).Open(t.Context(), table.Schema.Labels))
			defer frozen.Close()
			return testkit.Must(frozen.Encode(t.Context(), table.Labels)).Data
		})
	}
}

// savedModels fits a model of each kind on the CPU. Whole fits are not compared, since training amplifies last bits without bound.
func savedModels(t *testing.T, table *dataset.Table) map[string]*export.Model {
	quick := train.Config{Epochs: 3}
	saved := map[string]*export.Model{}
	for name, opts := range map[string]clip2le.Options{
		"votes":       {LabelsAre: enhance.Votes, NoRecode: true},
		"consensus":   {LabelsAre: enhance.Consensus, NoRecode: true},
		"top":         {LabelsAre: enhance.Top, NoRecode: true},
		"mlp":         {Method: enhance.LP{}, HandOver: clip2le.BothCodes, Train: quick},
		"cnn":         {Method: enhance.LP{}, HandOver: clip2le.BothCodes, Train: train.Config{Epochs: 3, Encoder: models.CNN{}}},
		"transformer": {Method: enhance.LP{}, HandOver: clip2le.BothCodes, Train: train.Config{Epochs: 3, Encoder: models.Transformer{}}},
	} {
		_, model, err := clip2le.Fit(t.Context(), table, opts)
		saved[name] = testkit.Must(model, err)
	}
	classifier := testkit.Must(learn.Fit(t.Context(), table, learn.Config{Task: learn.Partial, Options: clip2le.Options{Train: quick}}))
	defer classifier.Close()
	saved["learn"] = testkit.Must(classifier.Export())
	return saved
}

func TestSavedModels(t *testing.T) {
	fresh := synth.Songs(2, 100)
	unlabelled := *fresh
	unlabelled.Labels = nil
	for name, model := range savedModels(t, synth.Songs(1, 200)) {
		for rows, table := range map[string]*dataset.Table{"labelled": fresh, "unlabelled": &unlabelled} {
			agree(t, name+" "+rows, func(t *testing.T, rt runtime.Options) []float32 {
				return testkit.Must(clip2le.Apply(t.Context(), model, table, rt)).Data
			})
		}
	}
}

func TestReleasedModels(t *testing.T) {
	folder := filepath.Join(testkit.Root(t), "export", "testdata")
	for _, name := range []string{"v1-no-recode", "1a4d352-consensus", "1a4d352-top", "1a4d352-lp"} {
		model := testkit.Must(export.Load(filepath.Join(folder, name+".onnx")))
		agree(t, name, func(t *testing.T, rt runtime.Options) []float32 {
			out := filepath.Join(t.TempDir(), "soft.npy")
			testkit.Must(clip2le.ApplyFile(t.Context(), model, filepath.Join(folder, "pets.csv"), out, dataset.Options{}, rt))
			return testkit.Must(dataset.ReadSoft(t.Context(), out)).Values.Data
		})
	}
}
