package crowd

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// This file repeats link.sound, mixture.infer and rule.apply as a graph, under the same names.

type value = onnxgraph.Value

// graph adds the arithmetic on rows that this file needs.
type graph struct{ *onnxgraph.Graph }

func (g graph) add(a, b value) value           { return g.Op("Add", a, b) }
func (g graph) sub(a, b value) value           { return g.Op("Sub", a, b) }
func (g graph) mul(a, b value) value           { return g.Op("Mul", a, b) }
func (g graph) div(a, b value) value           { return g.Op("Div", a, b) }
func (g graph) plus(a value, b float32) value  { return g.add(a, g.Scalar(b)) }
func (g graph) times(a value, b float32) value { return g.mul(a, g.Scalar(b)) }
func (g graph) atLeast(a value, b float32) value {
	return g.Op("Max", a, g.Scalar(b))
}
func (g graph) sum(a value) value       { return g.Op("ReduceSum", a, g.Ints(1)) }
func (g graph) logs(a value) value      { return g.Op("Log", g.atLeast(a, tiny)) }
func (g graph) normalise(a value) value { return g.div(a, g.atLeast(g.sum(a), tiny)) }
func (g graph) raise(a value, power float32) value {
	return g.Op("Softmax", g.times(g.logs(a), power))
}

// blend returns a, moved a share of the way to b.
func (g graph) blend(a, b, share value) value {
	return g.add(g.mul(a, g.sub(g.Scalar(1), share)), g.mul(b, share))
}

func (g graph) matMul(a value, b *matrix.Dense) value {
	return g.Op("MatMul", a, g.Floats(b.Data, b.Rows, b.Cols))
}

func (g graph) matMulNT(a value, b *matrix.Dense) value {
	var transposed matrix.Dense
	kernel.Transpose(&transposed, b)
	return g.matMul(a, &transposed)
}

// AddTo implements observation.Server.
func (s *server) AddTo(to *onnxgraph.Graph, features, labels, codes value) value {
	g := graph{to}
	predicted := s.link.addSound(g, s.predictor.AddTo(to, features, codes))
	if !s.rule.consensus {
		predicted = s.link.noise().addApply(g, predicted, len(s.link.rates))
	}
	known := g.Op("Where", g.Op("IsNaN", labels), g.Scalar(0), labels)
	counts := g.times(g.Op("Clip", known, g.Scalar(0), g.Scalar(mostCount)), s.perTick)
	return s.rule.addApply(g, predicted, counts)
}

func (l *link) addSound(g graph, scores value) value {
	p, rates := l.split(l.params), g.Floats(l.rates)
	linear := g.times(g.sub(scores, rates), 1/l.spread)
	ratios := g.Op("Clip", g.div(scores, rates), g.Scalar(lowestRatio), g.Scalar(math.MaxFloat32))
	root := g.Op("Sqrt", g.plus(g.mul(ratios, ratios), 4*softFloor*softFloor))
	logarithmic := g.Op("Log", g.times(g.add(ratios, root), 0.5))
	logits := g.add(g.times(linear, exp(p.logSlopes[0])), g.times(logarithmic, exp(p.logSlopes[1])))
	if p.coupling.Rows > 0 {
		logits = g.add(logits, g.matMul(linear, p.coupling))
	}
	return g.Op("Softmax", g.add(logits, g.Floats(l.bias(p))))
}

// addCentres adds the posterior mean of each row's centre.
func (m *mixture) addCentres(g graph, predicted, counts, ballots value) value {
	var in inference
	p := m.split(m.params)
	m.setTilts(&in, p)
	base := g.Op("Softmax", g.add(g.times(g.logs(predicted), 1+p.slope[0]), g.Floats(p.shift)))
	totals := g.matMulNT(base, &in.lifts)
	fits := g.sub(g.matMulNT(counts, &in.tilts), g.mul(ballots, g.Op("Log", totals)))
	discount := g.div(g.Scalar(in.concentration+1), g.plus(g.atLeast(ballots, 1), in.concentration))
	weights := g.Op("Softmax", g.mul(fits, discount))
	return g.mul(base, g.matMul(g.div(weights, totals), &in.lifts))
}

func (r rule) addApply(g graph, predicted, counts value) value {
	ballots := g.sum(counts)
	centres := g.raise(r.mixture.addCentres(g, predicted, counts, ballots), r.power)
	labelled, unlabelled := g.normalise(g.add(g.times(centres, r.priorBallots), counts)), predicted
	if r.consensus {
		labelled = r.addWithConsensus(g, centres, predicted, counts)
		unlabelled = r.addWithUnseenClass(g, predicted, predicted)
	}
	return g.Op("Where", g.Op("Less", ballots, g.Scalar(tiny)), unlabelled, labelled)
}

func (r rule) addWithUnseenClass(g graph, predicted, chances value) value {
	return g.blend(g.raise(predicted, r.power), chances, g.Scalar(1/(1+r.priorBallots)))
}

func (r rule) addWithConsensus(g graph, centres, predicted, counts value) value {
	given := g.normalise(counts)
	largest := g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}}, centres)
	behind := g.atLeast(g.sub(largest, g.sum(g.mul(centres, given))), 0)
	own := g.atLeast(g.div(g.plus(behind, leastLead), g.plus(behind, 1)), 1/(1+r.priorBallots))
	ifRight := g.blend(centres, given, own)

	others := g.Op("Where", g.Op("Greater", counts, g.Scalar(0)), g.Scalar(0), r.noise.addMend(g, counts, predicted, r.mixture.labels))
	wrong := g.sum(others)
	return g.normalise(g.blend(ifRight, r.addWithUnseenClass(g, predicted, g.normalise(others)), wrong))
}

func (n noise) addApply(g graph, sound value, labels int) value {
	if n.swaps != nil {
		sound = g.matMul(sound, n.swaps)
	}
	return g.plus(g.times(sound, 1-n.stray), n.stray/float32(labels))
}

// addMend is noise.mend by Bayes' rule: each class's chance, times the ballots' likelihood under it.
func (n noise) addMend(g graph, counts, sound value, labels int) value {
	ratios := g.div(counts, g.atLeast(n.addApply(g, sound, labels), tiny))
	unstrayed := ratios
	if n.swaps != nil {
		unstrayed = g.matMulNT(ratios, n.swaps)
	}
	likelihoods := g.add(g.times(unstrayed, 1-n.stray), g.times(g.sum(ratios), n.stray/float32(labels)))
	return g.normalise(g.mul(sound, likelihoods))
}
