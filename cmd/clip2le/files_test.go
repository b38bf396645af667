package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/pipeline"
)

// putLines writes a header and a line for each of so many rows.
func putLines(t *testing.T, path, header string, rows int, line func(i int) string) {
	t.Helper()
	text := header
	for i := range rows {
		text += line(i) + "\n"
	}
	putFile(t, path, text)
}

func TestAnAmbiguousTableGetsTwoCommandsThatWork(t *testing.T) {
	t.Chdir(t.TempDir())
	putLines(t, "ratings.csv", "ann,bo,cy\n", 40, func(i int) string { return fmt.Sprintf("%d,%d,%d", 1+i%4, 1+i%4+i%2, 1+i%4) })
	putLines(t, "signs.csv", "ann,bo\n", 40, func(i int) string { return fmt.Sprintf("%d,%[1]d", i%3-1) })
	putLines(t, "long.csv", "id,worker,label,seconds\n", 40, func(i int) string { return fmt.Sprintf("%d,w%d,c%d,%d", i/4, i%4, i%3, i) })
	for line, want := range map[string][]string{
		"inspect long.csv":                             {"[c0 c1 c2]", "[c0 c1 c2]"},
		"inspect ratings.csv --labels ann,bo,cy":       {"[1 2 3 4 5]", "[ann bo cy]"},
		"inspect signs.csv --annotator-columns ann,bo": {"[0 1]", "[-1 0 1]"},
	} {
		refused := runLine(t, line)
		commands := strings.Split(strings.TrimSpace(refused.stderr), "\n  clip2le ")[1:]
		if refused.status != exitFailure || len(commands) != 2 {
			t.Fatalf("%s: status %d\n%s", line, refused.status, refused.stderr)
		}
		for k, command := range commands {
			if got := fmt.Sprint(jsonOfLine(t, command)["schema"].(map[string]any)["labels"]); got != want[k] {
				t.Errorf("%s: labels %s, want %s", command, got, want[k])
			}
		}
	}
}

func TestAnnotatorsFilesAreGivenTogether(t *testing.T) {
	t.Chdir(t.TempDir())
	for k, name := range []string{"ann", "bo", "cy"} {
		putLines(t, name+".jsonl", "", 20, func(i int) string { return fmt.Sprintf(`{"id": %d, "label": ["c%d"]}`, i, i%(3+k)%3) })
	}
	for _, files := range []string{"ann.jsonl bo.jsonl cy.jsonl", "--votes ann.jsonl --votes bo.jsonl --votes cy.jsonl", "."} {
		summary := jsonOfLine(t, "inspect "+files)
		if got := fmt.Sprint(summary["rows"], summary["ballots"], summary["annotators"]); got != "20 60 3" {
			t.Errorf("%s: rows, ballots and annotators are %s", files, got)
		}
	}
	if o := runLine(t, "enhance ann.jsonl bo.jsonl -o bo.jsonl"); !strings.Contains(o.stderr, "also an input") {
		t.Errorf("an annotator's file as the output gave %q", o.stderr)
	}
}

func TestAModelKeepsAColumnsOffset(t *testing.T) {
	t.Chdir(t.TempDir())
	row := func(i int) string { return fmt.Sprintf("%d,c%d", 1_700_000_000+i, i/50) }
	putLines(t, "times.csv", "time,y\n", 100, row)
	putFile(t, "new.csv", "time\n1700000010\n1700000090\n")
	mustRunLine(t, "enhance times.csv --labels y --no-recode --save model.onnx")
	mustRunLine(t, "apply model.onnx new.csv -o soft.jsonl")
	soft, err := dataset.ReadSoft(t.Context(), "soft.jsonl")
	if err != nil || soft.Values.Row(0)[0] < 0.8 || soft.Values.Row(1)[1] < 0.8 {
		t.Errorf("rows 80 seconds apart got %v, %v", soft.Values, err)
	}

	// A table that was loaded on its own has another offset.
	putLines(t, "late.csv", "time,y\n", 5, func(i int) string { return row(92 + i) })
	late, err := dataset.Load(t.Context(), "late.csv", dataset.Options{Features: "time", LabelsOptional: true})
	if err != nil {
		t.Fatal(err)
	}
	model, err := export.Load("model.onnx")
	if err != nil {
		t.Fatal(err)
	}
	arranged, err := pipeline.Arrange(late, model)
	if err != nil {
		t.Fatal(err)
	}
	if got := float64(matrix.ToDense(arranged.Features).Data[0]) + model.Info().Schema.Features[0].Offset; got != 1_700_000_092 {
		t.Errorf("the first time became %f", got)
	}
}

func TestAPilotOfFewRowsIsNotAskedForASecondVote(t *testing.T) {
	t.Chdir(t.TempDir())
	putLines(t, "votes.csv", "id,worker,label\n", 63, func(k int) string { return fmt.Sprintf("%d,w%d,c%d", k/9, k%9, (k/9+k%9/8)%3) })
	if o := mustRunLine(t, "enhance votes.csv -o soft.csv"); strings.Contains(o.stdout+o.stderr, "second vote") {
		t.Errorf("nine votes a row gave:\n%s%s", o.stdout, o.stderr)
	}
}

func TestAJobThatOutgrowsItsEstimateIsRefusedInOneLine(t *testing.T) {
	t.Chdir(t.TempDir())
	putLines(t, "votes.csv", "id,worker,label\n", 6000, func(k int) string { return fmt.Sprintf("%d,w%d,c%d", k/3, k%50, (k/3+k%3/2*7)%1200) })
	var held runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&held)
	defer memory.Pretend(int64(held.HeapAlloc) + 50e6)() // The labels take 10 MB, and the model of the people far more.
	if o := runLine(t, "enhance votes.csv -o soft.npy"); o.status != exitFailure || !strings.Contains(o.stderr, "would need") || strings.Contains(o.stderr, "goroutine") {
		t.Errorf("status %d\n%s", o.status, o.stderr)
	}
}
