package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
)

// allListed pages through the whole queue.
func (d *desk) allListed(query string) (rows []int) {
	for at := 0; ; at += listRows {
		page := d.listed(fmt.Sprintf("parts?%s&at=%d", query, at))
		if len(page) == 0 || slices.Contains(rows, page[0]) {
			return rows
		}
		rows = append(rows, page...)
	}
}

func TestTheQueueHasEveryRowInTheModelsOrder(t *testing.T) {
	const labelled = 90
	table := votedSongs()
	var kept []int
	for i := range labelled {
		kept = append(kept, i)
	}
	table.Ballots = table.Ballots.Take(kept)
	table.Labels = table.Ballots.Labels(table.Rows())
	d := newDesk(t, table)
	fit := d.fits.latest()
	var flagged, unlabelled, rest []int
	for _, s := range fit.Result.Suspects {
		if s.Row < labelled && s.Flagged {
			flagged = append(flagged, s.Row)
		} else if s.Row < labelled {
			rest = append(rest, s.Row)
		}
	}
	for _, q := range fit.Questions {
		if q.Row >= labelled {
			unlabelled = append(unlabelled, q.Row)
		}
	}
	if got, want := d.allListed(""), slices.Concat(flagged, unlabelled, rest); !slices.Equal(got, want) || len(got) != table.Rows() {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := d.allListed("show=unlabelled"); !slices.Equal(got, unlabelled) {
		t.Errorf("got %v, want %v", got, unlabelled)
	}
	if row := d.shown("show=unlabelled"); row.Keep != nil || len(row.Accept) != 1 {
		t.Errorf("a row without a label offers %+v", row)
	}
}

func TestFilters(t *testing.T) {
	table := votedSongs()
	texts := slices.Repeat([]string{"nothing much"}, table.Rows())
	texts[3], texts[4] = "Ein CAFE\u0301 an der Straße", "ein Café"
	table.Content = []dataset.ContentColumn{{Kind: dataset.ContentText, Values: texts}}
	d := newDesk(t, table)
	fit := d.fits.latest()
	pair := fit.pairs[0].Pair
	for query, admits := range map[string]func(i int) bool{
		"search=strasse+caf%C3%A9": func(i int) bool { return i == 3 },
		"search=" + table.IDs[77]:  func(i int) bool { return i == 77 },
		"label=2":                  func(i int) bool { return table.Labels.Row(i)[2] == 1 || fit.rows[i].Best[0] == 2 },
		"annotator=5": func(i int) bool {
			return slices.Contains(table.Ballots.Take([]int{i}).Annotator, 5)
		},
		"pair=" + pair.String(): func(i int) bool {
			found, ok := fit.Pair(fit.rows[i])
			return ok && found == pair
		},
	} {
		want := slices.DeleteFunc(slices.Clone(fit.order), func(i int) bool { return !admits(i) })
		if got := d.allListed(query); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	d.wantIn(d.get("parts?search=absent"), "No rows here")
}

func TestASkippedRowReturnsAtTheEnd(t *testing.T) {
	d := newDesk(t, votedSongs())
	before := d.allListed("")
	d.request(http.MethodPost, "skip", fmt.Sprintf(`{"row":%d,"skipped":true}`, before[0]))
	if after := d.allListed(""); !slices.Equal(after, append(before[1:], before[0])) || d.shown("show=skipped").Row != before[0] {
		t.Errorf("got %v after %v", after, before)
	}
}

func TestAnUndoneRowHasItsSuggestionBackAfterARefit(t *testing.T) {
	d := newDesk(t, votedSongs())
	before := d.shown("")
	other := []int{(before.Accept[0] + 1) % 6}
	d.mustDecide(before.Row, nil, other)
	d.wantIn(d.get("progress"), "data-learning")
	d.wantIn(d.get("download/"+SoftFile), "1 verified")
	d.mustDecide(before.Row, other, nil)
	if after := d.shown(fmt.Sprint("row=", before.Row)); !slices.Equal(after.Accept, before.Accept) {
		t.Errorf("got %+v, want %+v", after, before)
	}
}

func TestAFailedRefitIsShownAndGivesNoStaleDownload(t *testing.T) {
	d := newDesk(t, votedSongs())
	d.fits.refit = func(context.Context, *enhance.KnownRows) (*Fitted, error) { return nil, errors.New("out of memory") }
	d.mustDecide(0, nil, []int{0})
	if w := d.request(http.MethodGet, "download/"+SoftFile, ""); w.Code != http.StatusInternalServerError {
		t.Errorf("got %d", w.Code)
	}
	d.wantIn(d.get("progress"), "Your decisions are saved", "out of memory")
	d.mustDecide(1, nil, []int{0})
}

func TestTheTallyCountsRecentChangesAndWhatIsLeft(t *testing.T) {
	d := newDesk(t, synth.Voted(synth.Songs(1, 120), 1, 1))
	fit := d.fits.latest()
	var left float64
	for k, s := range fit.Result.Suspects {
		switch {
		case k < 8:
			d.mustDecide(s.Row, nil, []int{(s.Given[0] + 1) % 6})
		case k < 25:
			d.mustDecide(s.Row, nil, s.Given)
		default:
			left += s.ChanceWrong
		}
	}
	got := tallyOf(fit, d.ledger.latest())
	testkit.Close(t, "mistakes left", []float64{float64(got.Mistakes)}, []float64{left}, 0.5)
	if got.Checked != 25 || got.Changed != 8 || got.Hits != 3 || !got.Recent[0] || !got.DryingUp() {
		t.Errorf("got %+v", got)
	}
}

func TestOfManyLabelsARowShowsItsOwnAndTheLikeliest(t *testing.T) {
	d := newDesk(t, synth.Voted(synth.Table(1, 100, 4, 40), 1, 2))
	now := d.state(t.Context())
	for i := range 20 {
		row := testkit.Must(now.rowView(i))
		var shown []int
		for _, line := range row.Lines {
			shown = append(shown, line.Label)
		}
		missing := slices.ContainsFunc(slices.Concat(row.Given, row.Best), func(j int) bool { return !slices.Contains(shown, j) })
		if missing || len(shown) > len(labelKeys) || row.MoreLabels != 40-len(shown) {
			t.Errorf("row %d shows %v for %+v", i, shown, row.Row)
		}
	}
}
