package evidence

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// rules is the source for annotators who only ever name one class. Which answer they give then says nothing, and
// whether they answer says all. So each has a chance to fire under each class, and to abstain is an answer too.
// Someone who gives one label to whatever rows they get fires alike under all classes, and so counts for nothing.
type rules struct {
	tally *tally
	// named holds the class that each annotator names, or -1 for one who is no rule.
	named []int
	// fired holds for each annotator the expected number of rows of each class that they answered, and priors
	// what their prior adds to that. sizes holds the expected number of all rows of each class.
	fired, priors *matrix.Dense
	sizes         []float32
	// silence is the likelihood of a row on which no rule fires.
	silence []float32
	// truncated says that the table lacks the rows on which no rule fires, as a file of votes alone does.
	// unseen then holds the share of each class that is missing.
	truncated bool
	unseen    []float32
}

// findRules returns the annotators whose one answer is no accident, or nil if there are none.
func findRules(t *tally) *rules {
	counts := t.countsByAnnotator()
	all := make([]float32, t.labels)
	kernel.AddColumnSums(all, counts)
	r, found := &rules{tally: t, named: make([]int, counts.Rows)}, false
	for a := range r.named {
		r.named[a] = -1
		label, ballots := argmax(counts.Row(a)), kernel.Sum(counts.Row(a))
		if a == int(t.anonymous()) || counts.Row(a)[label] < ballots {
			continue
		}
		// The label's rate among everyone else, by Laplace's rule.
		rate := (all[label] - ballots + 1) / (kernel.Sum(all) - ballots + float32(t.labels))
		if math.Pow(float64(rate), float64(ballots))*float64(counts.Rows) < ruleSurprise {
			r.named[a], found = label, true
		}
	}
	if !found {
		return nil
	}
	r.fired, r.priors = matrix.NewDense(counts.Dims()), matrix.NewDense(counts.Dims())
	r.unseen = make([]float32, t.labels)
	r.truncated = true
	for i := range t.rows() {
		r.truncated = r.truncated && slices.ContainsFunc(t.on(i), func(b ballot) bool { return r.has(b.annotator) })
	}
	return r
}

// has reports whether an annotator is a rule. r may be nil.
func (r *rules) has(annotator int32) bool { return r != nil && r.named[annotator] >= 0 }

func (r *rules) learn(chances *matrix.Dense, _ bool) {
	clear(r.fired.Data)
	r.sizes = make([]float32, chances.Cols)
	kernel.AddColumnSums(r.sizes, chances)
	kernel.Affine(r.sizes, 1, r.sizes, 1) // so that no class is empty
	for class, share := range r.unseen {
		r.sizes[class] /= 1 - share
	}
	for i := range chances.Rows {
		for _, b := range r.tally.on(i) {
			if r.has(b.annotator) {
				addScaled(r.fired.Row(int(b.annotator)), 1, chances.Row(i))
			}
		}
	}
	silence := newLikelihood(chances.Cols)
	silence.reset()
	for a, label := range r.named {
		if label < 0 {
			continue
		}
		// A rule that fires on every row cannot be right for a reason, so its prior fades with its coverage.
		coverage := kernel.Sum(r.fired.Row(a)) / float32(chances.Rows)
		strength := ruleBallots * max(1-coverage, 0)
		prior := r.priors.Row(a)
		kernel.Scale(prior, strength*(1-ruleSkill)/kernel.Sum(r.sizes), r.sizes)
		prior[label] += strength * ruleSkill
		r.setFiring(silence.factors, a, nil)
		kernel.Affine(silence.factors, -1, silence.factors, 1)
		silence.multiply(silence.factors, 1)
	}
	if r.truncated {
		const mostUnseen = 0.8 // nobody would use rules that leave out more
		for class, value := range silence.values {
			r.unseen[class] = min(float32(value*math.Exp(silence.logScale)), mostUnseen)
			silence.values[class] /= float64(1 - r.unseen[class])
		}
	}
	silence.rescale()
	r.silence = make([]float32, chances.Cols)
	for class, value := range silence.values {
		r.silence[class] = float32(max(math.Pow(value, float64(r.silenceWeight())), tiny*tiny))
	}
}

// setFiring sets dst to a rule's chance to fire under each class. A row with the chances own is left out, unless those are nil.
func (r *rules) setFiring(dst []float32, rule int, own []float32) {
	fired, prior := r.fired.Row(rule), r.priors.Row(rule)
	ballots := kernel.Sum(fired)
	for class := range dst {
		dst[class] = fired[class] + prior[class] + tiny
		if own != nil {
			dst[class] = max(dst[class]-own[class], prior[class]+tiny)
		}
	}
	normalise(dst) // the chance of each class where the rule fires
	// Bayes' rule turns that round. A rule that fires on nearly all rows of a class says little more by the last of them.
	const highest = 0.95
	for class, size := range r.sizes {
		dst[class] = min(dst[class]*ballots/size, highest)
	}
}

// silenceWeight returns how much an abstention counts.
func (r *rules) silenceWeight() float32 {
	if r.truncated {
		return truncatedSilence
	}
	return 1
}

// skill returns how far a rule's precision lies above its class's rate: 0 for chance, and 1 if it is always right.
func (r *rules) skill(rule int) float32 {
	fired, label := r.fired.Row(rule), r.named[rule]
	precision, rate := fired[label]/kernel.Sum(fired), r.sizes[label]/kernel.Sum(r.sizes)
	return max((precision-rate)/(1-rate), 0)
}

func (r *rules) weigh(l *likelihood, chances []float32, ballots []ballot) {
	l.multiply(r.silence, 1)
	for _, b := range ballots {
		if !r.has(b.annotator) {
			continue
		}
		r.setFiring(l.factors, int(b.annotator), chances)
		l.multiply(l.factors, 1)
		// The silence counted this rule as abstaining.
		r.setFiring(l.factors, int(b.annotator), nil)
		for class, firing := range l.factors {
			l.factors[class] = 1 / (1 - firing)
		}
		l.multiply(l.factors, r.silenceWeight())
	}
}
