//go:build cgo

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

func TestEmbedNeedsNoLabelsAndKeepsIDs(t *testing.T) {
	tiny.OwnCache(t)
	t.Chdir(t.TempDir())
	putFile(t, "pairs.csv", "key,first,kind,second\nk1,good film,a,bad food\nk2,bad food,b,\n")
	line := "embed pairs.csv --text first,second --id key --text-model " + tiny.Text(t)
	o := mustRunLine(t, line+" -o vectors.csv")
	var rows [][]string
	for row := range strings.Lines(fileText(t, "vectors.csv")) {
		rows = append(rows, strings.Split(strings.TrimSpace(row), ","))
	}
	const second = 1 + tiny.Width
	if len(rows[0]) != 1+2*tiny.Width || rows[0][second] != "second[0]" || rows[2][0] != "k2" || rows[1][second] != rows[2][1] || rows[2][second] != "NaN" {
		t.Errorf("wrote %q", rows)
	}
	if !strings.Contains(o.stderr, `"second" is empty in 1 of 2 rows`) || strings.Contains(o.stderr, "kind") {
		t.Errorf("notes: %s", o.stderr)
	}
	if s := jsonOfLine(t, line+" -o vectors.npz"); s["width"] != 2.0*tiny.Width || !strings.Contains(fileText(t, "vectors.npz"), "vectors.npy") {
		t.Errorf("summary %v", s)
	}
	for line, want := range map[string]string{line: "nothing to write", line + " -o pairs.csv": "input", "embed pairs.csv -o v.npy": "--text"} {
		if got := runLine(t, line); got.status == 0 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

func TestCompareRanksTextModels(t *testing.T) {
	tiny.OwnCache(t)
	t.Chdir(t.TempDir())
	reviews := "review,mood\n"
	for i := range 90 {
		reviews += fmt.Sprintf("%s %d %s,%s\n", tiny.Words[6+i%7], i, []string{"good great", "bad awful"}[i%2], []string{"glad", "sad"}[i%2])
	}
	putFile(t, "reviews.csv", reviews)
	whole, short := tiny.Text(t), tiny.Text(t)
	tiny.Write(t, short, "config_sentence_transformers.json", `{"truncate_dim": 1}`)
	s := jsonOfLine(t, "compare reviews.csv --text review --labels mood --text-model "+short+","+whole)
	if s["best"] != whole || !strings.HasSuffix(s["verdict"].(string), "is best, by more than noise.") || len(s["variants"].([]any)) != 3 {
		t.Errorf("summary %v", s)
	}
}

func TestCompareRunsEveryCombinationBesideTheBaselines(t *testing.T) {
	inSongFolder(t)
	const line = "compare songs.csv --labels last:6 --id song --folds 2 --epochs 2 "
	out := mustRunLine(t, line+"--encoder mlp,cnn --prior none,builtin").stdout
	for _, want := range []string{"mlp + none ", "mlp + builtin ", "cnn + none ", "cnn + builtin ", "(features without a code)", "(label rates)", " ± "} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	for flags, want := range map[string]string{
		"": "nothing to compare", "--encoder mlp,mlp": "repeated", "--encoder mlp,cnm": "cnn", "--text-model a/b,c/d": "add --text", "--prior none,builtin --folds 1": "at least 2",
	} {
		if got := runLine(t, line+flags); got.status != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}
