package evidence

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// This file repeats [server.Predict] as a graph. Each function is named after the one that it repeats.

type value = onnxgraph.Value

// graph adds the arithmetic on rows that this file needs.
type graph struct{ *onnxgraph.Graph }

func (g graph) add(a, b value) value           { return g.Op("Add", a, b) }
func (g graph) sub(a, b value) value           { return g.Op("Sub", a, b) }
func (g graph) mul(a, b value) value           { return g.Op("Mul", a, b) }
func (g graph) div(a, b value) value           { return g.Op("Div", a, b) }
func (g graph) plus(a value, b float32) value  { return g.add(a, g.Scalar(b)) }
func (g graph) times(a value, b float32) value { return g.mul(a, g.Scalar(b)) }
func (g graph) sum(a value) value              { return g.Op("ReduceSum", a, g.Ints(1)) }
func (g graph) largest(a value) value {
	return g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}}, a)
}
func (g graph) logs(a value) value { return g.Op("Log", g.Op("Max", a, g.Scalar(tiny))) }
func (g graph) ones(flags value) value {
	return g.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Float}, flags)
}

func (g graph) matMul(a value, b *matrix.Dense) value {
	return g.Op("MatMul", a, g.Floats(b.Data, b.Rows, b.Cols))
}

// AddTo implements [observation.Server].
func (s *server) AddTo(to *onnxgraph.Graph, features, labels, _ value) value {
	g := graph{to}
	known := g.Op("Where", g.Op("IsNaN", labels), g.Scalar(0), labels)
	counts := g.times(g.Op("Clip", known, g.Scalar(0), g.Scalar(mostCount)), s.perTick)
	var scores []value
	for _, scorer := range s.scorers {
		scores = append(scores, scorer.AddTo(to, features))
	}
	weighted, coupled := s.calibration.addTerms(g, scores, g.times(counts, 0))
	prediction := s.calibration.addApply(g, weighted, coupled)

	logits := g.add(g.matMul(counts, s.logUsual), g.logs(prediction))
	soft, concentration := s.shares.addUpdate(g, prediction, g.Op("Softmax", logits), counts), s.shares.concentration()
	if s.tags {
		return soft
	}
	ballots := g.sum(counts)
	alone := g.ones(g.Op("Less", ballots, g.Scalar(several)))
	verdict := g.add(logits, g.mul(g.mul(counts, alone), g.Floats(s.logBoosts)))
	most := g.div(g.Scalar(concentration), g.plus(g.Op("Relu", g.plus(ballots, -1)), concentration))
	return addPutFirst(g, soft, verdict, g.mul(most, g.ones(g.Op("Greater", ballots, g.Scalar(0)))))
}

// addTerms takes a matrix of zeros, which gives the shape where there are no scores.
func (c *calibration) addTerms(g graph, scores []value, zeros value) (weighted []value, coupled value) {
	rates := g.Floats(c.rates)
	for k, s := range scores {
		ratios := g.Op("Clip", g.div(s, rates), g.Scalar(lowestRatio), g.Scalar(math.MaxFloat32))
		root := g.Op("Sqrt", g.plus(g.mul(ratios, ratios), 4*c.floors[k]*c.floors[k]))
		weighted = append(weighted, g.sub(s, rates), g.Op("Log", g.times(g.add(ratios, root), 0.5)))
	}
	if len(scores) == 0 {
		return nil, zeros
	}
	return weighted, g.times(weighted[0], 1/c.spread)
}

func (s softmax) addApply(g graph, weighted []value, coupled value) value {
	logits := g.times(coupled, 0)
	if s.couplingDoubt > 0 {
		logits = g.matMul(coupled, s.coupling())
	}
	for k, term := range weighted {
		logits = g.add(logits, g.times(term, s.weight(k)))
	}
	return g.Op("Softmax", g.add(logits, g.Floats(s.bias())))
}

// addUpdate repeats [shares.prepare] too.
func (s *shares) addUpdate(g graph, prediction, chances, counts value) value {
	if s.usual.Dense == nil {
		counts = chances
	} else {
		var byClass matrix.Dense
		kernel.Transpose(&byClass, s.usual.Dense)
		usual := g.Floats(byClass.Data, byClass.Rows, byClass.Cols)
		prediction, chances = g.Op("MatMul", prediction, usual), g.Op("MatMul", chances, usual)
	}
	ballots := g.sum(counts)
	surprise := g.div(g.sub(counts, g.mul(ballots, prediction)), g.plus(ballots, halfBallots))
	centre := s.centre.addApply(g, []value{g.logs(chances), g.logs(prediction)}, surprise)
	return g.div(g.add(g.times(centre, s.concentration()), counts), g.plus(ballots, s.concentration()))
}

func addPutFirst(g graph, soft, verdict, most value) value {
	first := g.Op("Hardmax", verdict)
	behind := g.sub(g.largest(soft), g.sum(g.mul(soft, first)))
	move := g.Op("Min", g.div(g.add(behind, g.Op("Min", behind, g.Scalar(leastLead))), g.plus(behind, 1)), most)
	return g.add(g.mul(soft, g.sub(g.Scalar(1), move)), g.mul(first, move))
}
