package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// enhanced is all that a run of the main job has made. Its methods also serve a result without a Fit, which only posterior gives.
type enhanced struct {
	*clip2le.Result
	table  *dataset.Table
	method string
	// model is nil unless it is to be saved.
	model *export.Model
	// verified and machines are as in [enhance.Input].
	verified *enhance.KnownRows
	machines []bool
	// prevalence is nil unless it was asked for.
	prevalence *enhance.Prevalence
	// asked keeps the questions, which are costly, and which both the report and their list show.
	asked []enhance.Question
}

// methodText says in a phrase how the result was made.
func (e *enhanced) methodText() string {
	text := "No recoding, then " + e.method
	if e.Recoding != nil {
		text = fmt.Sprintf("CLIP2LE (%d epochs), then %s", len(e.Recoding.History), e.method)
	}
	if slices.ContainsFunc(e.Notices, func(note notice.Note) bool { return note.Kind == enhance.NoteCodesUnused }) {
		text += " without its codes"
	}
	if e.Sampled != nil {
		text += fmt.Sprintf(", on a sample of %d rows", len(e.Sampled))
	}
	return text
}

func (e *enhanced) labelsAre() (kind enhance.LabelKind, guessed bool) {
	if e.Fit == nil {
		return "", false
	}
	return e.Fit.LabelsAre()
}

func (e *enhanced) selfCheck() *enhance.SelfCheck {
	if e.Fit == nil {
		return nil
	}
	return e.Fit.Check()
}

// widestFit returns the fit on all rows if there is one, and otherwise that on the sample, or nil.
func (e *enhanced) widestFit() *enhance.Fit { return cmp.Or(e.FullFit, e.Fit) }

func (e *enhanced) annotators() []enhance.Annotator {
	if e.Fit == nil {
		return nil
	}
	return e.widestFit().Annotators()
}

// agreement is that among the people. Where no two of them answered one row, it is that among all sources.
// It is nil if no row has two ballots.
func (e *enhanced) agreement() (_ *votes.Agreement, withMachines bool) {
	var steps []float64
	if fit := e.widestFit(); fit != nil {
		steps = fit.Steps()
	}
	if a := e.table.Ballots.Without(e.machines).Agreement(steps); a != nil || e.machines == nil {
		return a, false
	}
	return e.table.Ballots.Agreement(steps), true
}

// questions ranks the rows that the fit saw, numbered as in the table.
func (e *enhanced) questions() []enhance.Question {
	if e.Fit == nil {
		return nil
	}
	if e.asked != nil {
		return e.asked
	}
	e.asked = e.widestFit().AskNext()
	if e.FullFit == nil {
		for k, q := range e.asked {
			e.asked[k].Row = e.Sampled[q.Row]
		}
	}
	return e.asked
}

// scores compares the result with the table's truth.
func (e *enhanced) scores(ctx context.Context) (*report.Comparison, error) {
	return report.Compare(ctx, e.Distribution, e.table.Truth, report.GivenBy(e.table))
}
