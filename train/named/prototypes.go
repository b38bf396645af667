package named

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// These were chosen against the true labels of sets of intents, even and skewed, with 0, 1 and 5 labelled
// rows a class. Half as much again of any one moves the mean accuracy by less than 0.01.
const (
	// nameWeight is the number of labelled rows that a name is worth. It has none of a row's stray words.
	nameWeight = 2
	// unlabelledWeight is an unlabelled row's worth. Its label is a guess, and guesses err together.
	unlabelledWeight = 0.2
	// rounds is how often the unlabelled rows are assigned. With many more, prototypes drift from their names.
	rounds = 2
	// assignScale is the factor on the cosines when rows are assigned. It gives a row to one or two labels.
	assignScale = 25
	// predictScale is the factor at which the softmax is about as sure as it is right.
	predictScale = 10
)

// A problem is the rows of one fit, with the labels that it may see.
type problem struct {
	// rows and names have unit length. Names that do not count are zero.
	rows, names *matrix.Dense
	Labels
	without Parts
}

// hiding returns the problem in which the given rows have no labels.
func (p problem) hiding(rows []int) problem {
	p.Shares = p.Shares.Clone()
	blank(p.Shares, rows)
	return p
}

// prototypes gives a row the logits vectors·row + bias.
type prototypes struct {
	// vectors has a row for each label.
	vectors *matrix.Dense
	bias    []float32
	// members holds the weight of each row in each label's sum.
	members *matrix.Dense
}

func (p *prototypes) score(rows *matrix.Dense) *matrix.Dense {
	logits := new(matrix.Dense)
	kernel.MulNT(logits, rows, p.vectors)
	kernel.AddBias(logits, p.bias)
	return logits
}

// fit runs steps 3 to 5 of the package's method.
func (p problem) fit() *prototypes {
	members, unlabelled := p.labelledMembers()
	fitted := &prototypes{vectors: p.directions(members), bias: p.baseLogits(), members: members}
	// Tags do not compete for a row, so there is nothing to share out.
	if !p.Tags && !p.without.Unlabelled && len(unlabelled) > 0 {
		p.addUnlabelled(fitted, unlabelled)
	}
	kernel.Scale(fitted.vectors.Data, predictScale, fitted.vectors.Data)
	if p.Tags {
		p.centreLogits(fitted)
	}
	if !p.without.Training {
		p.train(fitted)
	}
	return fitted
}

// labelledMembers returns the weights that the labels give the rows, and the rows that have no labels.
func (p problem) labelledMembers() (members *matrix.Dense, unlabelled []int) {
	members = matrix.NewDense(p.Shares.Dims())
	for i := range members.Rows {
		if !labelled(p.Shares.Row(i)) {
			unlabelled = append(unlabelled, i)
		}
		for j, share := range p.Shares.Row(i) {
			if known(share) {
				members.Row(i)[j] = share
			}
		}
	}
	return members, unlabelled
}

// directions returns, for each label, the unit vector along its name plus its members.
func (p problem) directions(members *matrix.Dense) *matrix.Dense {
	sums := new(matrix.Dense)
	kernel.MulTN(sums, members, p.rows)
	kernel.Axpy(sums.Data, nameWeight, p.names.Data)
	normaliseRows(sums)
	return sums
}

// addUnlabelled alternates between assigning the unlabelled rows and moving the prototypes to them.
func (p problem) addUnlabelled(fitted *prototypes, unlabelled []int) {
	rows := p.rows.Take(unlabelled)
	t := newTransport(p, fitted.vectors)
	for round := range rounds + 1 {
		if round > 0 {
			fitted.vectors = p.directions(fitted.members)
		}
		plan, shift := t.assign(rows, fitted.vectors)
		for k, i := range unlabelled {
			kernel.Scale(fitted.members.Row(i), unlabelledWeight, plan.Row(k))
		}
		kernel.Scale(fitted.bias, float32(predictScale)/assignScale, shift)
	}
}

// centreLogits shifts each tag's bias so that the mean row gets the tag's base rate.
func (p problem) centreLogits(fitted *prototypes) {
	sum := columnSums(p.rows)
	for j := range fitted.bias {
		fitted.bias[j] -= kernel.Dot(sum, fitted.vectors.Row(j)) / float32(max(p.rows.Rows, 1))
	}
}
