package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
)

func addReportFlag(cmd *cobra.Command, path *string, what string) {
	cmd.Flags().StringVar(path, "report", "", "HTML `file` for "+what)
}

// run gathers what the report and the review show of a run on the data of the given name.
func (e *enhanced) run(name string, notes []notice.Note, seed uint64) report.Run {
	run := report.Run{
		Findings: findings.New(e.table, e.Result), Name: name, Method: e.method, Sharpness: sharpnessText[e.Sharpness], Notes: notes, Seed: seed,
		SelfCheck: e.selfCheck(), Annotators: e.annotators(), Questions: e.questions(), Machines: enhance.CheckMachines(e.table.Ballots, e.machines),
	}
	run.Agreement, run.AgreementWithMachines = e.agreement()
	return run
}

// report draws the page of a run on the data of the given name.
func (e *enhanced) report(ctx context.Context, name string, notes []notice.Note, seed uint64) (*report.Page, error) {
	run := e.run(name, notes, seed)
	run.Prevalence = e.prevalence
	if e.table.Truth != nil {
		var err error
		if run.Scores, err = e.scores(ctx); err != nil {
			return nil, fmt.Errorf("report: %w", err)
		}
	}
	return report.Enhancement(ctx, run)
}
