package evidence

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// noise is a prior on a confusion matrix about a centre. It keeps apart how often a class is mistaken, which lone
// labels hardly show, and for which label, which they show well:
//
//	logit P(mistake | class)       = the centre's + level + a term for the class
//	log P(answer | mistake, class) = the centre's + a term for the answer + a term for the pair
//
// All terms are normal about 0.
type noise struct {
	centre confusion
	// The deviations of the level and of the pairs' terms. With a pairDoubt of 0 there are none of those.
	levelDoubt, pairDoubt float32
	// reluctance is how many times the prior's loss is added again, for a level above the centre's.
	reluctance float32
}

// size returns the number of parameters.
func (n noise) size() int {
	if n.pairDoubt == 0 {
		return 1 + 2*n.centre.Rows
	}
	return 1 + 2*n.centre.Rows + len(n.centre.Data)
}

// split names the parts of the parameters, or of their gradient, after the level.
func (n noise) split(params []float32) (classes, answers []float32, pairs *matrix.Dense) {
	labels := n.centre.Rows
	return params[1 : 1+labels], params[1+labels : 1+2*labels], view(params[1+2*labels:], labels)
}

// matrix returns the confusion matrix that has those parameters.
func (n noise) matrix(params []float32) confusion {
	const farthest = 14 // in log-odds; keeps a wild step of the search finite, and 1 - chance within float32
	classes, answers, pairs := n.split(params)
	c := confusion{matrix.NewDense(n.centre.Dims())}
	kernel.Scale(c.Data[:len(pairs.Data)], n.pairDoubt, pairs.Data)
	for answer, term := range answers {
		kernel.Affine(c.Row(answer), 1, c.Row(answer), answerDoubt*term)
	}
	kernel.Clamp(c.Data, c.Data, -farthest, farthest)
	kernel.Exp(c.Data, c.Data)
	kernel.Multiply(c.Data, c.Data, n.centre.Data)
	for class := range classes {
		c.Row(class)[class] = 0
	}
	c.normalise()
	for class, term := range classes {
		right := n.centre.Row(class)[class]
		logOdds := log(right) - log(1-right) - n.levelDoubt*params[0] - classDoubt*term
		c.Row(class)[class] = exp(min(max(logOdds, -farthest), farthest)) // beside mistakes that sum to 1
	}
	c.normalise()
	return c
}

// backward sets grad to the gradient of the negative log-posterior, given the matrix c of those parameters and the
// expected counts of each answer under each class. It overwrites counts, and returns the prior's loss.
func (n noise) backward(grad, params []float32, c, counts confusion) float64 {
	clear(grad)
	classes, answers, pairs := n.split(grad)
	perChance := make([]float32, len(classes)) // each class's mistakes, over its chance of one
	for class := range classes {
		right, chance := counts.Row(class)[class], c.Row(class)[class]
		var mistakes, mistaken float32
		for answer := range answers {
			if answer != class {
				mistakes += counts.Row(answer)[class]
				mistaken += c.Row(answer)[class]
			}
		}
		byLogOdds := right*mistaken - mistakes*chance
		grad[0] += n.levelDoubt * byLogOdds
		classes[class] = classDoubt * byLogOdds
		perChance[class] = mistakes / mistaken
	}
	for answer := range answers {
		byLogit := counts.Row(answer)
		for class, chance := range c.Row(answer) {
			byLogit[class] = perChance[class]*chance - byLogit[class]
		}
		byLogit[answer] = 0
		answers[answer] = answerDoubt * kernel.Sum(byLogit)
	}
	kernel.Scale(pairs.Data, n.pairDoubt, counts.Data[:len(pairs.Data)])
	above := max(params[0], 0)
	grad[0] += n.reluctance * above
	return float64(n.reluctance*above*above)/2 + addStandardPrior(params, grad)
}

// curvatures returns about the second derivative of the loss on so many rows by each parameter, with the prior's 1.
// The Fisher information of a mistake's log-odds is about the number of such mistakes that show.
func (n noise) curvatures(rates []float32, rows int) []float32 {
	const shown = 0.1 // most hide among the rows that the features cannot place
	curvatures := make([]float32, n.size())
	classes, answers, pairs := n.split(curvatures)
	for answer := range answers {
		for class, chance := range n.centre.Row(answer) {
			if class == answer {
				continue
			}
			mistakes := shown * float32(rows) * rates[class] * chance
			curvatures[0] += n.levelDoubt * n.levelDoubt * mistakes
			classes[class] += classDoubt * classDoubt * mistakes
			answers[answer] += answerDoubt * answerDoubt * mistakes
			if pairs.Rows > 0 {
				pairs.Row(answer)[class] = n.pairDoubt * n.pairDoubt * mistakes
			}
		}
	}
	kernel.Affine(curvatures, 1, curvatures, 1)
	return curvatures
}
