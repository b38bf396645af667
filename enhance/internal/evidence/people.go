package evidence

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// people is the source for annotators who each have a confusion matrix (Dawid and Skene, 1979).
//
// A person's matrix has a Dirichlet prior (Kim and Ghahramani, 2012). Its mean is that person's mix of three ways
// to answer: exactly, as the panel does, or with no regard to the row, as in MACE (Hovy et al., 2013).
//
//	prior(answer | class)     = exact × [answer = class] + panel × M(answer | class) + random × rate(answer)
//	confusion(answer | class) = (counts on other rows + strength × prior) / (their total + strength)
//
// So a person with few ballots is judged by three numbers, and one with many by their own matrix.
// Ballots on one row err together, as draws from a Pólya urn do: see [echo].
type people struct {
	tally *tally
	// rules has the annotators who are not this source's. It may be nil.
	rules *rules

	panel confusion
	// anchor is the panel's prior mean. It has no matrix if the panel is not learnt.
	anchor confusion
	// mixes holds each annotator's mix, meanMix their prior mean, and firstMix the prior mean of that.
	mixes             []mix
	meanMix, firstMix mix
	rates             *matrix.Dense // annotator x answer
	overallRates      []float32
	strength          float32

	// A cell is an annotator and an answer that they gave. cellOf finds it, by annotator and then answer.
	cells  []cell
	cellOf []int32
	// ticks holds those of all rows, and tickStarts where each row's start.
	ticks      []tick
	tickStarts []int
	// counts and priors have a row for each cell, and totals for each annotator, with a column for each class.
	counts, priors, totals *matrix.Dense
	// counted is the mean confusion matrix with which the counts were taken.
	counted confusion
}

type cell struct{ annotator, answer int }

// A mix holds the shares of a person's ballots that are given in each way.
type mix [3]float32

// The ways to answer, as places in a mix.
const (
	exactly = iota
	likeThePanel
	atRandom
)

// newPeople returns the source for annotators whose ballots check each other.
func newPeople(t *tally, rules *rules) *people {
	anchor := skilled(panelSkill, t.rates())
	p := peopleWith(t, rules, confusion{anchor.Clone()}, mix{exactShare, panelShare, randomShare})
	p.anchor = anchor
	return p
}

// newLonePeople returns the source for annotators whom only the prediction checks. Their panel is that of lone labels.
func newLonePeople(t *tally, panel confusion) *people {
	const rest = (1 - lonePanelShare) / 2
	return peopleWith(t, nil, panel, mix{rest, lonePanelShare, rest})
}

func peopleWith(t *tally, rules *rules, panel confusion, first mix) *people {
	p := &people{tally: t, rules: rules, panel: panel, meanMix: first, firstMix: first, rates: t.ratesByAnnotator(), overallRates: t.rates()}
	p.mixes = slices.Repeat([]mix{first}, t.annotators())
	given := t.countsByAnnotator()
	p.cellOf = make([]int32, len(given.Data))
	for k, count := range given.Data {
		if annotator := k / t.labels; count > 0 && !rules.has(int32(annotator)) {
			p.cellOf[k] = int32(len(p.cells))
			p.cells = append(p.cells, cell{annotator, k % t.labels})
		}
	}
	p.counts, p.priors = matrix.NewDense(len(p.cells), t.labels), matrix.NewDense(len(p.cells), t.labels)
	p.totals = matrix.NewDense(t.annotators(), t.labels)
	p.listTicks()
	return p
}

func (p *people) learn(chances *matrix.Dense, thorough bool) {
	p.count(chances)
	const steps = 2 // of the inner expectation-maximisation, which costs little beside the counting
	for range steps {
		p.learnMixes()
	}
	for c := range p.cells {
		p.setPrior(c)
	}
	if thorough {
		p.chooseStrength(chances)
	}
}

// count sets each annotator's expected counts of each answer under each class.
func (p *people) count(chances *matrix.Dense) {
	mean := p.meanMix
	p.counted = skilled(mean[exactly]/(mean[exactly]+mean[atRandom]), p.overallRates)
	kernel.Axpby(p.counted.Data, 1-mean[likeThePanel], p.counted.Data, mean[likeThePanel], p.panel.Data)
	clear(p.counts.Data)
	for i := range chances.Rows {
		row := chances.Row(i)
		for _, t := range p.ticksOn(i) {
			counts, usual := rowOf(p.counts, t.cell, len(row)), rowOf(p.counted.Dense, t.answer, len(row))
			for class, chance := range row {
				counts[class] += t.countsFor(chance, usual[class])
			}
		}
	}
	clear(p.totals.Data)
	for c, cell := range p.cells {
		addScaled(p.totals.Row(cell.annotator), 1, p.counts.Row(c))
	}
}

