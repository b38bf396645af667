package learn

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/learn/internal/learner"
)

// Task says what the 0/1 labels of the training rows mean.
type Task string

// The tasks. [MultiLabel] and [Classify] also take a table's ballots or its Soft labels, and then train on the
// shares of the votes or on those distributions.
const (
	// MultiLabel has a set of true labels per row. Unknown (NaN) cells are left out.
	MultiLabel Task = "multi-label"
	// Partial has a set of candidates per row, one of which is its class. An unknown cell is a candidate.
	Partial Task = "partial"
	// SinglePositive has one known positive label per row, or a few. The others may be true or false.
	SinglePositive Task = "single-positive"
	// Classify has one class per row.
	Classify Task = "classify"
)

// Tasks returns every task.
func Tasks() []Task { return []Task{MultiLabel, Partial, SinglePositive, Classify} }

var kinds = map[Task]learner.Kind{
	MultiLabel: learner.Sets, Partial: learner.Candidates, SinglePositive: learner.Positives, Classify: learner.Classes,
}

// oneClass reports whether each row has one true label.
func (t Task) oneClass() bool { return t == Partial || t == Classify }

// complete reports whether the training rows' labels claim to be the whole truth.
func (t Task) complete() bool { return t == MultiLabel || t == Classify }

// Method describes a learner.
type Method struct {
	// Name is the method's name in [Config] and on the command line.
	Name string
	// Summary says in one line what the method does.
	Summary string
	// Baseline says that the method uses no label enhancement.
	Baseline bool
	// MaxRows is the most training rows that the method takes, or 0 if its cost is linear in them.
	MaxRows int
	// Relabels says that the method is the first baseline's network, trained on other labels.
	Relabels bool

	// holdsRows says that the method's model is its training rows.
	holdsRows bool

	fit    learner.Fit
	memory learner.Memory
}

// The methods that the code refers to.
const (
	ensemble    = "ensemble"
	smoothing   = "smoothing"
	voteShares  = "vote-shares"
	dropFlagged = "drop-flagged"
	softLabels  = "soft-labels"
	posterior   = "posterior"
)

// Methods lists the task's methods, with the default first. It returns nil for an unknown task.
// [MultiLabel] and [Classify] also take every name in [enhance.Names]: see [Config].
func Methods(task Task) []Method {
	own := ownMethods(task)
	if own == nil {
		return nil
	}
	methods := append([]Method{
		{Name: ensemble, Summary: "a kernel machine and two networks trained on its soft labels", fit: learner.Ensemble, memory: learner.DistilMemory},
		{Name: "distil", Summary: "one network trained on a kernel machine's soft labels", fit: learner.Distil, memory: learner.DistilMemory},
	}, own...)
	if task.complete() {
		methods = append(methods,
			Method{Name: smoothing, Summary: "the network, with label smoothing of 0.1", Baseline: true, Relabels: true, fit: learner.Smoothed},
			Method{Name: voteShares, Summary: "the network on the shares of the votes", Baseline: true, Relabels: true, fit: learner.VoteShares},
			Method{Name: dropFlagged, Summary: "the network, without the rows that posterior flags as wrong", Relabels: true, fit: learner.DropFlagged},
			Method{Name: softLabels, Summary: "the network on posterior's soft labels", Relabels: true, fit: learner.SoftLabels})
	}
	for k, m := range methods {
		if m.memory == nil {
			methods[k].memory = learner.NetworkMemory
		}
	}
	return methods
}

// The most rows of the methods that compare all pairs of them. PL-LE does so in each step of its solver.
const kernelRows, neighbourRows = 20_000, 100_000

// ownMethods returns the task's published methods, and then its baselines.
func ownMethods(task Task) []Method {
	switch task {
	case MultiLabel:
		return []Method{
			{Name: "flem-s", Summary: "FLEM, with soft labels as alike as the features", fit: learner.FLEMS},
			{Name: "flem-t", Summary: "FLEM, with positive labels kept above negative ones", fit: learner.FLEMT},
			{Name: "flem-d", Summary: "FLEM, with soft labels near the classifier's prediction", fit: learner.FLEMD},
			{Name: "bce", Summary: "the network on the 0/1 labels", Baseline: true, fit: learner.Plain},
		}
	case Partial:
		return []Method{
			{Name: "pl-le", Summary: "PL-LE: graph enhancement, then kernel regression", MaxRows: kernelRows, holdsRows: true, fit: learner.PLLE, memory: learner.TargetMemory},
			{Name: "proden", Summary: "a linear model that reweighs the candidates as it trains", Baseline: true, fit: learner.PRODEN, memory: learner.TargetMemory},
			{Name: "pl-knn", Summary: "the 10 nearest rows vote for their candidates", Baseline: true, MaxRows: neighbourRows, holdsRows: true, fit: learner.PLKNN, memory: learner.TargetMemory},
		}
	case SinglePositive:
		return []Method{
			{Name: "smile", Summary: "SMILE: soft labels from a variational graph network", MaxRows: neighbourRows, fit: learner.SMILE},
			{Name: "assume-negative", Summary: "the network, with unobserved labels taken as false", Baseline: true, fit: learner.AssumeNegative},
			{Name: "weighted-negative", Summary: "the same, with those labels sharing one label's weight", Baseline: true, fit: learner.WeightedNegative},
		}
	case Classify:
		return []Method{{Name: "ce", Summary: "the network on the 0/1 labels", Baseline: true, fit: learner.Plain}}
	}
	return nil
}

// A chosenMethod is a learner with its settings.
type chosenMethod struct {
	Method
	// enhancer is nil unless the learner needs an enhancement method's result. params holds its settings.
	enhancer enhance.Method
}

func (m Method) runsPosterior() bool {
	return m.Name == posterior || m.Name == softLabels || m.Name == dropFlagged
}

// method returns the method that c names.
func (c Config) method() (chosenMethod, error) {
	methods := Methods(c.Task)
	if methods == nil {
		return chosenMethod{}, badOption("unknown task %q; the tasks are %v", c.Task, Tasks())
	}
	if c.Task.complete() {
		for _, name := range enhance.Names() {
			methods = append(methods, Method{Name: name, fit: learner.Enhanced, memory: learner.NetworkMemory})
		}
	}
	name := cmp.Or(c.Method, ensemble)
	var names []string
	for _, m := range methods {
		names = append(names, m.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		return chosenMethod{}, badOption("task %s has no method %q%s", c.Task, name, suggest.HintOrList(name, names))
	}

	chosen := chosenMethod{Method: methods[at]}
	var err error
	switch {
	case chosen.runsPosterior():
		chosen.enhancer, err = c.posterior()
	case slices.Contains(enhance.Names(), name):
		chosen.enhancer, err = enhance.New(name, c.Params)
	case len(c.Params) > 0:
		err = badOption("method %s has no settings", name)
	}
	return chosen, err
}
