package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

const (
	// sampleRows is the number of rows behind the histogram and the correlations.
	sampleRows = 20_000
	// shownLabels is the number of labels, the most common ones, in the heat maps and the energies.
	shownLabels = 12
	// listedLabels is the same for a table with a line for each label.
	listedLabels = 30
)

// Run is what one run of the main job read and made.
type Run struct {
	*findings.Findings
	// Name is the data's name, and Method that of the method.
	Name, Method string
	// Sharpness says in a phrase where the result's sharpness came from.
	Sharpness string
	// These come from the result's fit, with rows numbered as in Table. Each may be nil.
	SelfCheck  *enhance.SelfCheck
	Annotators []enhance.Annotator
	Questions  []enhance.Question
	Prevalence *enhance.Prevalence
	Machines   []enhance.MachineCheck
	// Agreement is that among the people, unless AgreementWithMachines says that no two of them answered one row.
	Agreement             *votes.Agreement
	AgreementWithMachines bool
	// Notes holds the run's notes, with the flags to try in their text.
	Notes []notice.Note
	// Scores is nil without a truth.
	Scores *Comparison
	Seed   uint64
}

// view is a run, with the rows and labels that its pages draw on.
type view struct {
	Run
	// inReview says that the page is one of the review's, and so may link to the others.
	inReview bool
	// sample holds random rows, and common the most common labels in the reader's order.
	sample, common []int
	// given counts each label's votes, or its rows.
	given []int
	// predicted is what the features alone say of the fit's rows, or nil.
	predicted *matrix.Dense
	flagged   []enhance.Suspect
}

func newView(run Run) *view {
	v := &view{Run: run, given: timesGiven(run.Table), flagged: Flagged(run.Result.Suspects)}
	v.common = v.inOrder(findings.Largest(v.given, shownLabels))
	return v
}

// timesGiven counts each label's votes or, without votes, its rows.
func timesGiven(t *dataset.Table) []int {
	sums := make([]float64, t.Labels.Cols)
	if b := t.Ballots; b != nil {
		for k := range b.Len() {
			ticked, _ := b.Ticks.Row(k)
			for _, j := range ticked {
				sums[j] += float64(b.People(k))
			}
		}
	} else {
		for i := range t.Labels.Rows {
			for _, j := range labelcell.Positives(t.Labels.Row(i)) {
				sums[j]++
			}
		}
	}
	counts := make([]int, len(sums))
	for j, sum := range sums {
		counts[j] = int(math.Round(sum))
	}
	return counts
}

// inOrder returns the labels in the reader's order.
func (v *view) inOrder(labels []int) []int {
	return slices.DeleteFunc(slices.Clone(v.Order), func(j int) bool { return !slices.Contains(labels, j) })
}

// opening returns a page with the verdict and the checks.
func (v *view) opening() *Page {
	if _, features := v.Table.Features.Dims(); v.Result.Fit != nil && features+len(v.Table.Content) > 0 {
		v.predicted = v.Result.Fit.Predicted()
	}
	signal := v.signalCheck()
	return &Page{
		Title: "Can I trust these soft labels?", Verdict: v.verdict(signal),
		Subtitle: fmt.Sprintf("%s: %s.", v.Name, TableText(v.Table)), Checks: v.checks(signal),
	}
}

// Enhancement returns a run's report: its verdict, then the rows to look at, then how it was fitted.
func Enhancement(ctx context.Context, run Run) (*Page, error) {
	v := newView(run)
	rows := run.Table.Rows()
	v.sample = rand.New(rand.NewPCG(run.Seed, 0x7265706f7274)).Perm(rows)[:min(rows, sampleRows)]
	p := v.opening()
	p.add(v.suspects(), v.confusions(), v.selfCheck(), v.metrics(), v.agreement(), v.annotators(shownAnnotators),
		v.machines(shownAnnotators), v.prevalence(), v.questions(), v.examples(), v.correlation())
	plots := []func(context.Context) (section, error){v.sharpness}
	if v.codesUsed() {
		plots = append(plots, v.training, v.codeMap, v.energies)
	}
	for k, draw := range plots {
		if err := progress.Step(ctx, "drawing the report", k, len(plots)); err != nil {
			return nil, err
		}
		s, err := draw(ctx)
		if err != nil {
			return nil, fmt.Errorf("report: %w", err)
		}
		p.add(s)
	}
	return p.add(v.reading()), nil
}

// codesUsed reports whether CLIP2LE was trained, and the method then drew on it.
func (v *view) codesUsed() bool {
	return v.Result.Recoding != nil && !slices.ContainsFunc(v.Result.Notices, func(note notice.Note) bool { return note.Kind == enhance.NoteCodesUnused })
}

// fromPeople reports whether the labels were taken as people's answers, and not as cut from distributions.
func (v *view) fromPeople() bool {
	kind, _ := v.Kind()
	return kind == enhance.Votes || kind == enhance.Consensus
}
