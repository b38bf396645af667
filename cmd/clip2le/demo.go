package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/matrix"
)

// The demo is small enough to run in seconds, and to print on one screen.
const (
	demoRows     = 1000
	demoBallots  = 3
	demoExamples = 2
)

type demoJob struct {
	dir, report string
	recode      recodeFlags
}

func (a *app) demoCommand() *cobra.Command {
	var job demoJob
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the main job on generated songs, from tags and from votes, and score it against their truth",
		Example: `  clip2le demo --report report.html
  clip2le demo --dir .`,
		Args: operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context(), &job) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&job.dir, "dir", "", "`folder` to write "+demoFiles+" to")
	addReportFlag(cmd, &job.report, "the report of the run on tags")
	job.recode.add(cmd)
	return cmd
}

// demoSummary is the --json output of `demo`: the scores from tags, with those from votes inside.
type demoSummary struct {
	*report.Comparison
	Votes struct {
		*report.Comparison
		SelfCheck *selfCheck `json:"self_check,omitempty"`
	} `json:"votes"`
	remarks
}

func (a *app) demo(ctx context.Context, job *demoJob) error {
	opts, err := job.recode.options(a.seed)
	if err != nil {
		return err
	}
	if err := a.checkOutputs(job.recode.inputs(), output{"--report", job.report, atomicfile.Check}); err != nil {
		return err
	}
	tagged, voted, err := job.run(ctx, opts)
	if err != nil {
		return err
	}
	a.notify(tagged.Notices...)
	for _, note := range voted.Notices {
		note.Text = "with votes, " + note.Text
		a.notify(note)
	}
	summary := demoSummary{remarks: a.remarks()}
	if summary.Comparison, err = tagged.scores(ctx); err != nil {
		return err
	}
	if summary.Votes.Comparison, err = voted.scores(ctx); err != nil {
		return err
	}
	summary.Votes.SelfCheck = selfCheckOf(voted)
	if err := a.writeDemo(ctx, job, tagged, voted); err != nil {
		return err
	}
	return a.print(summary, func(w io.Writer) {
		fmt.Fprintf(w, "%d generated songs, each tagged with some of %d moods. The fit sees only their features and tags.\n\n", demoRows, tagged.table.Labels.Cols)
		showExamples(w, tagged.table, "tags", tagged.table.Labels, tagged.Distribution)
		fmt.Fprint(w, summary.Table().Tabbed())
		fmt.Fprintf(w, "\nThe same songs with votes in place of tags: %d of %d generated listeners name a mood for each.\n\n", demoBallots, synth.Listeners)
		showExamples(w, voted.table, "votes", voted.table.Ballots.Counts(demoRows), voted.Distribution)
		fmt.Fprint(w, summary.Votes.Table().Tabbed(), "\n")
		job.showNext(w)
	})
}

// run enhances the songs' tags, and then their votes.
func (job *demoJob) run(ctx context.Context, opts clip2le.Options) (tagged, voted *enhanced, err error) {
	songs := synth.Songs(opts.Seed, demoRows)
	songs.Cut = true
	release, err := job.recode.openBackbone(ctx, &opts, songs)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	voted = &enhanced{table: synth.Voted(songs, opts.Seed, demoBallots), method: posterior}
	if voted.Result, err = clip2le.Enhance(ctx, voted.table, opts); err != nil {
		return nil, nil, err
	}
	tagged = &enhanced{table: songs, method: posterior}
	opts.Suspects = job.report != ""
	tagged.Result, tagged.model, err = clip2le.Fit(ctx, songs, opts)
	return tagged, voted, err
}

func showExamples(w io.Writer, table *dataset.Table, givenName string, given, recovered *matrix.Dense) {
	fmt.Fprint(w, "\t")
	for _, name := range table.Schema.Labels {
		fmt.Fprint(w, "\t", name)
	}
	line := func(start, format string, values []float32) {
		fmt.Fprint(w, "\n", start)
		for _, v := range values {
			fmt.Fprintf(w, format, v)
		}
	}
	for i := range demoExamples {
		line(table.IDs[i]+"\t"+givenName, "\t%.0f", given.Row(i))
		line("\trecovered", "\t%.2f", recovered.Row(i))
		line("\ttruth", "\t%.2f", table.Truth.Row(i))
	}
	fmt.Fprint(w, "\n\n")
}

func (job *demoJob) showNext(w io.Writer) {
	if job.dir == "" {
		fmt.Fprintf(w, "Next: %s writes the songs to a file, to try the other commands on.\n", commandLine("demo", "--dir", "."))
		return
	}
	in := func(name string) string { return filepath.Join(job.dir, name) }
	fmt.Fprintf(w, "Wrote %s in %s\nNext: %s\n  or: %s\n", demoFiles, job.dir,
		commandLine("enhance", in("songs.csv"), "--labels", "last:6", "--id", "song", "-o", in("soft.csv")),
		commandLine("enhance", in("songs-untagged.csv"), "--votes", in("songs-votes.csv"), "--id", "song", "-o", in("soft.csv"), "--report", in("report.html")))
}
