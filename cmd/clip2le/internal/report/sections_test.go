package report

import (
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/train"
)

// runWith returns a run whose every row is a suspect with the given chance of being wrong.
func runWith(table *dataset.Table, chance float64, flagged bool) Run {
	result := &clip2le.Result{Result: enhance.Result{Distribution: table.Truth}}
	for i := range table.Labels.Rows {
		result.Suspects = append(result.Suspects, enhance.Suspect{Row: i, Given: []int{0, 2}, Suggested: []int{1, 2}, ChanceWrong: chance, Flagged: flagged})
	}
	return Run{Findings: findings.New(table, result)}
}

// noiseImage writes the kind of image that compresses worst.
func noiseImage(t *testing.T) string {
	t.Helper()
	noise := image.NewRGBA(image.Rect(0, 0, thumbnailSide, thumbnailSide))
	rng := rand.New(rand.NewPCG(1, 1))
	for k := range noise.Pix {
		noise.Pix[k] = 255
		if k%4 != 3 { // the fourth value is the opacity
			noise.Pix[k] = uint8(255 * rng.IntN(2))
		}
	}
	f := testkit.Must(os.Create(filepath.Join(t.TempDir(), "noise.png")))
	defer f.Close()
	if err := png.Encode(f, noise); err != nil {
		t.Fatal(err)
	}
	return f.Name()
}

func TestAPageFullOfTextAndImagesStaysUnderThreeMegabytes(t *testing.T) {
	const rows = 100
	table := synth.Songs(1, rows)
	path := noiseImage(t)
	for range 10 {
		table.Content = append(table.Content,
			dataset.ContentColumn{Name: markup, Kind: dataset.ContentImage, Values: slices.Repeat([]string{path}, rows)},
			dataset.ContentColumn{Name: markup, Kind: dataset.ContentText, Values: slices.Repeat([]string{markup + strings.Repeat("\u202e", 10_000)}, rows)})
	}
	run := runWith(table, 0.9, true)
	for i := range rows {
		run.Questions = append(run.Questions, enhance.Question{Row: i})
		run.Annotators = append(run.Annotators, enhance.Annotator{Name: markup, LeansTo: -1})
	}
	text := html(t, testkit.Must(Enhancement(t.Context(), run)))
	if len(text) > 3_000_000 || strings.Contains(text, markup[:5]) || strings.Contains(text, "\u202e") || strings.Contains(text, path) {
		t.Errorf("%d bytes, or users' text was not escaped", len(text))
	}
	if got, want := strings.Count(text, "data:image/jpeg"), cardImages*(maxSuspects+shownQuestions+exampleRows); got != want {
		t.Errorf("got %d thumbnails, want %d", got, want)
	}
	for _, want := range []string{
		"Probably add “sad”, and remove “happy”.", `>happy → sad</td><td>100</td><td>90</td>`,
		"Read on", "more letters; clip2le review shows all", "only the worst 24 of the 100", "only the 15 least accurate of 100",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestManySmallChancesAddUp(t *testing.T) {
	for chance, want := range map[float64]level{0.09: caution, 0.005: good} {
		v := &view{Run: runWith(synth.Songs(1, 200), chance, false)}
		if c := v.labelCheck(check{Level: good}); c.Level != want || chance == 0.09 && !strings.Contains(c.Text, "18 rows are expected to have wrong labels (9.0%)") {
			t.Errorf("at %g, got %+v", chance, c)
		}
		if c := v.labelCheck(check{Level: caution}); c.Level != unknown {
			t.Errorf("with useless features, got %+v", c)
		}
	}
}

func TestThePosteriorsFeaturesAreJudgedOnLeftOutRows(t *testing.T) {
	table := synth.Songs(1, 300)
	for _, want := range []level{good, caution} {
		result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{NoRecode: true}))
		checks := testkit.Must(Enhancement(t.Context(), Run{Findings: findings.New(table, result)})).Checks
		if !slices.ContainsFunc(checks, func(c check) bool { return c.Topic == "Features" && c.Level == want }) {
			t.Errorf("got %v, want Features %s", checks, want)
		}
		table.Features = synth.Songs(2, 300).Features
	}
}

func TestOneLabelARowIsNotCalledGoodWhereTheFeaturesDisagree(t *testing.T) {
	table := synth.Voted(synth.Songs(1, 200), 1, 1)
	table.Ballots = nil
	for want, predicted := range map[level]*matrix.Dense{good: table.Labels, unknown: table.Truth} {
		v := &view{Run: runWith(table, 0.007, false), predicted: predicted}
		if c := v.labelCheck(check{Level: good}); c.Level != want {
			t.Errorf("got %+v, want %s", c, want)
		}
	}
}

func TestTheVerdictCanSayNo(t *testing.T) {
	loss := func(squared float64) enhance.Loss { return enhance.Loss{SquaredError: squared} }
	for want, c := range map[string]*enhance.SelfCheck{
		"Yes: they predict people's votes 28% better than counting does; about a third of your labels are probably wrong.": {Result: loss(0.72), Shares: loss(1), Informative: true},
		"No: they predict people's votes no better than giving every row the same shares does.":                            {Result: loss(0.72), Shares: loss(1)},
		"No: they predict people's votes worse than counting does; about a third of your labels are probably wrong.":       {Result: loss(1.1), Shares: loss(1), Informative: true},
		"It is not known, since nothing here can test them.":                                                               nil,
	} {
		run := runWith(synth.Songs(1, 20), 0.3, false)
		run.SelfCheck = c
		p := newView(run).opening()
		if p.Verdict != want || strings.HasPrefix(want, "No") && p.Checks[0].Level != caution {
			t.Errorf("got %q and %v, want %q", p.Verdict, p.Checks[0], want)
		}
	}
}

func TestCodesThatWereNotUsedAreNotPlotted(t *testing.T) {
	table := synth.Songs(1, 100)
	result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{NoPrior: true, Train: train.Config{Epochs: 2}}))
	for plotted, notes := range map[bool][]notice.Note{true: nil, false: {{Kind: enhance.NoteCodesUnused}}} {
		result.Notices = notes
		text := html(t, testkit.Must(Enhancement(t.Context(), Run{Findings: findings.New(table, result)})))
		if strings.Contains(text, "<h2>Training</h2>") != plotted || strings.Contains(text, "was tried, and left out") == plotted {
			t.Errorf("with the notes %v, the page says otherwise", notes)
		}
	}
}
