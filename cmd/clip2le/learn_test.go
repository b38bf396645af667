//go:build cgo

package main

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

const learnSongs = "learn songs.csv --labels last:6 --id song --prior none --epochs 2 "

func TestLearnPrintsItsMetrics(t *testing.T) {
	inSongFolder(t)
	sets := []string{"average_precision", "coverage", "hamming_loss", "one_error", "ranking_loss"}
	for task, want := range map[string][]string{"multi-label": sets, "single-positive": sets, "partial": {"accuracy"}} {
		object := jsonOfLine(t, learnSongs+"--folds 1 --task "+task)
		metrics, _ := object["metrics"].(map[string]any)
		if !slices.Equal(slices.Sorted(maps.Keys(metrics)), want) || object["recoded"] != true || (object["bound"] != nil) != (task == "single-positive") {
			t.Errorf("%s: %v", task, object)
		}
	}
	text := strings.Join(strings.Fields(mustRunLine(t, learnSongs+"--task single-positive --method smile --folds 1 --compare").stdout), " ")
	for _, want := range []string{"80/10/10", "smile with ", "smile without ", "assume-negative without ", "weighted-negative without ", "kappa = "} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from %s", want, text)
		}
	}
}

func TestLearnSavesAModelThatNoTestLabelChanges(t *testing.T) {
	inSongFolder(t)
	lines := strings.SplitAfter(fileText(t, "songs.csv"), "\n")
	test := lines[0] + strings.Join(lines[91:], "")
	putFile(t, "songs.csv", strings.Join(lines[:91], ""))
	putFile(t, "test.csv", test)
	putFile(t, "flipped.csv", editRows(test, func(cells []string) []string {
		if cells[0] != "song" {
			slices.Reverse(cells[len(cells)-6:])
		}
		return cells
	}))
	putFile(t, "unlabelled.csv", editRows(test, func(cells []string) []string { return cells[:len(cells)-6] }))
	run := func(file string) (loss float64, predictions string) {
		object := jsonOfLine(t, learnSongs+"--task multi-label --save model.onnx --test "+file)
		return object["metrics"].(map[string]any)["ranking_loss"].(float64), mustRunLine(t, "apply model.onnx unlabelled.csv -o -").stdout
	}
	right, before := run("test.csv")
	wrong, after := run("flipped.csv")
	if before != after || !strings.HasPrefix(before, "song,happy,sad,") || strings.Count(before, "\n") != 31 {
		t.Errorf("predicted %.200s\nand then %.200s", before, after)
	}
	if right > 0.3 || wrong < right+0.1 {
		t.Errorf("ranking loss is %.3f on the test labels, and %.3f on wrong ones", right, wrong)
	}
}

func TestLearnRefusesWrongUsage(t *testing.T) {
	inSongFolder(t)
	for flags, want := range map[string]string{
		"":                                      "add --task",
		"--task partail":                        `did you mean "partial"`,
		"--task partial --method plle":          `did you mean "pl-le"`,
		"--task partial --folds -1":             "1 to 100",
		"--task partial --folds 2 --test x.csv": "give one",
		"--task partial --no-score":             "add --save",
		"--task partial --no-score --save m.onnx --compare": "makes no folds",
		"--task partial --false-share 2":                    "at most 1",
		"--task classify --false-extra 1":                   "for task partial",
		"--task classify --method lp --param a=1":           `"a"`,
	} {
		if o := runLine(t, learnSongs+flags); o.status != exitUsage || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: %+v", flags, o)
		}
	}
	if o := runLine(t, learnSongs+"--task partial --save songs.csv"); o.status == 0 || !strings.HasPrefix(fileText(t, "songs.csv"), "song,") {
		t.Errorf("saving over the data: %+v", o)
	}
}

// putPets writes 60 rows whose class follows from their size. One class has a comma in its name.
func putPets(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "id,size,note,kind\n"
	for i := range 60 {
		text += fmt.Sprintf("p%d,%d,seen on day %d,%s\n", i, 100*(i%3)+i, i*7%11, []string{"cat", `"dog, small"`, "fox"}[i%3])
	}
	putFile(t, "pets.csv", text)
}

const learnPets = "learn pets.csv --labels kind --id id --features size --task classify --no-recode "

func TestLearnSaysWhetherSoftLabelsPay(t *testing.T) {
	putPets(t)
	object := jsonOfLine(t, learnPets+"--folds 2 --compare --report report.html")
	var methods []string
	for _, rival := range object["compared"].([]any) {
		methods = append(methods, rival.(map[string]any)["method"].(string))
	}
	found := make(map[string]bool)
	collectFields(found, "", object)
	for _, field := range []string{"metrics.log_loss:float64", "compared[].differences.accuracy.standard_error:float64", "verdict.answer:string"} {
		if !found["."+field] {
			t.Errorf("%s is missing", field)
		}
	}
	if !slices.Equal(methods, []string{"ce", "smoothing", "drop-flagged", "soft-labels"}) || object["labels"] != 3.0 {
		t.Errorf("compared %v on %v labels", methods, object["labels"])
	}
	printed := mustRunLine(t, learnPets+"--method ce --folds 1 --compare").stdout
	for _, want := range []string{"log-loss", "paired standard errors", "Do soft labels pay? ", "given ones"} {
		if !strings.Contains(printed, want) || !strings.Contains(fileText(t, "report.html"), want) {
			t.Errorf("%q is missing from the report, or from %s", want, printed)
		}
	}
}

