//go:build cgo

package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

func TestLeftOutTextPrintsACommandThatUsesIt(t *testing.T) {
	model := tiny.Text(t)
	tiny.OwnCache(t)
	t.Chdir(t.TempDir())
	rows, words := "review,mood\n", tiny.Words
	for i := range 200 {
		rows += fmt.Sprintf("the %s film was %s %s %s,%s\n", words[i%6], words[i%7+6], words[i%11+6], words[i%13+6], []string{"glad", "sad"}[i%6/3])
	}
	putFile(t, "reviews.csv", rows)
	o := runLine(t, "enhance reviews.csv --labels mood --no-recode --save m.onnx --report report.html --text-model "+model)
	_, command, found := strings.Cut(o.stderr, "\n  clip2le ")
	if !found {
		t.Fatalf("got %+v", o)
	}
	command, _, _ = strings.Cut(command, "\n")
	for _, line := range []string{command, "inspect m.onnx"} {
		if out := mustRunLine(t, line).stdout; !strings.Contains(out, `text column "review"`) {
			t.Errorf("%s printed\n%s", line, out)
		}
	}
	if !strings.Contains(fileText(t, "report.html"), " film was ") {
		t.Error("the report shows no text")
	}
}

func TestTheWeightsOfTextAndColumnsAreTold(t *testing.T) {
	model := tiny.Text(t)
	tiny.OwnCache(t)
	t.Chdir(t.TempDir())
	rows, rng := "review,noise,mood\n", rand.New(rand.NewPCG(1, 1))
	for i := range 80 {
		rows += fmt.Sprintf("%s %s %d,%f,%s\n", []string{"good great", "bad awful"}[i%2], tiny.Words[6+i%7], i, rng.Float64(), []string{"glad", "sad"}[i%2])
	}
	putFile(t, "reviews.csv", rows)
	const weights = `text column "review" (9\d|100)\.\d%, the numbers and categories \d`
	for line, want := range map[string]string{
		"enhance --text review -o soft.csv":                          weights,
		"learn --text review --task classify --method ce --folds 1":  weights,
		"enhance --text review -o soft.csv --method lp":              "does not weigh .* --method posterior",
		"enhance --features noise -o soft.csv":                       "the text model was not used.* --text",
		"enhance --features noise -o soft.csv --encoder hf:some/one": "--text-model hf:some/one",
	} {
		got := runLine(t, line+" reviews.csv --labels mood --no-recode --text-model "+model)
		if !regexp.MustCompile(want).MatchString(got.stderr) {
			t.Errorf("%s: no %q in %+v", line, want, got)
		}
	}
}
