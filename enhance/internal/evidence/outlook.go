package evidence

import (
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// An outlook is what some rows' predicted answers suggest about how far people agree.
type outlook struct {
	// choices is the effective number of labels: the inverse of the chance that two answers to different rows agree.
	choices float32
	// unexplained is the share of the answers' variance that the predictions leave, 1 - R².
	unexplained float32
}

func newOutlook(answers *matrix.Dense) outlook {
	const leastUnexplained = 0.01 // keeps one label from counting for more than about a thousand ballots
	rates := ridge.ColumnMeans(answers)
	byChance := kernel.Dot(rates, rates)
	byPrediction := kernel.Dot(answers.Data, answers.Data) / float32(answers.Rows)
	return outlook{
		choices:     min(1/byChance, mostChoices),
		unexplained: min(max((1-byPrediction)/max(1-byChance, tiny), leastUnexplained), 1),
	}
}

// typicalAgreement returns the chance that a label is given on the rows where it is likeliest, as a mean over the labels by their rates.
func typicalAgreement(answers *matrix.Dense) (agreement float32) {
	const typicalShare = 0.1 // of a label's rows
	var byLabel matrix.Dense
	kernel.Transpose(&byLabel, answers)
	for label, rate := range ridge.ColumnMeans(answers) {
		chances := byLabel.Row(label)
		slices.Sort(chances)
		typical := chances[len(chances)-1-int(typicalShare*rate*float32(len(chances))):]
		agreement += rate * kernel.Sum(typical) / float32(len(typical))
	}
	return agreement
}

// guessPeople guesses the confusion matrix of people from the predictions of their answers.
// Features can only predict people who agree, so strong features suggest few mistakes.
// Beside a consensus, it is the account with many mistakes, which the surest rows must then not rule out beforehand.
func guessPeople(answers *matrix.Dense, rates []float32, consensus bool) confusion {
	if answers.Rows == 0 {
		answers = view(rates, len(rates))
	}
	o := newOutlook(answers)
	priorBallots := choicesPerLabel * o.choices * o.unexplained * o.unexplained
	// One vote then moves a soft label 1 / (1 + priorBallots) of the way. It passes the matrix twice for
	// that: back from the voter to the class, and on to the next person.
	skill := 1 / sqrt(1+priorBallots)
	if !consensus {
		// Fair features leave most rows open, but their surest rows still show how far people can agree.
		skill = max(skill, 1-harderThanTypical*(1-typicalAgreement(answers)))
	}
	c := confusion{crossProduct(answers, answers)}
	kernel.Affine(c.Data, 1, c.Data, tiny)
	c.normalise()
	kernel.Scale(c.Data, 1-skill, c.Data)
	for class := range c.Rows {
		c.Row(class)[class] += skill
	}
	return c
}
