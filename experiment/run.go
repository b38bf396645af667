package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/internal/tabular"
)

// The methods with a part of their own in the tables.
const (
	posterior = "posterior"
	uniform   = "uniform"
	softmax   = "softmax"
)

// baselines ignore the features, so they run without CLIP2LE alone. Every table shows them.
var baselines = []string{uniform, softmax}

// knownRows is the number of true distributions that the calibrated posterior is given.
const knownRows = 20

// slot names one figure of the tables: a cell for each seed.
type slot struct {
	set, noise, variant, method string
	// known says that the method was calibrated to knownRows rows, and scored on the others.
	known bool
}

// outcome holds the scores of each seed under one setting of a method.
type outcome struct {
	params map[string]string
	scores []evaluate.Scores
}

// recovery runs studies on sets with true distributions, and makes their tables.
type recovery struct {
	*session
	studies []study
	// methods leaves out the baselines.
	methods []string
	metrics []metric
	// headline asks for posterior's comparison with the paper's best.
	headline bool

	sets []setFile
	// outcomes has each slot's chosen setting. A slot with a failed seed is absent.
	outcomes map[slot]outcome
}

func runStudies(ctx context.Context, title string, opts Options, headline bool, studies ...study) (*tabular.Document, error) {
	r := &recovery{studies: studies, outcomes: map[slot]outcome{}}
	methods, err := choose("method", opts.Methods, enhance.Names(), enhance.Names())
	if err != nil {
		return nil, err
	}
	r.methods = slices.DeleteFunc(methods, func(name string) bool { return slices.Contains(baselines, name) })
	r.headline = headline && slices.Contains(methods, posterior)
	if r.metrics, err = chooseMetrics(opts.Metrics); err != nil {
		return nil, err
	}
	if r.session, err = newSession(title, opts); err != nil {
		return nil, err
	}
	files, err := r.recoveryFiles()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		table, err := r.admit(ctx, file, file.loadWithTruth)
		if table != nil {
			run := newSetRun(r.session, file, table)
			err = errors.Join(r.runSet(ctx, run), run.close())
		}
		if err != nil {
			return nil, err
		}
	}
	if len(r.sets)+len(r.doc.Failures) == 0 {
		return nil, r.noData(nil)
	}
	r.tabulate()
	return r.finish(ctx)
}

// job is a slot with the settings to try for it.
type job struct {
	slot
	recipe *Recipe
	tried  []outcome
}

// jobs lists a set's work. The jobs of a variant stand together, so that they share its codes.
func (r *recovery) jobs(run *setRun) (jobs []*job) {
	add := func(s slot, recipe *Recipe) {
		j := &job{slot: s, recipe: recipe}
		for _, params := range r.settings(s.method, run.file) {
			j.tried = append(j.tried, outcome{params: params})
		}
		jobs = append(jobs, j)
	}
	for _, st := range r.studies {
		for _, method := range baselines {
			add(slot{run.file.name, st.noise, without, method, false}, nil)
		}
		for _, v := range st.variants {
			for _, method := range r.methods {
				add(slot{run.file.name, st.noise, v.name, method, false}, v.recipe)
				if r.headline && method == posterior && v.name == with && run.file.rows > knownRows {
					add(slot{run.file.name, st.noise, v.name, method, true}, v.recipe)
				}
			}
		}
	}
	return jobs
}

// settings returns the settings to try for a method.
func (r *recovery) settings(method string, file setFile) []map[string]string {
	switch {
	case method == posterior:
		return []map[string]string{{"mass": fmt.Sprint(file.mass())}}
	case r.TuneOnTruth && method == softmax:
		// Tuned methods are only fairly compared with a tuned baseline.
		var grid []map[string]string
		for _, scale := range []string{"0.1", "0.15", "0.2", "0.3", "0.4", "0.5", "0.7", "1", "1.5", "2", "3"} {
			grid = append(grid, map[string]string{"scale": scale})
		}
		return grid
	case r.TuneOnTruth && evaluate.Grid(method) != nil:
		return evaluate.Grid(method)
	}
	return []map[string]string{nil}
}

// runSet fills the outcomes of one set. It fails only if ctx ends.
func (r *recovery) runSet(ctx context.Context, run *setRun) error {
	jobs, done, total := r.jobs(run), 0, 0
	for _, j := range jobs {
		total += len(j.tried) * r.Seeds
	}
	for _, seed := range r.seeds() {
		for _, j := range jobs {
			for k := range j.tried {
				if err := progress.Step(ctx, run.file.name, done, total); err != nil {
					return err
				}
				done++
				if scores, err := run.score(withoutSteps(ctx), j, j.tried[k].params, seed); err != nil {
					r.fail(ctx, "%s, %s: %v", j.set, variantName(study{noise: j.noise}, variant{name: j.variant}), err)
				} else {
					j.tried[k].scores = append(j.tried[k].scores, scores)
				}
			}
		}
	}
	for _, j := range jobs {
		for _, o := range j.tried {
			best, ok := r.outcomes[j.slot]
			if len(o.scores) == r.Seeds && (!ok || chebyshev.mean(o) < chebyshev.mean(best)) {
				r.outcomes[j.slot] = o
			}
		}
	}
	r.sets = append(r.sets, run.file)
	return nil
}
