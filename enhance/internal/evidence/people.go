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
	strength          float32

	// A cell is an annotator and an answer that they gave. cellOf finds it, by annotator and then answer.
	cells  []cell
	cellOf []int32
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
	p := &people{tally: t, rules: rules, panel: panel, meanMix: first, firstMix: first, rates: t.ratesByAnnotator()}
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
	return p
}

// A tick is one label of a ballot, as this source sees it.
type tick struct {
	cell, annotator, answer int
	weight                  float32
	// echo is the chance that the answer repeats another on its row, relative to 1 for the person's own view.
	echo float32
}

// echo returns [tick.echo] for one of count equal answers on a row. In a Pólya urn, an answer's chance
// grows by 1 / concentration with each earlier one like it, and on the mean half of the others are earlier.
func echo(count, weight float32) float32 {
	return min(count-min(weight, 1), mostEchoes) / (2 * rowConcentration)
}

// eachTick visits the ticks of a row's ballots. rowCounts is all 0, and is left so.
func (p *people) eachTick(ballots []ballot, rowCounts []float32, visit func(tick)) {
	for k, b := range ballots {
		if !p.rules.has(b.annotator) {
			addCounts(rowCounts, ballots[k:k+1], nil)
		}
	}
	for _, b := range ballots {
		if p.rules.has(b.annotator) {
			continue
		}
		annotator, weight := int(b.annotator), b.perTick()
		for _, label := range b.labels {
			answer := int(label)
			visit(tick{int(p.cellOf[annotator*len(rowCounts)+answer]), annotator, answer, weight, echo(rowCounts[answer], weight)})
		}
	}
	clear(rowCounts)
}

// countsFor returns what a tick adds to its annotator's counts under a class that has that chance.
// An echo says nothing about the person, so it counts by the chance that it is none.
func (t tick) countsFor(chance, usual float32) float32 {
	return t.weight * chance * usual / (usual + t.echo)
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
	p.counted = skilled(mean[exactly]/(mean[exactly]+mean[atRandom]), p.tally.rates())
	kernel.Axpby(p.counted.Data, 1-mean[likeThePanel], p.counted.Data, mean[likeThePanel], p.panel.Data)
	clear(p.counts.Data)
	rowCounts := make([]float32, chances.Cols)
	for i := range chances.Rows {
		row := chances.Row(i)
		p.eachTick(p.tally.on(i), rowCounts, func(t tick) {
			counts, usual := p.counts.Row(t.cell), p.counted.Row(t.answer)
			for class, chance := range row {
				counts[class] += t.countsFor(chance, usual[class])
			}
		})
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
func (p *people) leftOut(dst []float32, t tick, chances []float32, strength float32) {
	counts, priors, totals, usual := p.counts.Row(t.cell), p.priors.Row(t.cell), p.totals.Row(t.annotator), p.counted.Row(t.answer)
	for class, chance := range chances {
		own := t.countsFor(chance, usual[class])
		count, total := counts[class]-own, totals[class]-own
		if count < 0 { // by rounding
			count, total = 0, total-count
		}
		dst[class] = (count + strength*priors[class]) / (total + strength)
	}
}

// chooseStrength picks the strength of the prior under which left-out ballots are likeliest.
func (p *people) chooseStrength(chances *matrix.Dense) {
	const mostCells = 40_000 // tell the strengths apart well enough
	rows := p.tally.spreadRows(mostCells / chances.Cols)
	rowCounts := make([]float32, chances.Cols)
	best := math.Inf(-1)
	var weights, answers []float32
	for _, strength := range priorStrengths {
		weights, answers = weights[:0], answers[:0]
		for _, i := range rows {
			p.eachTick(p.tally.on(i), rowCounts, func(t tick) {
				for class, chance := range chances.Row(i) {
					weights = append(weights, t.countsFor(chance, p.counted.Row(t.answer)[class]))
				}
				answers = append(answers, rowCounts...) // room for one more row
				p.leftOut(answers[len(answers)-chances.Cols:], t, chances.Row(i), strength)
			})
		}
		kernel.Log(answers, answers)
		if fit := float64(kernel.Dot(weights, answers)); fit > best {
			best, p.strength = fit, strength
		}
	}
}

func (p *people) weigh(l *likelihood, chances []float32, ballots []ballot) {
	p.eachTick(ballots, l.counts, func(t tick) {
		p.leftOut(l.factors, t, chances, p.strength)
		for class := range l.factors {
			l.factors[class] += t.echo
		}
		l.multiply(l.factors, t.weight)
	})
}
