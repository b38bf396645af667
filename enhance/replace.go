package enhance

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/votes"
)

// MachineCheck answers whether a model or a rule can replace a person. On each row that the machine and at least two
// people answered, one person is left out in turn, and both that person and the machine are compared with the others.
type MachineCheck struct {
	Name string
	// Rows counts the rows of the comparison.
	Rows int
	// Machine and Person are the shares of the other people's answers that each matches. They are NaN without rows.
	// Two sets of tags match by their cosine.
	Machine, Person float64
	// Low and High bound Machine less Person, with 95% confidence.
	Low, High float64
	Verdict   Verdict
}

// Verdict says how a machine compares with a person.
type Verdict string

// The verdicts.
const (
	// Better means that the machine agrees with people more often than they do with each other.
	Better Verdict = "better"
	// AsGood means that it is at most [ReplacementMargin] behind.
	AsGood Verdict = "as good"
	// Worse means that it is behind, and perhaps by more than that.
	Worse Verdict = "worse"
	// TooFewRows means that the interval allows for both.
	TooFewRows Verdict = "too few rows"
)

// ReplacementMargin is how far behind a person a machine may be and still count as good as one. No number of rows
// proves two sources equal, so some margin is needed. A few hundred rows can resolve this one.
const ReplacementMargin = 0.05

// confidence is that of every interval in this package.
const confidence = 0.95

// CheckMachines compares each marked annotator with the others, who are people.
func CheckMachines(b *votes.Ballots, machines []bool) (checks []MachineCheck) {
	if b == nil || machines == nil {
		return nil
	}
	matches := matchPeople(b, machines)
	for source, isMachine := range machines {
		if isMachine {
			checks = append(checks, matches[source].check(b.Annotators[source]))
		}
	}
	return checks
}

// rowMatches holds, for each row of a comparison, the machine's and a person's agreement with the other people.
type rowMatches struct{ machine, person []float64 }

func matchPeople(b *votes.Ballots, machines []bool) []rowMatches {
	var byRow [][]int
	for k, i := range b.Row {
		byRow = append(byRow, make([][]int, max(int(i)+1-len(byRow), 0))...)
		byRow[i] = append(byRow[i], k)
	}
	matches := make([]rowMatches, len(machines))
	for _, ballots := range byRow {
		people := panelOf(b, ballots, machines)
		if people.size < 2 {
			continue
		}
		person := people.ownAgreement(b)
		for _, k := range ballots {
			if b.IsBy(k, machines) {
				m := &matches[b.Annotator[k]]
				m.machine = append(m.machine, people.matches(b, k)/people.size)
				m.person = append(m.person, person)
			}
		}
	}
	return matches
}

// rowPanel is the people who answered one row.
type rowPanel struct {
	ballots []int
	size    float64
	// ticks sums their ballots, each as a vector of length 1.
	ticks map[int32]float64
}

func panelOf(b *votes.Ballots, ballots []int, machines []bool) rowPanel {
	p := rowPanel{ticks: map[int32]float64{}}
	for _, k := range ballots {
		if b.IsBy(k, machines) {
			continue
		}
		p.ballots = append(p.ballots, k)
		p.size += float64(b.People(k))
		ticked, _ := b.Ticks.Row(k)
		for _, j := range ticked {
			p.ticks[j] += float64(b.People(k)) / math.Sqrt(float64(len(ticked)))
		}
	}
	return p
}

// matches counts the people whose answer ballot k matches.
func (p rowPanel) matches(b *votes.Ballots, k int) (people float64) {
	ticked, _ := b.Ticks.Row(k)
	for _, j := range ticked {
		people += p.ticks[j] / math.Sqrt(float64(len(ticked)))
	}
	return people
}

// ownAgreement returns the share of the other people that a person matches.
func (p rowPanel) ownAgreement(b *votes.Ballots) float64 {
	var pairs float64
	for _, k := range p.ballots {
		pairs += float64(b.People(k)) * (p.matches(b, k) - 1)
	}
	return pairs / (p.size * (p.size - 1))
}

// check makes a paired t interval over the rows.
func (m rowMatches) check(name string) MachineCheck {
	c := MachineCheck{Name: name, Rows: len(m.machine), Machine: stat.Mean(m.machine, nil), Person: stat.Mean(m.person, nil), Low: -1, High: 1, Verdict: TooFewRows}
	if c.Rows < 2 {
		return c
	}
	rows, lead := float64(c.Rows), c.Machine-c.Person
	// A few rows on which all agree show no spread, though there is some. So
	// count one row more that the machine wins and one that it loses.
	squares := 2.0
	for i := range m.machine {
		deviation := m.machine[i] - m.person[i] - lead
		squares += deviation * deviation
	}
	reach := distuv.StudentsT{Sigma: 1, Nu: rows - 1}.Quantile((1+confidence)/2) * math.Sqrt(squares/(rows-1)/rows)
	c.Low, c.High = max(lead-reach, -1), min(lead+reach, 1)
	switch {
	case c.Low > 0:
		c.Verdict = Better
	case c.Low > -ReplacementMargin:
		c.Verdict = AsGood
	case c.High < 0:
		c.Verdict = Worse
	}
	return c
}

// Sentence gives the verdict and its grounds in plain words, without the machine's name.
func (c MachineCheck) Sentence() string {
	if c.Rows == 0 {
		return "too few rows to tell: it answered none that two people answered too"
	}
	opening := map[Verdict]string{
		Better:     "can replace a person, and is better than one",
		AsGood:     fmt.Sprintf("can replace a person, to within %.0f points", 100*ReplacementMargin),
		Worse:      "is worse than a person",
		TooFewRows: "too few rows to tell",
	}[c.Verdict]
	return fmt.Sprintf("%s: on %d rows it agrees with people %.0f%% of the time, and a person %.0f%% (a difference of %+.1f to %+.1f points)",
		opening, c.Rows, 100*c.Machine, 100*c.Person, 100*c.Low, 100*c.High)
}
