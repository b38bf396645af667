package enhance

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le/matrix"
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

// Annotators describes each annotator with an id. It is nil unless the labels are [Votes].
func (f *Fit) Annotators() (annotators []Annotator) {
	if f.classes == nil || f.ballots() == nil {
		return nil
	}
	for _, a := range f.classes.Annotators() {
		annotators = append(annotators, Annotator(a))
	}
	return annotators
}

// Confusion returns the chance of each answer by one of [Fit.Annotators], with a row for each right label. It is nil for tags.
func (f *Fit) Confusion(annotator int) *matrix.Dense {
	if f.classes == nil || f.ballots() == nil || f.tags {
		return nil
	}
	return f.classes.Confusion(annotator)
}

// AskNext ranks all rows by what one more person's ballot would bring, best first. While hardly any
// row has a label, a varied batch comes first. It is nil under [Top].
func (f *Fit) AskNext() []Question {
	if f.classes == nil {
		return nil
	}
	gains := f.classes.Gains()
	for i := range f.in.settledRows() {
		gains[i] = 0
	}
	ballots, people := f.evidenceBallots(), make([]float32, len(gains))
	for k, i := range ballots.Row {
		people[i] += ballots.People(k)
	}
	questions := make([]Question, len(gains))
	for i, gain := range gains {
		questions[i] = Question{Row: i, Gain: gain, Ballots: int(people[i] + 0.5)}
	}
	slices.SortStableFunc(questions, func(a, b Question) int { return cmp.Compare(b.Gain, a.Gain) })
	return f.in.variedFirst(questions)
}

// Check scores the fit on held-back ballots. It is nil unless some rows have two ballots or more.
func (f *Fit) Check() *SelfCheck {
	if f.classes == nil || f.classes.Check() == nil {
		return nil
	}
	c := f.classes.Check()
	return &SelfCheck{
		Ballots: c.Ballots, Informative: c.Informative,
		Result: Loss(c.Result), Shares: Loss(c.Shares), Features: Loss(c.Features), BaseRates: Loss(c.BaseRates),
	}
}
