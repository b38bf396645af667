package learn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

func hasNote(notes []notice.Note, kind notice.Kind) bool {
	return slices.ContainsFunc(notes, func(n notice.Note) bool { return n.Kind == kind })
}

// randomLabelsTwice returns rows of 3 random classes, each of them twice, with so much noise on the second.
func randomLabelsTwice(distinct int, noise float32) *dataset.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	classes, twice := matrix.NewDense(distinct, 3), make([]int, 2*distinct)
	for i := range distinct {
		classes.Row(i)[rng.IntN(3)] = 1
		twice[i], twice[distinct+i] = i, i
	}
	x := testkit.Normal(1, distinct, 10).Take(twice)
	kernel.Axpy(x.Slice(distinct, 2*distinct).Data, noise, testkit.Normal(2, distinct, 10).Data)
	return &dataset.Table{Features: x, Labels: classes.Take(twice)}
}

func TestRandomLabelsAreNotLearntFromCopiesOrSharedIDs(t *testing.T) {
	const distinct = 200
	withIDs := randomLabelsTwice(distinct, 0.25)
	for i := range 2 * distinct {
		withIDs.IDs = append(withIDs.IDs, fmt.Sprint(i%distinct))
	}
	for name, c := range map[string]struct {
		table *dataset.Table
		note  notice.Kind
	}{
		"equal": {randomLabelsTwice(distinct, 0), duplicate.Copies},
		"near":  {randomLabelsTwice(distinct, 0.01), duplicate.Copies},
		"ids":   {withIDs, noteSharedIDs},
	} {
		for _, method := range []string{"ensemble", "ce"} {
			r := testkit.Must(Evaluate(t.Context(), c.table, Config{Task: Classify, Method: method, Options: noRecode}, Protocol{Folds: 2}))
			// A leak in the inner splits shows as confidence.
			var confidence float32
			for i := range r.Predictions.Rows {
				confidence += slices.Max(r.Predictions.Row(i)) / float32(r.Predictions.Rows)
			}
			if r.Metrics[Accuracy] > 0.43 || confidence > 0.48 || !hasNote(r.Notices, c.note) {
				t.Errorf("%s, %s: accuracy %.2f, confidence %.2f, notes %v", name, method, r.Metrics[Accuracy], confidence, r.Notices)
			}
		}
	}
}

func TestNoSplitPartsAGroup(t *testing.T) {
	const rows = 200
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		keys := make([]int, rows)
		for i := range keys {
			keys[i] = rng.IntN(1 + rng.IntN(100))
		}
		table := part{Rows: pipeline.Rows{Features: matrix.NewDense(rows, 1), Labels: matrix.NewDense(rows, 2)}, groups: duplicate.ByKey(keys)}
		for _, testRows := range []int{0, 30} {
			splits, _, err := Protocol{}.splits(SinglePositive, table, testRows, seed)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range splits {
				sides := [][]int{s.training, s.validation, s.test}
				if testRows > 0 {
					sides = sides[:2] // the given test rows are not the protocol's to choose
				}
				sideOf := map[int]int{}
				for side, list := range sides {
					if len(list) == 0 {
						t.Fatalf("seed %d: side %d is empty", seed, side)
					}
					for _, i := range list {
						if earlier, seen := sideOf[keys[i]]; seen && earlier != side {
							t.Fatalf("seed %d: group %d is on sides %d and %d", seed, keys[i], earlier, side)
						}
						sideOf[keys[i]] = side
					}
				}
			}
		}
	}
}

func TestGivenTestRowsThatCopyTrainingRowsGetAWarning(t *testing.T) {
	table := randomLabelsTwice(40, 0)
	table.TestRows = 10
	r := testkit.Must(Evaluate(t.Context(), table, Config{Task: Classify, Method: "ce", Options: noRecode}, Protocol{}))
	if !hasNote(r.Notices, noteLeakyTestRows) {
		t.Errorf("notes are %v", r.Notices)
	}
}

func TestEmptyIDsAreNoGroupAndFewIDsAreRefused(t *testing.T) {
	table := clusters(Classify, 20, 1)
	table.IDs = make([]string, 20)
	cfg := Config{Task: Classify, Method: "ce", Options: noRecode}
	if r := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{Folds: 2})); r.Folds[0].TestRows != 10 || r.Notices != nil {
		t.Errorf("folds %v, notes %v", r.Folds, r.Notices)
	}
	for _, ids := range [][]string{{"a"}, {"a", "b"}} {
		table.IDs = slices.Repeat(ids, 20/len(ids))
		if _, err := Evaluate(t.Context(), table, cfg, Protocol{}); err == nil {
			t.Errorf("%d ids filled 5 folds", len(ids))
		}
		// A fit needs no folds, however few the groups are.
		testkit.Must(Fit(t.Context(), table, Config{Task: Classify, Options: noRecode}))
	}
}
