package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

const scoreNote notice.Kind = "score"

type scoreJob struct {
	data         dataFlags
	truth, given string
}

func (a *app) scoreCommand() *cobra.Command {
	var job scoreJob
	cmd := &cobra.Command{
		Use:   "score SOFT --truth DATA",
		Short: "Compare soft labels with true distributions or vote counts, beside simple baselines",
		Long: `Compare soft labels with true distributions or vote counts, beside simple baselines.

The baselines are made of the labels that the fit saw. Name that file with --given; the
flags that say how to read a table are then about it. Otherwise they are about --truth,
whose own 0/1 labels the baselines take.`,
		Example: `  clip2le demo --dir .
  clip2le apply songs.onnx songs.csv -o soft.csv
  clip2le score soft.csv --truth songs-truth.csv
  clip2le score soft.csv --truth songs-truth.csv --given songs.csv --labels last:6 --id song`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.score(cmd.Context(), args[0], &job) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&job.truth, "truth", "", "`file` with the true distributions or vote counts of some or all rows")
	cmd.Flags().StringVar(&job.given, "given", "", "data `file` with the labels or votes that the fit saw, for the baselines")
	require(cmd, "truth")
	job.data.add(cmd)
	return cmd
}

func (a *app) score(ctx context.Context, path string, job *scoreJob) error {
	if err := job.data.check(); err != nil {
		return err
	}
	soft, err := dataset.ReadSoft(ctx, path)
	if err != nil {
		return err
	}
	truth, err := job.readTruth(ctx, soft)
	if err != nil {
		return err
	}
	recovered, err := truth.align(soft)
	if err != nil {
		return fmt.Errorf("%s does not fit %s: %w", path, job.truth, err)
	}
	given, err := a.givenLabels(ctx, job, truth)
	if err != nil {
		return err
	}
	scores, err := report.Compare(ctx, recovered, truth.values, given)
	if err != nil {
		return err
	}
	if scores.ClippedKL > 0 {
		a.notify(notice.Notef(scoreNote, "KL and log-loss raised %d recovered degrees to 2^-52, where the true degree is not zero", scores.ClippedKL))
	}
	summary := struct {
		*report.Comparison
		remarks
	}{scores, a.remarks()}
	return a.print(summary, func(w io.Writer) { fmt.Fprint(w, scores.Table().Tabbed()) })
}

// scoringTruth holds the true distributions of some or all of a table's rows.
type scoringTruth struct {
	table *dataset.Table
	// rows numbers the table's rows that have a truth, in the order of values. It is nil if all have.
	rows   []int
	values *matrix.Dense
	// labels is nil unless the file has 0/1 labels to go with the truth.
	labels *matrix.Dense
}

// align returns the frame's values in the order of the truth's rows and labels.
func (t *scoringTruth) align(frame dataset.Frame) (*matrix.Dense, error) {
	values, err := withIDs(frame, t.table.IDs).Align(t.table)
	if err != nil || t.rows == nil {
		return values, err
	}
	return values.Take(t.rows), nil
}

// withIDs drops the frame's rows that have none of the ids, if there are fewer ids than rows.
func withIDs(frame dataset.Frame, ids []string) dataset.Frame {
	if ids == nil || len(frame.IDs) <= len(ids) {
		return frame
	}
	wanted := make(map[string]bool)
	for _, id := range ids {
		wanted[id] = true
	}
	var rows []int
	var kept []string
	for i, id := range frame.IDs {
		if wanted[id] {
			rows, kept = append(rows, i), append(kept, id)
		}
	}
	frame.Values, frame.IDs = frame.Values.Take(rows), kept
	return frame
}

// readTruth reads a data file, or else a file such as --known takes, with a column for each label of soft.
func (job *scoreJob) readTruth(ctx context.Context, soft dataset.Frame) (*scoringTruth, error) {
	opts := job.data.options()
	if job.given != "" {
		opts = dataset.Options{Mass: job.data.Mass}
	}
	table, err := dataset.LoadTruth(ctx, job.truth, opts)
	if err == nil {
		truth := &scoringTruth{table: table, values: table.Truth}
		if table.Ballots == nil {
			truth.labels = table.Labels
		}
		return truth, nil
	}
	if _, undeclared := errors.AsType[*dataset.UndeclaredError](err); !undeclared {
		return nil, err
	}
	scored := tableOf(soft)
	known, knownErr := dataset.LoadKnown(ctx, job.truth, scored)
	if knownErr != nil && job.given != "" {
		return nil, knownErr // no flag could declare its labels
	}
	if knownErr != nil {
		return nil, err
	}
	return &scoringTruth{table: scored, rows: known.Rows, values: known.Shares()}, nil
}

// tableOf returns a table with the frame's rows and labels, for other files to be lined up with.
func tableOf(frame dataset.Frame) *dataset.Table {
	return &dataset.Table{Labels: frame.Values, IDs: frame.IDs, Schema: dataset.Schema{ID: frame.ID, Labels: frame.Names}}
}

// givenLabels returns what the baselines are made of, in the order of the truth.
func (a *app) givenLabels(ctx context.Context, job *scoreJob, truth *scoringTruth) (given report.Given, err error) {
	if job.given == "" {
		given.Labels = truth.labels
		if given.Labels == nil {
			given.Labels = dataset.Binarise(truth.values, job.data.Mass)
			a.notify(notice.Notef(scoreNote, "the baselines' labels were cut from the truth, which flatters them").Trying("given", ""))
		}
		return given, nil
	}
	table, err := dataset.Load(ctx, job.given, job.data.options())
	if err != nil {
		return given, err
	}
	align := func(values *matrix.Dense) (*matrix.Dense, error) {
		aligned, err := truth.align(table.Frame(table.Schema.Labels, values))
		if err != nil {
			return nil, fmt.Errorf("%s does not fit %s: %w", job.given, job.truth, err)
		}
		return aligned, nil
	}
	all := report.GivenBy(table)
	if given.Labels, err = align(all.Labels); err != nil || all.Counts == nil {
		return given, err
	}
	given.Counts, err = align(all.Counts)
	return given, err
}

// scoreCommand returns the command that scores soft against the truth in the file that the flags describe.
func (f *dataFlags) scoreCommand(soft, path string) string {
	args := []string{"score", soft, "--truth", path}
	for _, flag := range [][2]string{{"--labels", f.Labels}, {"--labels-file", f.LabelsFile}, {"--id", f.ID}, {"--sheet", f.Sheet}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	if f.Mass != defaultMass {
		args = append(args, "--mass", fmt.Sprint(f.Mass))
	}
	return commandLine(args...)
}