func TestLearnWritesOutOfFoldPredictions(t *testing.T) {
	putPets(t)
	rowsOf := func(line string) [][]string {
		return testkit.Must(csv.NewReader(strings.NewReader(mustRunLine(t, line+" --method ce --predictions -").stdout)).ReadAll())
	}
	all := rowsOf(learnPets + "--folds 2")
	if !slices.Equal(all[0], []string{"id", "cat", "dog, small", "fox"}) || len(all) != 61 {
		t.Fatalf("%d lines, from %q", len(all), all[0])
	}
	withoutIDs := rowsOf("learn pets.csv --labels kind --features size --task classify --no-recode --folds 1")
	if withoutIDs[0][0] != "row" || len(withoutIDs) != 13 {
		t.Fatalf("%d lines, from %q", len(withoutIDs), withoutIDs[0])
	}
	right := 0
	for _, cells := range slices.Concat(all[1:], withoutIDs[1:]) {
		row := testkit.Must(strconv.Atoi(strings.TrimPrefix(cells[0], "p")))
		var chances []float64
		for _, cell := range cells[1:] {
			chances = append(chances, testkit.Must(strconv.ParseFloat(cell, 64)))
		}
		// A fold trains on 30 rows, so the right class may lead with less than a half.
		if chances[row%3] == slices.Max(chances) {
			right++
		}
	}
	if right < 62 {
		t.Errorf("%d of 72 lines favour their own row's class", right)
	}
}

func TestLearnSavesWithoutScoringFromTextAndVotes(t *testing.T) {
	putPets(t)
	tiny.OwnCache(t)
	ballots := "id,annotator,label\n"
	for i := range 60 {
		ballots += fmt.Sprintf("p%d,ann,c%d\np%[1]d,bob,c%[2]d\np%[1]d,cy,c%[3]d\n", i, i%3, (i+1)%3)
	}
	putFile(t, "votes.csv", ballots)
	object := jsonOfLine(t, "learn pets.csv --id id --features size --votes votes.csv --task classify --no-recode --no-score --save m.onnx "+
		"--text note --text-model "+tiny.Text(t))
	if object["metrics"] != nil || object["method"] != "ensemble" || object["task"] != "classify" || object["notices"] == nil {
		t.Errorf("the summary is %v", object)
	}
	putFile(t, "new.csv", "id,size,note\nq,30,seen on day 3\n")
	rows := testkit.Must(csv.NewReader(strings.NewReader(mustRunLine(t, "apply m.onnx new.csv -o -").stdout)).ReadAll())
	var got []float64
	for _, cell := range rows[1][1:] {
		got = append(got, testkit.Must(strconv.ParseFloat(cell, 64)))
	}
	testkit.Close(t, "shares", got, []float64{2. / 3, 1. / 3, 0}, 0.1)
}

func TestLearnScoresATestFileOfCounts(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := func(from, to int) string {
		text := "x,yes,no\n"
		for i := from; i < to; i++ {
			text += fmt.Sprintf("%d,%d,%d\n", 1000*(i%2)+i*37%100, 2+6*(i%2), 8-6*(i%2))
		}
		return text
	}
	putFile(t, "train.csv", rows(0, 60))
	putFile(t, "test.csv", rows(60, 80))
	object := jsonOfLine(t, "learn train.csv --labels last:2 --labels-are votes --task classify --no-recode --test test.csv --compare")
	entropy := -0.8*math.Log(0.8) - 0.2*math.Log(0.2)
	testkit.Close(t, "log-loss", []float64{object["metrics"].(map[string]any)["log_loss"].(float64)}, []float64{entropy}, 0.03)
}

func TestLearnRefusesTagsAsClasses(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "tags.csv", "x,tags\n1,a\n2,b\n3,a;b\n")
	if o := runLine(t, "learn tags.csv --labels tags --task classify"); o.status == 0 || !strings.Contains(o.stderr, "--task multi-label") {
		t.Errorf("%+v", o)
	}
}

// collectFields adds the path and type of each field within value, as in ".tables[].title:string".
func collectFields(found map[string]bool, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			collectFields(found, path+"."+key, field)
		}
	case []any:
		found[path+"[]"] = true
		for _, item := range value {
			collectFields(found, path+"[]", item)
		}
	default:
		found[fmt.Sprintf("%s:%T", path, value)] = true
	}
}
