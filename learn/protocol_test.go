package learn

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/pipeline"
)

func TestSplitsPartitionTheRows(t *testing.T) {
	const rows = 103
	for _, task := range []Task{MultiLabel, SinglePositive} {
		for _, folds := range []int{0, 1, 2, 10} {
			for _, given := range []int{0, 13} {
				splits, text, err := Protocol{Folds: folds}.splits(task, part{Rows: pipeline.Rows{Features: matrix.NewDense(rows, 1), Labels: matrix.NewDense(rows, 3)}}, given, 7)
				if err != nil {
					t.Fatal(err)
				}
				var tested []int
				for _, s := range splits {
					all := slices.Concat(s.training, s.validation, s.test)
					if slices.Sort(all); len(all) != rows || len(slices.Compact(all)) != rows || (len(s.validation) > 0) != (task == SinglePositive) {
						t.Errorf("%s, %s: %+v", task, text, s)
					}
					tested = append(tested, s.test...)
				}
				slices.Sort(tested)
				switch n := len(tested); {
				case len(slices.Compact(tested)) != n:
					t.Errorf("%s, %s: a row is tested twice", task, text)
				case folds == 0 && given > 0 && (n != given || tested[0] != rows-given):
					t.Errorf("%s, %s: tested %v", task, text, tested)
				case folds == 10 && n != rows:
					t.Errorf("%s, %s: %d rows are tested", task, text, n)
				}
			}
		}
	}
}

func TestFalseCandidates(t *testing.T) {
	const rows, labels = 3000, 6
	classes := matrix.NewDense(rows, labels)
	for i := range rows {
		classes.Row(i)[i%labels] = 1
	}
	for _, c := range []struct {
		FalseCandidates
		// The most and the least frequent false candidate's chances in a row that has any.
		most, least float64
	}{
		{FalseCandidates{Share: 0.7, Extra: 2}, 0.4, 0.4},
		{FalseCandidates{Share: 1, Coupling: 0.6}, 0.6, 0.1},
		{FalseCandidates{Share: 1, Extra: 2, Coupling: 0.1}, 0.475, 0.1},
	} {
		candidates := testkit.Must(c.Add(classes, 1))
		var spoiled, first int
		together := make([]float64, labels)
		for i := range rows {
			own := labelcell.Positives(candidates.Row(i))
			if !slices.Contains(own, i%labels) || len(own) != 1 && len(own) != 1+max(c.Extra, 1) {
				t.Fatalf("%+v: row %d has candidates %v", c, i, own)
			}
			if len(own) == 1 {
				continue
			}
			if spoiled++; i%labels == 0 {
				first++
				for _, j := range own {
					together[j]++
				}
			}
		}
		most, least := slices.Max(together[1:])/float64(first), slices.Min(together[1:])/float64(first)
		if spoiled != int(math.Round(c.Share*rows)) || math.Abs(most-c.most) > 0.06 || math.Abs(least-c.least) > 0.06 {
			t.Errorf("%+v: %d rows, chances from %.2f to %.2f", c, spoiled, least, most)
		}
	}
}

func TestKeepOneDrawsEvenlyAmongThePositives(t *testing.T) {
	const rows = 2000
	labels := matrix.FromRows([][]float32{{1, 0, 1, float32(math.NaN())}}).Take(make([]int, rows))
	clear(labels.Row(0))
	kept, counts := keepOne(labels, 1), make([]float32, labels.Cols)
	for k, v := range kept.Data {
		counts[k%labels.Cols] += v
	}
	if mostPositives(kept) != 1 || counts[0]+counts[2] != rows-1 || counts[1]+counts[3] != 0 || counts[0] < 900 || counts[0] > 1100 {
		t.Errorf("kept %v", counts)
	}
}
