package main

import (
	"fmt"
	"strings"
	"testing"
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
	for line, want := range map[string][]string{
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
