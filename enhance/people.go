package enhance

import (
	"cmp"
	"context"
	"slices"
)

// Annotator describes one person who gave ballots.
type Annotator struct {
	// Name is the person's id.
	Name string
	// Ballots counts their ballots.
	Ballots int
	// Agreement is the share of their ballots that agree with the other evidence on the row.
	Agreement float64
	// Reliability is how closely their ballots follow that evidence: 0 for random answers, and about 1 for
	// a usual person. It stays near the usual for people with few ballots.
	Reliability float64
	// LeansTo is the label that they give more often than others would, or -1 for none.
	LeansTo int
	// Accuracy estimates the share of their ballots that give the right label.
	Accuracy float64
	// Verified counts their ballots on verified rows, and VerifiedRight those of them that were right.
	Verified, VerifiedRight int
	// Machine says that the source is a model or a rule.
	Machine bool
}

// Question is a row to ask one more person about.
type Question struct {
	// Row counts from 0.
	Row int
	// Gain is the expected drop in the row's squared error from one more ballot.
	Gain float64
	// Ballots counts the ballots that the row has.
	Ballots int
}

// SelfCheck says how well ballots that were held back are predicted. It needs no truth.
type SelfCheck struct {
	// Ballots counts the held-back ballots.
	Ballots int
	// Result is the loss of the method, Shares that of the other ballots' plain shares, and Features that of the
	// features alone. Plain shares have zeros, so for their log-loss they get one more vote, spread evenly.
	Result, Shares, Features Loss
	// BaseRates is the loss of giving every row the labels' shares among all ballots.
	BaseRates Loss
	// Informative says that Result beats BaseRates by more than chance would.
	Informative bool
}

// Loss is the mean error of distributions against ballots. Lower is better.
type Loss struct{ SquaredError, LogLoss float64 }

// Annotators describes each person with an id. It is nil unless the labels are [Votes].
func (f *Fit) Annotators() (annotators []Annotator) {
	model, ok := f.observation.(finishedCrowd)
	if !ok {
		return nil
	}
	for _, person := range model.People() {
		annotators = append(annotators, Annotator{
			Name: person.Name, Ballots: person.Ballots, Agreement: person.Agreement,
			Reliability: person.Reliability, LeansTo: person.LeansTo, Accuracy: person.Agreement,
		})
	}
	return annotators
}

// AskNext ranks all rows by what one more ballot would bring, best first. It is nil under [Top].
func (f *Fit) AskNext() []Question {
	model, ok := f.observation.(finishedCrowd)
	if !ok {
		return nil
	}
	gains, _ := model.Gains(context.Background()) // it fails only if its context ends
	if f.in.Known != nil {
		for _, i := range f.in.Known.Rows {
			gains[i] = 0
		}
	}
	questions := make([]Question, len(gains))
	for i, gain := range gains {
		questions[i] = Question{Row: i, Gain: gain, Ballots: model.BallotsOn(i)}
	}
	slices.SortStableFunc(questions, func(a, b Question) int { return cmp.Compare(b.Gain, a.Gain) })
	return questions
}

// Check scores the fit on held-back ballots. It is nil unless some rows have two ballots or more.
func (f *Fit) Check() *SelfCheck {
	model, ok := f.observation.(finishedCrowd)
	if !ok || model.Check() == nil {
		return nil
	}
	c := model.Check()
	return &SelfCheck{Ballots: c.Ballots, Result: Loss(c.Result), Shares: Loss(c.Shares), Features: Loss(c.Features)}
}
