// Package experiment runs the CLIP2LE paper's experiments, and returns them as tables.
//
// An experiment is a grid of cells. A cell is one method on one set, with one seed and one
// treatment. Each finished cell is stored, so an interrupted run resumes, and experiments
// share the cells that they have in common. A cell that fails is listed, and the rest go on.
package experiment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// maxSeeds is the most seeds that an experiment takes.
const maxSeeds = 1000

// Options says what to run. An empty list means all that the experiment has.
type Options struct {
	// Data is the folder of the sets, and Read says how to read those that are no known benchmark.
	Data string
	Read dataset.Options
	// Sets and Methods narrow the experiment. Metrics chooses those that get tables of their own.
	Sets, Methods, Metrics []string
	// The experiment runs with Seeds seeds, counting up from Seed.
	Seed  uint64
	Seeds int
	// Recipe is what "with CLIP2LE" means. Each variant changes one thing in it.
	Recipe Recipe
	// Runtime says where ONNX Runtime runs.
	Runtime runtime.Options
	// Outputs lists the files that the caller will write. None may be a set.
	Outputs []string
	// Cache is the folder of finished cells. If it is empty, none is stored.
	Cache string

	// TuneOnTruth runs the paper's grids, and keeps each method's best setting on each set. Not for [Downstream].
	TuneOnTruth bool
	// Variants narrows [Ablation], [Noise] and [Variants], and Priors adds to the last.
	Variants []string
	Priors   []NamedPrior
	// Tasks narrows [Downstream], and Folds is its learn.Protocol.Folds.
	Tasks []string
	Folds int
}

// Recipe is one way to run CLIP2LE.
type Recipe struct {
	// Train's Prior and Seed are set for each cell.
	Train train.Config
	// Prior is nil for none.
	Prior tableenc.Prior
	// HandOver is by default the paper's, [pipeline.BothCodes].
	HandOver pipeline.HandOver
}

// NamedPrior is a prior, and what the tables call it.
type NamedPrior struct {
	Name  string
	Prior tableenc.Prior
}

// OptionError is a fault in the options, as against one in the data.
type OptionError struct{ error }

// choose returns the known names that wanted lists, in wanted's order and any letter case, or fallback if it is empty.
func choose(what string, wanted, known, fallback []string) ([]string, error) {
	if len(wanted) == 0 {
		return fallback, nil
	}
	var chosen []string
	for _, name := range wanted {
		name = strings.TrimSpace(name)
		at := slices.Index(known, name)
		if at < 0 {
			at = slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		}
		if at < 0 {
			return nil, OptionError{fmt.Errorf("unknown %s %q%s", what, name, suggest.HintOrList(name, known))}
		}
		if !slices.Contains(chosen, known[at]) {
			chosen = append(chosen, known[at])
		}
	}
	return chosen, nil
}

// session is what every experiment needs while it runs.
type session struct {
	Options
	doc   *tabular.Document
	cells *store
}

func newSession(title string, opts Options) (*session, error) {
	if opts.Seeds < 1 || opts.Seeds > maxSeeds {
		return nil, OptionError{fmt.Errorf("the number of seeds is %d; give 1 to %d", opts.Seeds, maxSeeds)}
	}
	cells, err := openStore(opts.Cache)
	doc := &tabular.Document{Title: title, TunedOnTruth: opts.TuneOnTruth, Notes: []string{}, Tables: []tabular.Table{}, Failures: []string{}}
	return &session{opts, doc, cells}, err
}

func (s *session) seeds() []uint64 {
	seeds := make([]uint64, s.Seeds)
	for k := range seeds {
		seeds[k] = s.Seed + uint64(k)
	}
	return seeds
}

func (s *session) seedsText() string {
	if s.Seeds == 1 {
		return fmt.Sprintf("seed %d", s.Seed)
	}
	return fmt.Sprintf("seeds %d to %d", s.Seed, s.Seed+uint64(s.Seeds-1))
}

// fail lists a failure once.
func (s *session) fail(ctx context.Context, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); ctx.Err() == nil && !slices.Contains(s.doc.Failures, text) {
		s.doc.Failures = append(s.doc.Failures, text)
		progress.Note(ctx, "failed: %s", text)
	}
}

// finish returns the document, unless the run was cut short.
func (s *session) finish(ctx context.Context) (*tabular.Document, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.cells.reused > 0 {
		progress.Note(ctx, "%d cells came from earlier runs, in %s", s.cells.reused, s.Cache)
	}
	if s.TuneOnTruth {
		const mark = " (tuned on the truth)"
		s.doc.Title += mark
		for i := range s.doc.Tables {
			s.doc.Tables[i].Title += mark
		}
	}
	return s.doc, nil
}

// withoutSteps hides a cell's own stages, so that the experiment's progress stays in view.
func withoutSteps(ctx context.Context) context.Context {
	return progress.With(ctx, progress.Listener{Note: func(text string) { progress.Note(ctx, "%s", text) }})
}
