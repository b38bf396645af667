//go:build cgo

package learn

import (
	"math"
	"testing"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/pipeline"
)

// checkONNX fits a model, and compares its file's predictions with its own.
func checkONNX(t *testing.T, cfg Config, sparse bool) {
	training, queries := clusters(cfg.Task, 40, 1), clusters(cfg.Task, 9, 2)
	queries.Features.(*matrix.Dense).Data[2] = float32(math.NaN())
	if sparse {
		clear(queries.Features.(*matrix.Dense).Row(1))
		training.Features, queries.Features = widened(training.Features), widened(queries.Features)
	}
	p := testkit.Must(open(t.Context(), training, cfg))
	defer p.Close()
	rows := wholeTable(p, training, cfg.Task)
	trainer := newTrainer(p, cfg, rows)
	if cfg.Task == SinglePositive {
		trainer.validateOn(rows, true)
	}
	model := testkit.Must(trainer.fit(t.Context(), testkit.Must(cfg.method())))
	defer model.Close()
	_, cols := queries.Features.Dims()
	file := testkit.Must(models.LoadONNX(t.Context(), testkit.Must(model.ONNX()), models.FileOptions{Shape: []int{cols}}))
	defer file.Close()
	testkit.Close(t, "predictions", testkit.Must(file.Encode(t.Context(), queries.Features)).Data, testkit.Must(model.Predict(t.Context(), queries.Features)).Data, 2e-4)
}

func TestONNXAgreesWithPredict(t *testing.T) {
	eachConfig(t, func(t *testing.T, cfg Config) {
		// The methods that only differ in their loss share one graph.
		if m := cfg.Method; cfg.Task == Partial || m == "ensemble" || m == "bce" {
			checkONNX(t, cfg, false)
			if cfg.Options.NoRecode && m != "pl-knn" { // sparse rows tie as neighbours
				checkONNX(t, cfg, true)
			}
		}
	})
}

func TestBackboneTakesTheFeaturesPlace(t *testing.T) {
	through := func(gain float32) models.Frozen {
		graph := testkit.Must(onnxgraph.Map("backbone", 6, 6, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
			return g.Op("Mul", x, g.Scalar(gain))
		}))
		backbone := testkit.Must(models.LoadONNX(t.Context(), graph, models.FileOptions{Shape: []int{6}}))
		t.Cleanup(func() { backbone.Close() })
		return backbone
	}
	checkONNX(t, Config{Task: Classify, Options: pipeline.Options{NoRecode: true, Backbone: through(-2)}}, false)
	for gain, learns := range map[float32]bool{-2: true, 0: false} {
		r := testkit.Must(Evaluate(t.Context(), clusters(Classify, 100, 1), Config{Task: Classify, Method: "ce", Options: pipeline.Options{NoRecode: true, Backbone: through(gain)}}, Protocol{Folds: 1}))
		if r.Metrics[Accuracy] > 0.7 != learns {
			t.Errorf("behind a gain of %v, accuracy is %v", gain, r.Metrics[Accuracy])
		}
	}
}
