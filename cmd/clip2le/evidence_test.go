package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

const studyRows, peoplesRows, mislabelled = 600, 200, 30

// studyClass is the true class of a row of the study: a third are "yes".
func studyClass(row int) string { return []string{"yes", "no", "no"}[row%3] }

// inStudyFolder moves to an empty folder, and writes these files there:
//   - table.csv has a telling feature, and labels whose first few are wrong;
//   - model.csv has a good model's probabilities;
//   - votes.csv has three runs of a model that says yes too often, and two people on the first rows.
func inStudyFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 1))
	other := map[string]string{"yes": "no", "no": "yes"}
	table, model, ballots := []string{"id,x,label"}, []string{"id,yes,no"}, []string{"id,annotator,label"}
	for row := range studyRows {
		truth := studyClass(row)
		label, reading, yes := truth, truth, 0.02+0.2*rng.Float64()
		if row < mislabelled {
			label = other[truth]
		}
		if rng.Float64() < 0.3 {
			reading = "yes"
		}
		if truth == "yes" {
			yes = 1 - yes
		}
		table = append(table, fmt.Sprintf("r%d,%.3f,%s", row, yes+0.1*rng.NormFloat64(), label))
		model = append(model, fmt.Sprintf("r%d,%.3f,%.3f", row, yes, 1-yes))
		for run := range 3 {
			ballots = append(ballots, fmt.Sprintf("r%d,llm_%d,%s", row, run, reading))
		}
		for person := 0; person < 2 && row < peoplesRows; person++ {
			answer := truth
			if rng.Float64() < 0.03 {
				answer = other[truth]
			}
			ballots = append(ballots, fmt.Sprintf("r%d,person_%d,%s", row, person, answer))
		}
	}
	for name, lines := range map[string][]string{"table.csv": table, "model.csv": model, "votes.csv": ballots} {
		putFile(t, name, strings.Join(lines, "\n")+"\n")
	}
}

// csvColumn returns the cells under a header.
func csvColumn(t *testing.T, path, name string) (cells []string) {
	t.Helper()
	rows := csvRows(t, path)
	at := slices.Index(rows[0], name)
	if at < 0 {
		t.Fatalf("%s has the columns %v, and no %s", path, rows[0], name)
	}
	for _, row := range rows[1:] {
		cells = append(cells, row[at])
	}
	return cells
}

func csvNumber(t *testing.T, path, name string, row int) float64 {
	t.Helper()
	return testkit.Must(strconv.ParseFloat(csvColumn(t, path, name)[row], 64))
}

func TestPredictionsMendLabelsWithOrWithoutFeatures(t *testing.T) {
	inStudyFolder(t)
	labels := "id,label\n"
	for _, row := range csvRows(t, "table.csv")[1:] {
		labels += row[0] + "," + row[2] + "\n"
	}
	putFile(t, "labels.csv", labels)
	for _, data := range []string{"table.csv --id id", "table.csv --id id --sample 100", "labels.csv --id id --save model.onnx"} {
		summary := jsonOfLine(t, "enhance "+data+" --labels label --no-recode --predictions model.csv --cleaned cleaned.csv --suspects suspects.csv")
		for row, label := range csvColumn(t, "cleaned.csv", "clean_label") {
			if row >= mislabelled && label != studyClass(row) {
				t.Fatalf("%s: row %d is cleaned to %s", data, row, label)
			}
		}
		for place := range mislabelled {
			if row := csvNumber(t, "suspects.csv", "row", place); row >= mislabelled {
				t.Fatalf("%s: row %g is suspect %d", data, row, place)
			}
		}
		if field(t, summary, "changed") == 0 {
			t.Errorf("%s: no label was changed", data)
		}
	}
}

