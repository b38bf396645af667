package enhance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// Prevalence holds each label's share of all rows.
type Prevalence struct {
	// Shares has an entry for each label.
	Shares []Share
	// Rows counts the rows that people answered or that are known. The intervals take them for a random sample.
	Rows    int
	Notices []notice.Note
}

// Share is the share of the rows that have a label, and a 95% interval for it.
type Share struct{ Share, Low, High float64 }

// NotePrevalence says what the intervals of a [Prevalence] rest on.
const NotePrevalence notice.Kind = "prevalence"

// Prevalence estimates each label's share by the regression estimator of survey sampling, which is also known as
// prediction-powered inference: the mean of what the machines and predictions say about all rows, corrected by how
// far they are from the people on the people's rows. Their bias therefore cancels, and their skill only narrows the interval.
//
// A verified row corrects its people's answer, but never joins the sample, since it was probably chosen as a suspect.
// The interval also holds for a population from which the table's rows were drawn at random.
func (f *Fit) Prevalence() *Prevalence {
	return estimatePrevalence(f.in, f.Chances(), f.ChancesWithoutPeople(), f.HasTags())
}

// estimatePrevalence takes each row's chances from all evidence, and those predicted without people.
func estimatePrevalence(in Input, chances, predicted *matrix.Dense, tags bool) *Prevalence {
	rows, answers := peoplesSample(in, tags)
	p := &Prevalence{Rows: len(rows)}
	if len(rows) == 0 {
		p.Shares = boundsWithoutPeople(chances, in.Verified)
		p.Notices = []notice.Note{notice.Warnf(NotePrevalence, "no person answered, so the labels' shares only reflect the machines, "+
			"and the intervals are all that is certain; to narrow them, have people label some random rows").Trying("known", "")}
		return p
	}
	s := newSurvey(predicted, rows)
	// People make mistakes too. A mended reading holds only as far as its assumptions do, so the interval reaches the other.
	asAnswered, mended := s.estimate(answers), chances.Take(rows)
	chosen, other := s.estimate(mended), asAnswered
	if in.Machines != nil {
		// The model mends people's answers toward the machines', which would bring their bias back.
		chosen, other = asAnswered, chosen
		if !tags {
			other = withoutSlips(asAnswered, slipRate(answers, mended))
		}
	}
	if !tags {
		sumToOne(chosen)
	}
	for j, c := range chosen {
		p.Shares = append(p.Shares, c.reaching(other[j].Share))
	}
	switch {
	case len(rows) == chances.Rows:
	case s.looksChosen():
		p.Notices = append(p.Notices, notice.Warnf(NotePrevalence, "the intervals of the labels' shares assume that people answered a random "+
			"sample, but their %d rows differ from the others by more than chance; the intervals may be wrong", len(rows)))
	default:
		p.Notices = append(p.Notices, notice.Notef(NotePrevalence, "the intervals of the labels' shares assume that the %d rows "+
			"that people answered are a random sample of all %d; verified rows do not count as one", len(rows), chances.Rows))
	}
	return p
}

// reaching widens the interval toward another reading of the share. The doubt between the two readings and the
// error of sampling are independent, so their squares add.
func (s Share) reaching(other float64) Share {
	below := math.Hypot(s.Share-s.Low, max(s.Share-other, 0))
	above := math.Hypot(s.High-s.Share, max(other-s.Share, 0))
	return Share{s.Share, max(s.Share-below, 0), min(s.Share+above, 1)}
}

// slipRate returns the share of the people's answers that the model takes to be wrong.
func slipRate(answers, chances *matrix.Dense) float64 {
	var right float64
	for i := range answers.Rows {
		right += float64(kernel.Dot(answers.Row(i), chances.Row(i)))
	}
	return 1 - right/float64(answers.Rows)
}

// withoutSlips undoes wrong answers that go to every other class alike, and so flatten the shares.
// For two classes it is the correction of Rogan and Gladen.
func withoutSlips(shares []Share, slips float64) (undone []Share) {
	toEach := slips / float64(len(shares)-1)
	kept := max(1-slips-toEach, math.SmallestNonzeroFloat32) // Answers that say nothing leave the share open.
	for _, s := range shares {
		undone = append(undone, Share{Share: min(max((s.Share-toEach)/kept, 0), 1)})
	}
	return undone
}

// peoplesSample returns the rows that people answered or that are known, and the people's own verdict on each.
func peoplesSample(in Input, tags bool) (rows []int, answers *matrix.Dense) {
	ballots := in.Ballots.Without(in.Machines)
	if ballots == nil {
		ballots = votes.FromLabels(in.Labels)
	}
	counts, people := ballots.Counts(in.Labels.Rows), make([]float32, in.Labels.Rows)
	for k, i := range ballots.Row {
		people[i] += ballots.People(k)
	}
	if tags && in.Ballots == nil {
		for i := range people {
			if slices.Contains(in.Labels.Row(i), 0) {
				people[i] = 1 // A row without tags has an answer, but no ballot.
			}
		}
	}
	for at, i := range in.Known.rows() {
		copy(counts.Row(i), in.Known.Values.Row(at))
		people[i] = slices.Max(counts.Row(i))
	}
	for at, i := range in.Verified.rows() {
		if people[i] > 0 {
			copy(counts.Row(i), in.Verified.Values.Row(at))
			people[i] = 1
		}
	}
	for i := range people {
		if people[i] > 0 {
			rows = append(rows, i)
			takeMajority(counts.Row(i), people[i], tags)
		}
	}
	return rows, counts.Take(rows)
}

