package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/train"
)

var noRecode = pipeline.Options{NoRecode: true}

const testLabels = 4

// clusters returns rows near one of four centres. The row's cluster is its class, and for the tasks
// with label sets, a row of an even cluster also has the next label.
func clusters(task Task, rows int, seed uint64) *dataset.Table {
	x, y := testkit.Normal(seed, rows, 6), matrix.NewDense(rows, testLabels)
	rng := rand.New(rand.NewPCG(seed, 1))
	for i := range rows {
		class := rng.IntN(testLabels)
		x.Row(i)[class] += 4
		if y.Row(i)[class] = 1; !task.oneClass() && class%2 == 0 {
			y.Row(i)[class+1] = 1
		}
	}
	return &dataset.Table{Features: x, Labels: y}
}

// widened returns x as sparse rows: its large cells among many empty columns.
func widened(x matrix.Matrix) *matrix.Sparse {
	dense := matrix.ToDense(x).Clone()
	for k, v := range dense.Data {
		if math.Abs(float64(v)) < 1 {
			dense.Data[k] = 0
		}
	}
	return matrix.ToSparse(matrix.Join(dense, matrix.NewDense(dense.Rows, 40)))
}

func protocolFor(task Task) Protocol {
	if task == Partial {
		return Protocol{FalseCandidates: &FalseCandidates{Share: 0.7}}
	}
	return Protocol{}
}

// eachConfig runs test for every task and method, without CLIP2LE and with each hand-over of its codes.
func eachConfig(t *testing.T, test func(t *testing.T, cfg Config)) {
	for _, task := range Tasks() {
		methods := Methods(task)
		if task == MultiLabel || task == Classify {
			methods = append(methods, Method{Name: "lp"})
		}
		for _, m := range methods {
			cfg := Config{Task: task, Method: m.Name, Options: pipeline.Options{NoRecode: true, Seed: 3}}
			t.Run(string(task)+"/"+m.Name, func(t *testing.T) { test(t, cfg) })
			if m.Relabels {
				continue // they take the codes as the first baseline does
			}
			cfg.Options = pipeline.Options{Train: train.Config{Epochs: 25, BatchSize: 32}, NoPrior: true, Seed: 3}
			cfg.Options.HandOver = pipeline.BothCodes
			t.Run(string(task)+"/"+m.Name+"/both", func(t *testing.T) { test(t, cfg) })
			if task == Partial || task == Classify {
				cfg.Options.HandOver = pipeline.FeatureCode
				t.Run(string(task)+"/"+m.Name+"/features", func(t *testing.T) { test(t, cfg) })
			}
		}
	}
}

// evaluationOf returns what [Evaluate] would work on.
func evaluationOf(t *testing.T, table *dataset.Table, cfg Config, protocol Protocol) *evaluation {
	t.Helper()
	e := testkit.Must(newEvaluation(t.Context(), table, cfg, protocol))
	t.Cleanup(e.pipeline.Close)
	return e
}

// predictions returns those that the evaluation scores.
func (e *evaluation) predictions(t *testing.T) *matrix.Dense {
	t.Helper()
	return testkit.Must(e.run(t.Context(), e.method))[0].Predictions
}
