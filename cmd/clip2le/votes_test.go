package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// inVotesFolder moves to an empty folder, and writes items.csv, votes.csv and truth.csv there.
func inVotesFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	table := synth.Voted(synth.Songs(0, 300), 0, 3)
	for _, err := range []error{
		dataset.Write("items.csv", table.Frame(table.Schema.Features.EncodedNames(), matrix.ToDense(table.Features))),
		dataset.Write("truth.csv", table.Frame(table.Schema.Labels, table.Truth)),
		ballotRecords(table).Save("votes.csv"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func csvRows(t *testing.T, path string) [][]string {
	t.Helper()
	return testkit.Must(csv.NewReader(strings.NewReader(fileText(t, path))).ReadAll())
}

// field returns the number at a path such as "baselines.labels.log_loss".
func field(t *testing.T, object map[string]any, path string) float64 {
	t.Helper()
	var value any = object
	for key := range strings.SplitSeq(path, ".") {
		inner, _ := value.(map[string]any)
		value = inner[key]
	}
	number, ok := value.(float64)
	if !ok {
		t.Fatalf("there is no number %s in %v", path, object)
	}
	return number
}

func TestVotesGiveEveryList(t *testing.T) {
	inVotesFolder(t)
	const data = "items.csv --id song --votes votes.csv "
	summary := jsonOfLine(t, "enhance "+data+"--no-recode -o soft.csv --suspects suspects.csv --annotators people.csv --ask-next next.csv --report report.html")
	if summary["labels_are"] != "votes" || summary["labels_are_guessed"] != nil || field(t, summary, "ballots") != 900 ||
		field(t, summary, "self_check.result.squared_error") >= field(t, summary, "self_check.shares.squared_error") {
		t.Errorf("got %v", summary)
	}
	for path, want := range map[string]struct {
		header string
		rows   int
	}{
		"suspects.csv": {"row,score,labels,id,given,suggested,chance_wrong,flagged\n", 300},
		"people.csv":   {"annotator,ballots,agreement,reliability,leans_to,accuracy\n", synth.Listeners},
		"next.csv":     {"row,gain,ballots,id\n", 300},
	} {
		if text := fileText(t, path); !strings.HasPrefix(text, want.header) || len(csvRows(t, path)) != want.rows+1 {
			t.Errorf("%s: want %+v, got %.200s", path, want, text)
		}
	}
	if !slices.ContainsFunc(csvRows(t, "people.csv"), func(row []string) bool { return row[0] == "listener12" && row[4] == "happy" }) {
		t.Errorf("the leaning was not found:\n%s", fileText(t, "people.csv"))
	}
	_, page, _ := strings.Cut(fileText(t, "report.html"), "<body>")
	for _, title := range []string{"Self-check", "Suspect rows", "Annotators", "listener12", "Rows to ask about", "Example rows"} {
		var found bool
		if _, page, found = strings.Cut(page, title); !found {
			t.Fatalf("the report lacks %q, or has it too early", title)
		}
	}
	scores := jsonOfLine(t, "score soft.csv --truth truth.csv --given "+data)
	if field(t, scores, "squared_error") >= field(t, scores, "baselines.smoothed.squared_error") {
		t.Errorf("no better than label smoothing: %v", scores)
	}
}

func TestVotesAloneAreData(t *testing.T) {
	inVotesFolder(t)
	for _, data := range []string{"--votes votes.csv --id song", "votes.csv --votes votes.csv --id song", "votes.csv --id song"} {
		if got := jsonOfLine(t, "enhance -o soft.csv "+data); field(t, got, "rows") != 300 || got["labels_are"] != "votes" {
			t.Errorf("%s: got %v", data, got)
		}
		if got := mustRunLine(t, "inspect "+data).stdout; !strings.Contains(got, "900") {
			t.Errorf("%s: inspect does not count the ballots:\n%s", data, got)
		}
	}
}

func TestSummaryNamesTheFlagOnlyForAGuess(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := "x,kind\n"
	for i := range 60 {
		rows += fmt.Sprintf("%d.5,%s\n", i, []string{"cat", "dog", "fox"}[i/20])
	}
	putFile(t, "pets.csv", rows)
	for flags, want := range map[string]string{"": "consensus", "--labels-are votes": "votes", "--labels-are top": "top", "--mass 0.5": "top"} {
		out := mustRunLine(t, "enhance pets.csv --labels kind --no-recode -o soft.csv "+flags).stdout
		if !strings.Contains(out, " "+want+": ") || strings.Contains(out, "--labels-are") != (flags == "") {
			t.Errorf("with %q, want %s:\n%s", flags, want, out)
		}
	}
	for flags, want := range map[string]string{
		"--annotators people.csv":               "who gave each ballot",
		"--ask-next next.csv --labels-are top":  "try --labels-are votes",
		"--ask-next next.csv --method lp":       "--method posterior",
		"-o x.csv --labels-are votes --mass .4": "does not go with",
	} {
		if o := runLine(t, "enhance pets.csv --labels kind --no-recode "+flags); o.status != exitUsage || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: got %+v", flags, o)
		}
	}
}

func TestSuspectsSayWhatToAddAndRemoveAndStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	table := &dataset.Table{Labels: matrix.FromRows([][]float32{{1, 0, 1}}), IDs: []string{"=1+1"}, Schema: dataset.Schema{Labels: []string{"@a", "b;c", "d"}}}
	list := suspectRecords(table, []enhance.Suspect{{Score: -1.5, Given: []int{0, 2}, Suggested: []int{1, 2}, ChanceWrong: 0.25, Flagged: true}})
	for _, path := range []string{"suspects.csv", "suspects.jsonl"} {
		if err := list.Save(path); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := csvRows(t, "suspects.csv")[1], []string{"0", "-1.5", "", "'=1+1", "'@a;d", "b;c;d", "0.25", "1", "b;c", "'@a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	var exact struct {
		ID          string
		Add, Remove []string
	}
	err := json.Unmarshal([]byte(fileText(t, "suspects.jsonl")), &exact)
	if err != nil || exact.ID != "=1+1" || !slices.Equal(exact.Add, []string{"b;c"}) || !slices.Equal(exact.Remove, []string{"@a"}) {
		t.Errorf("got %+v and %v", exact, err)
	}
}

func TestScoreAgainstVoteCountsByHand(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "soft.csv", "id,cat,dog\na,0.5,0.5\nb,0.25,0.75\nc,0.5,0.5\n")
	putFile(t, "given.csv", "id,x,label\nc,1.5,dog\nb,2.5,cat\na,3.5,cat\n")
	for name, counts := range map[string]string{
		"some rows": "id,dog,cat\nb,6,2\na,0,3\n",
		"ballots":   "id,annotator,label\nb,p,cat\nb,q,dog\nb,r,dog\nb,s,dog\na,p,cat\n",
		"shares":    "id,dog,cat\nb,0.75,0.25\na,0,1\n",
	} {
		putFile(t, "counts.csv", counts)
		scores := jsonOfLine(t, "score soft.csv --truth counts.csv --given given.csv --id id --labels label")
		var got []float64
		for _, path := range []string{"rows", "squared_error", "log_loss", "baselines.labels.squared_error", "baselines.smoothed.squared_error"} {
			got = append(got, field(t, scores, path))
		}
		logLoss := (math.Ln2 - 0.25*math.Log(0.25) - 0.75*math.Log(0.75)) / 2
		testkit.Close(t, name, got, []float64{2, 0.25, logLoss, 0.75 * 0.75, 0.05*0.05 + 0.7*0.7}, 1e-6)
	}
}

func TestNamesAreShownAndNeverObeyed(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "odd.csv", "x\x1b[2J,\"y\nId\",kind\n"+strings.Repeat("1.5,2.5,a\u202ecat\n2.5,0.5,dog\x1b[31m\n,1.5,dog\x1b[31m\n", 5))
	var shown string
	for _, line := range []string{
		"inspect odd.csv --labels kind",
		"enhance odd.csv --labels kind --no-recode --save m.onnx --report report.html",
		"inspect m.onnx",
	} {
		o := mustRunLine(t, line)
		shown += o.stdout + o.stderr
	}
	for _, text := range []string{shown, fileText(t, "report.html")} {
		if strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "y\nId") || !strings.Contains(text, `a\u202ecat`) {
			t.Errorf("got %.3000q", text)
		}
	}
}