// setPrior sets a cell's prior mean from its annotator's mix, and returns it.
func (p *people) setPrior(c int) []float32 {
	annotator, answer := p.cells[c].annotator, p.cells[c].answer
	prior, mix := p.priors.Row(c), p.mixes[annotator]
	random := mix[atRandom] * p.rates.Row(annotator)[answer]
	for class, chance := range p.panel.Row(answer) {
		prior[class] = mix[likeThePanel]*chance + random
	}
	prior[answer] += mix[exactly]
	return prior
}

// learnMixes shares the counts out among the three ways to answer, and fits the mixes and the panel to their parts.
func (p *people) learnMixes() {
	parts := make([]mix, len(p.mixes))
	panelCounts := confusion{matrix.NewDense(p.panel.Dims())}
	for c, cell := range p.cells {
		prior, counts := p.setPrior(c), p.counts.Row(c)
		mix, part := p.mixes[cell.annotator], &parts[cell.annotator]
		random := mix[atRandom] * p.rates.Row(cell.annotator)[cell.answer]
		panel, byPanel := p.panel.Row(cell.answer), panelCounts.Row(cell.answer)
		for class, count := range counts {
			perChance := count / prior[class]
			followed := perChance * mix[likeThePanel] * panel[class]
			byPanel[class] += followed
			part[likeThePanel] += followed
			part[atRandom] += perChance * random
		}
		part[exactly] += counts[cell.answer] * mix[exactly] / prior[cell.answer]
	}
	var sum mix
	addScaled(sum[:], panelPeople, p.firstMix[:])
	for a, part := range parts {
		if part == (mix{}) {
			continue
		}
		addScaled(part[:], personBallots, p.meanMix[:])
		normalise(part[:])
		p.mixes[a] = part
		addScaled(sum[:], 1, part[:])
	}
	normalise(sum[:])
	p.meanMix = sum
	if p.anchor.Dense == nil {
		return
	}
	labels := float32(p.panel.Rows)
	kernel.Axpy(panelCounts.Data, min(labels, mostChoices)+panelAnchor*kernel.Sum(panelCounts.Data)/labels, p.anchor.Data)
	panelCounts.normalise()
	p.panel = panelCounts
}

// leftOut sets dst to the chance of a tick's answer under each class, by its annotator's ballots on the other rows.
func (p *people) leftOut(dst []float32, t tick, chances []float32) {
	labels := len(dst)
	counts, priors := rowOf(p.counts, t.cell, labels), rowOf(p.priors, t.cell, labels)
	totals, usual := rowOf(p.totals, t.annotator, labels), rowOf(p.counted.Dense, t.answer, labels)
	for class, chance := range chances[:labels] {
		own := t.countsFor(chance, usual[class])
		if own > counts[class] { // by rounding
			own = counts[class]
		}
		dst[class] = (counts[class] - own + p.strength*priors[class]) / (totals[class] - own + p.strength)
	}
}

// chooseStrength picks the strength of the prior under which left-out ballots are likeliest.
func (p *people) chooseStrength(chances *matrix.Dense) {
	const mostCells = 40_000 // tell the strengths apart well enough
	// These have a value for each tick and class: what it counts for, and the parts of [people.leftOut].
	var weights, counts, totals, priors []float32
	for _, i := range p.tally.spreadRows(mostCells / chances.Cols) {
		for _, t := range p.ticksOn(i) {
			usual, count, total := p.counted.Row(int(t.answer)), p.counts.Row(int(t.cell)), p.totals.Row(int(t.annotator))
			for class, chance := range chances.Row(i) {
				own := min(t.countsFor(chance, usual[class]), count[class])
				weights, counts, totals = append(weights, own), append(counts, count[class]-own), append(totals, total[class]-own)
			}
			priors = append(priors, p.priors.Row(int(t.cell))...)
		}
	}
	answers, sizes := make([]float32, len(weights)), make([]float32, len(weights))
	best := math.Inf(-1)
	for _, strength := range priorStrengths {
		kernel.Axpby(answers, 1, counts, strength, priors)
		kernel.Affine(sizes, 1, totals, strength)
		kernel.Divide(answers, answers, sizes)
		kernel.Log(answers, answers)
		if fit := float64(kernel.Dot(weights, answers)); fit > best {
			best, p.strength = fit, strength
		}
	}
}

func (p *people) weigh(l *likelihood, chances []float32, ballots []ballot) {
	l.ticks = p.appendTicks(l.ticks[:0], ballots, l.counts)
	for _, t := range l.ticks {
		p.leftOut(l.factors, t, chances)
		for class := range l.factors {
			l.factors[class] += t.echo
		}
		l.multiply(l.factors, t.weight)
	}
}
