package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/review"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// reviewJob is the main job, without outputs, and the page that serves its result.
type reviewJob struct {
	enhanceJob
	port      int
	noBrowser bool
}

func (a *app) reviewCommand() *cobra.Command {
	job := reviewJob{enhanceJob: enhanceJob{method: methodFlags{name: posterior}}}
	cmd := &cobra.Command{
		Use:   "review DATA --verified verified.csv",
		Short: "Check doubtful labels in the browser, and get a cleaned table",
		Long: "Fit a table as enhance does, and open a page that shows its rows, the most doubtful first.\n" +
			"Each decision is saved in the --verified file, which enhance reads too. DATA is never written.\n" +
			"The page's address is the first line on standard output. Ctrl-C stops, and the same command goes on.",
		Example: `  clip2le review songs-untagged.csv --votes songs-votes.csv --id song --verified verified.csv
  clip2le review reviews.csv --text review --labels mood --verified verified.csv --port 8350 --no-browser`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := job.data.operand(cmd, args)
			if err != nil {
				return err
			}
			return a.review(cmd.Context(), path, &job)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&job.port, "port", 0, "`number` of the port on 127.0.0.1 (default: any that is free)")
	flags.BoolVar(&job.noBrowser, "no-browser", false, "only print the page's address")
	flags.BoolVar(&job.method.noRecode, "no-recode", false, "skip CLIP2LE, and give the method the features themselves")
	job.evidence.add(cmd)
	job.data.add(cmd)
	job.recode.add(cmd)
	flags.Lookup("verified").Usage = "`file` that keeps your decisions, .csv or .tsv; it need not exist yet"
	sectionHelp(cmd, append([]flagSection{{"The page", []string{"port", "no-browser"}}}, enhanceSections...), "")
	return cmd
}

// check refuses wrong flags before anything is read.
func (job *reviewJob) check(a *app, path string) (opts clip2le.Options, err error) {
	verified := job.evidence.verified
	if verified == "" {
		return opts, usagef("name a file for your decisions: add --verified verified.csv")
	}
	if info, err := os.Stat(verified); verified == stdio || err == nil && !info.Mode().IsRegular() {
		return opts, usagef("--verified needs the name of an ordinary file")
	}
	if job.port < 0 || job.port > math.MaxUint16 {
		return opts, usagef("--port is %d; give 1 to %d, or 0 for any", job.port, math.MaxUint16)
	}
	if opts, err = job.options(a); err != nil {
		return opts, err
	}
	opts.Suspects, opts.Clean, opts.LazyRecode = true, true, job.recode.atDefaults()
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		job.idsOnly = true // a pipe cannot be read again for the cleaned table
	}
	others := job.enhanceJob
	others.evidence.verified = ""
	return opts, a.checkOutputs(others.inputs(path), output{"--verified", verified, dataset.CheckTextOutput})
}

func (a *app) review(ctx context.Context, path string, job *reviewJob) error {
	opts, err := job.check(a, path)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(job.port)))
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	defer listener.Close()
	table, err := a.load(ctx, path, &job.data)
	if err != nil {
		return err
	}
	ledger, err := review.OpenLedger(ctx, job.evidence.verified, table)
	if err != nil {
		return err
	}
	defer ledger.Close()
	a.notify(ledger.Notices()...)

	fitting := job.enhanceJob
	fitting.evidence.verified = "" // the ledger has read it
	opts.Verified = ledger.Verified()
	first, err := a.compute(ctx, &fitting, table, opts)
	if err != nil {
		return err
	}
	refit := func(ctx context.Context, verified *enhance.KnownRows) (*review.Fitted, error) {
		made, err := first.verify(ctx, verified)
		if err != nil {
			return nil, err
		}
		return a.fitted(path, job, made), nil
	}
	server := review.NewServer(listener.Addr(), ledger, a.fitted(path, job, first), refit)
	if err := a.invite(server, job); err != nil {
		return err
	}
	if err := server.Serve(ctx, listener); err != nil {
		return err
	}
	rows, changed := server.Checked()
	a.announce(fmt.Sprintf("%s holds %s, of which %s changed; enhance with the same flags and --cleaned cleaned.csv writes the cleaned table",
		job.evidence.verified, findings.Count(rows, "checked row", "checked rows"), findings.Number(changed)))
	return nil
}

// verify returns the run with other verified rows, by a quick refit.
func (e *enhanced) verify(ctx context.Context, verified *enhance.KnownRows) (*enhanced, error) {
	refit, err := e.FullFit.Verify(ctx, verified)
	if err != nil {
		return nil, err
	}
	result := *e.Result
	result.Distribution, result.Fit, result.FullFit = refit.Distribution, refit.Fit, refit.Fit
	if result.Suspects, err = refit.Fit.Suspects(ctx); err != nil {
		return nil, err
	}
	return &enhanced{Result: &result, table: e.table, method: e.method, verified: verified, machines: e.machines}, nil
}

// fitted hands a result to the page.
func (a *app) fitted(path string, job *reviewJob, made *enhanced) *review.Fitted {
	table := made.table
	return &review.Fitted{
		Run: made.run(filepath.Base(path), a.remarks().spelt(), a.seed), OwnColumns: !isONNX(job.recode.encoder),
		Downloads: map[string]func(context.Context, string) error{
			review.SoftFile: func(_ context.Context, to string) error {
				return dataset.Write(to, table.Frame(table.Schema.Labels, made.Distribution))
			},
			review.CleanedFile: func(ctx context.Context, to string) error {
				_, err := clip2le.WriteCleaned(ctx, to, job.ownTable(path), job.data.options(), table, made.FullFit)
				return err
			},
		},
	}
}

// addressEvent is the line of --progress json that says where the page is, and all that --json prints.
type addressEvent struct {
	Event   string `json:"event,omitempty"`
	Address string `json:"address"`
}

// invite prints the page's address, and opens it.
func (a *app) invite(server *review.Server, job *reviewJob) (err error) {
	a.clearBar()
	if a.json {
		err = json.NewEncoder(a.stdout).Encode(addressEvent{Address: server.Address()})
	} else {
		_, err = fmt.Fprintln(a.stdout, server.Address())
	}
	if err != nil {
		return err
	}
	if a.progress == progressJSON {
		a.mu.Lock()
		a.emit(addressEvent{"address", server.Address()})
		a.mu.Unlock()
	} else {
		a.announce("the review is at that address, and saves each decision in " + visible.Line(job.evidence.verified) + "; Ctrl-C stops it")
	}
	if job.noBrowser {
		return nil
	}
	browser.Stdout, browser.Stderr = nil, nil
	go func() { // the opener may wait until the browser closes
		if browser.OpenURL(server.Invitation()) != nil {
			a.announce("no browser could be started, so open the address yourself")
		}
	}()
	return nil
}