// rows is Rows, or nil for no known rows.
func (k *KnownRows) rows() []int {
	if k == nil {
		return nil
	}
	return k.Rows
}

// takeMajority turns a row's counts into 1 for its commonest class, or for each tag that most people ticked. Ties share.
func takeMajority(counts []float32, people float32, tags bool) {
	most, winners := slices.Max(counts), float32(0)
	for _, count := range counts {
		if count == most {
			winners++
		}
	}
	for j, count := range counts {
		switch {
		case tags && 2*count > people:
			counts[j] = 1
		case tags && 2*count == people:
			counts[j] = 0.5
		case !tags && count == most:
			counts[j] = 1 / winners
		default:
			counts[j] = 0
		}
	}
}

// boundsWithoutPeople gives the model's shares, between the least and the most that the verified rows allow.
func boundsWithoutPeople(chances *matrix.Dense, verified *KnownRows) (shares []Share) {
	rows := float64(chances.Rows)
	for j := range chances.Cols {
		var have float64
		for at := range verified.rows() {
			have += float64(verified.Values.Row(at)[j])
		}
		lack := float64(len(verified.rows())) - have
		shares = append(shares, Share{stat.Mean(columnOf(chances, j), nil), have / rows, 1 - lack/rows})
	}
	return shares
}

func columnOf(m *matrix.Dense, j int) []float64 {
	column := make([]float64, m.Rows)
	for i := range column {
		column[i] = float64(m.Row(i)[j])
	}
	return column
}

func sumToOne(shares []Share) {
	var sum float64
	for _, s := range shares {
		sum += s.Share
	}
	for j := range shares {
		shares[j].Share /= sum
	}
}

// survey holds a prediction for all rows, and for a sample of them.
type survey struct{ all, sampled *matrix.Dense }

func newSurvey(predicted *matrix.Dense, rows []int) survey {
	return survey{predicted, predicted.Take(rows)}
}

// estimate returns the mean over all rows of each column of outcomes, which only the sample has.
func (s survey) estimate(outcomes *matrix.Dense) (shares []Share) {
	for j := range outcomes.Cols {
		shares = append(shares, regressionEstimate(columnOf(outcomes, j), columnOf(s.sampled, j), columnOf(s.all, j)))
	}
	return shares
}

// regressionEstimate takes the outcomes y and the predictions x of the sample, and the predictions of all rows.
func regressionEstimate(y, x, all []float64) Share {
	n, rows := float64(len(y)), float64(len(all))
	mean := stat.Mean(y, nil)
	if n < 3 { // A mean and a slope leave nothing to measure the spread with.
		return wilson(mean, n)
	}
	var slope float64
	if spread := stat.Variance(x, nil); spread > 0 {
		// The predictions are chances, so the slope is near 1. One far outside 0 to 2 is an accident of a small sample.
		slope = min(max(stat.Covariance(x, y, nil)/spread, 0), 2)
	}
	sampledMean := stat.Mean(x, nil)
	share := min(max(mean+slope*(stat.Mean(all, nil)-sampledMean), 0), 1)
	// A small sample may show no disagreement with the predictions, though there is some. So one is added.
	squares := 1.0
	for i := range y {
		residual := y[i] - mean - slope*(x[i]-sampledMean)
		squares += residual * residual
	}
	binomial := share * (1 - share)
	variance := binomial/rows + (1/n-1/rows)*squares/(n-2)
	return wilson(share, max(n, binomial/variance))
}

// wilson returns Wilson's interval for a share that is as precise as one counted on n random rows. It stays within 0 to 1.
func wilson(share, n float64) Share {
	z := distuv.UnitNormal.Quantile((1 + confidence) / 2)
	centre := (n*share + z*z/2) / (n + z*z)
	reach := z * math.Sqrt(n*share*(1-share)+z*z/4) / (n + z*z)
	return Share{share, max(centre-reach, 0), min(centre+reach, 1)}
}

// looksChosen reports whether the sample's predictions differ from those of all rows, in a label's mean or in how sure they are.
func (s survey) looksChosen() bool {
	// By chance, a mean is this many standard errors off once in 16,000 times, which allows for many labels.
	const deviations = 4
	differs := func(sampled, all []float64) bool {
		mean, spread := stat.MeanStdDev(all, nil)
		n, rows := float64(len(sampled)), float64(len(all))
		return math.Abs(stat.Mean(sampled, nil)-mean) > deviations*spread*math.Sqrt(1/n-1/rows)+1e-6 // which is rounding
	}
	for j := range s.all.Cols {
		if differs(columnOf(s.sampled, j), columnOf(s.all, j)) {
			return true
		}
	}
	return differs(topChances(s.sampled), topChances(s.all))
}

func topChances(m *matrix.Dense) []float64 {
	tops := make([]float64, m.Rows)
	for i := range tops {
		tops[i] = float64(slices.Max(m.Row(i)))
	}
	return tops
}