func TestVerifiedLabelsStayAndAreNotFlagged(t *testing.T) {
	inStudyFolder(t)
	putFile(t, "checked.csv", "id,label\nr0,no\nr1,no\nr599,yes\n") // The first and the last go against the features.
	for _, flags := range []string{"", " --sample 100"} {
		mustRunLine(t, "enhance table.csv --id id --labels label --no-recode --verified checked.csv --cleaned cleaned.csv --suspects suspects.csv -o soft.csv"+flags)
		labels, changed := csvColumn(t, "cleaned.csv", "clean_label"), csvColumn(t, "cleaned.csv", "clean_changed")
		ids, flagged := csvColumn(t, "suspects.csv", "id"), csvColumn(t, "suspects.csv", "flagged")
		for row, want := range map[int]string{0: "no 0 0", 1: "no 1 0", 599: "yes 1 0"} {
			got := strings.Join([]string{labels[row], changed[row], flagged[slices.Index(ids, fmt.Sprint("r", row))]}, " ")
			if got != want || csvNumber(t, "soft.csv", labels[row], row) < 0.5 {
				t.Errorf("%q: row %d has the label, change and flag %s, want %s", flags, row, got, want)
			}
		}
	}
}

func TestMachinesDoNotDecideWhatIsRight(t *testing.T) {
	inStudyFolder(t)
	summary := jsonOfLine(t, "enhance votes.csv --machines llm_* --cleaned cleaned.csv --prevalence shares.csv --annotators people.csv")
	low, high := csvNumber(t, "shares.csv", "low", 1), csvNumber(t, "shares.csv", "high", 1)
	if low > 1.0/3 || high < 1.0/3 || high > 0.45 {
		t.Errorf("the share of yes is %g to %g, and in truth a third", low, high)
	}
	origins := csvColumn(t, "cleaned.csv", "clean_origin")
	if origins[peoplesRows-1] != "people" || origins[peoplesRows] != "model-labelled" || field(t, summary, "model_labelled") != studyRows-peoplesRows {
		t.Errorf("the origins are %v", origins)
	}
	if got := fmt.Sprint(summary["machines"]); strings.Count(got, "verdict:worse") != 3 {
		t.Errorf("the machines are %s", got)
	}
	if field(t, summary, "agreement.rows") != peoplesRows || field(t, summary, "agreement.alpha") < 0.75 {
		t.Errorf("the people's agreement is %v", summary["agreement"])
	}
	// The first row of a confusion matrix is for the true label no, and its second column for the answer yes.
	confusion := summary["confusions"].(map[string]any)["llm_0"].([]any)
	if wronglyYes := confusion[0].([]any)[1].(float64); wronglyYes < 0.2 || wronglyYes > 0.4 {
		t.Errorf("the model's confusion matrix is %v", confusion)
	}
	if got := strings.Join(csvColumn(t, "people.csv", "machine"), ""); got != "11100" {
		t.Errorf("the column machine is %s", got)
	}
}

func TestARatingScaleGetsItsMeanAndSpread(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 1))
	ballots := "id,label\n"
	for row := range 300 {
		for range 4 {
			ballots += fmt.Sprintf("%d,%d\n", row, 10*min(max(1+row%5+rng.IntN(3)-1, 1), 5))
		}
	}
	putFile(t, "votes.csv", ballots)
	summary := jsonOfLine(t, "enhance votes.csv --cleaned cleaned.csv")
	lowest, highest, spread := csvNumber(t, "cleaned.csv", "clean_mean", 0), csvNumber(t, "cleaned.csv", "clean_mean", 4), csvNumber(t, "cleaned.csv", "clean_spread", 2)
	if lowest < 10 || lowest > 22 || highest < 38 || highest > 50 || spread < 3 || spread > 14 || !strings.Contains(fmt.Sprint(summary["agreement"]), "ordinal") {
		t.Errorf("the means are %g and %g, a spread %g, and the agreement %v", lowest, highest, spread, summary["agreement"])
	}
}

func TestEvidenceFaultsNameTheirCause(t *testing.T) {
	inStudyFolder(t)
	const table = "enhance table.csv --id id --labels label --no-recode "
	for line, want := range map[string]string{
		"enhance votes.csv -o soft.csv --machines gpt*":           `no annotator matches "gpt*"`,
		table + "-o soft.csv --machines label":                    "--annotator-columns label",
		table + "-o soft.csv --predictions model.csv --method lp": "--method posterior",
		table + "--verified votes.csv --cleaned votes.csv":        "also an input",
		table + "--cleaned table.csv":                             "also an input",
		"enhance - --labels label --cleaned cleaned.csv":          "--cleaned-ids-only",
	} {
		if o := runLine(t, line); o.status == 0 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: status %d and %q, want %q", line, o.status, o.stderr, want)
		}
	}
}
