package experiment

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/pipeline"
)

func TestDownstreamCellsAreWhatLearnGives(t *testing.T) {
	opts := quick(t, "bce")
	opts.Seeds, opts.Folds = 1, 2
	table := writeSet(t, opts.Data, "a", 1)
	doc := must(t, Downstream, opts)
	var got, want []float64
	for _, side := range []string{"Without", "With"} {
		cfg := learn.Config{Task: learn.MultiLabel, Method: "bce"}
		cfg.Options = pipeline.Options{NoRecode: side == "Without", NoPrior: true, Train: opts.Recipe.Train, HandOver: pipeline.BothCodes}
		result, err := learn.Evaluate(t.Context(), table, cfg, learn.Protocol{Folds: 2})
		if err != nil {
			t.Fatal(err)
		}
		got, want = append(got, *cellAt(t, doc, "Task multi-label: ranking", "a / bce", side).Value), append(want, result.Metrics[learn.RankingLoss])
	}
	got = append(got, *cellAt(t, doc, "Effect", "multi-label / ranking loss / bce", "Gain").Value)
	testkit.Close(t, "ranking loss", got, append(want, want[0]-want[1]), 1e-9)
	if !reflect.DeepEqual(doc, must(t, Downstream, opts)) || len(storedCells(t, opts)) != 2 {
		t.Error("stored cells give other tables")
	}
}

func TestOnlyASignificantDifferenceWinsOrLoses(t *testing.T) {
	folds := func(values ...float64) (list []learn.Fold) {
		for _, v := range values {
			list = append(list, learn.Fold{TrainingRows: 80, TestRows: 20, Metrics: learn.Scores{learn.Accuracy: v}})
		}
		return list
	}
	base := folds(.5, .6, .7)
	cells := summarise(learn.Accuracy, "m", []trial{
		{set: "win", method: "m", without: base, with: folds(.6, .71, .8)},
		{set: "tie", method: "m", without: base, with: folds(.6, .55, .7)},
		{set: "loss", method: "m", without: base, with: folds(.4, .51, .6)},
		{set: "failed", method: "m", without: base},
	})
	if cells[1].Text != "1 / 1 / 1" || cells[2].Text != "2 / 0 / 1" {
		t.Errorf("got %v", cells)
	}
}

func TestBenchmarksAreFoundAndGetTheirTasks(t *testing.T) {
	s := &session{Options: Options{Data: filepath.Dir(testkit.Data(t, "partial")), Sets: []string{"scene", "lost", "glass", "flags"}}}
	files, err := s.downstreamFiles()
	if err != nil {
		t.Fatal(err)
	}
	several := []learn.Task{learn.MultiLabel, learn.SinglePositive}
	for k, want := range []struct {
		rows  int
		tasks []learn.Task
	}{{2407, several}, {1122, []learn.Task{learn.Partial}}, {214, []learn.Task{learn.Partial, learn.Classify}}, {194, several}} {
		table, err := files[k].loadWhole(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if rows, _ := table.Features.Dims(); rows != want.rows || !slices.Equal(tasksFor(table), want.tasks) {
			t.Errorf("%s: %d rows, tasks %v", files[k].name, rows, tasksFor(table))
		}
	}
}

func TestFilesOfOneNameStayApart(t *testing.T) {
	opts := quick(t, "softmax")
	inner := filepath.Join(opts.Data, "le")
	if err := os.Mkdir(inner, 0o777); err != nil {
		t.Fatal(err)
	}
	writeSet(t, inner, "a", 2)
	doc := must(t, Recovery, opts)
	if *cellAt(t, doc, scores, "a / with", softmax).Value == *cellAt(t, doc, scores, filepath.Join("le", "a.csv")+" / with", softmax).Value {
		t.Error(doc.Markdown())
	}
}
