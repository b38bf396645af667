package dataset

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// This file tells the -1 by which Snorkel, scikit-learn and crowd data mark no answer from a class of that name.

const (
	minusOne = "-1"
	// allAnswers is the value of [Options.NoAnswer] that makes every cell an answer.
	allAnswers = "none"
)

// company says what the other classes are, where one is -1.
type company uint8

const (
	// onScale is for -1 and 1, or -2 to 2, and for classes that have no -1.
	onScale company = iota
	besideWords
	besideZeroAndOne
	// besideCodes is for 0, 1, 2 and more, or for a scale that starts at 1.
	besideCodes
)

func companyOfMinusOne(classes []string) company {
	var numbers []float64
	words, found := 0, false
	for _, text := range classes {
		switch v, number := asNumber(text); {
		case !number:
			words++
		case v == -1:
			found = true
		default:
			numbers = append(numbers, v)
		}
	}
	switch {
	case !found:
	case words > 1 && numbers == nil:
		return besideWords
	case len(numbers) < 2 || slices.Min(numbers) < 0:
	case slices.Max(numbers) > 1:
		return besideCodes
	default:
		return besideZeroAndOne
	}
	return onScale
}

// findUnlabelled returns the cell that means no label in a column of the given distinct cells, or "".
// Whether a -1 beside other numbers is an answer is left to [draft.dropAbstentions].
func (c *answerColumns) findUnlabelled(cells []string, n *notes) string {
	switch company := companyOfMinusOne(cells); {
	case c.noAnswer == allAnswers:
	case c.noAnswer != "":
		return c.noAnswer
	case c.field().Categories != nil, c.fixed != nil && slices.Contains(c.fixed.Labels, minusOne):
	case company == besideWords, c.fixed != nil && indexOfClass(cells, minusOne) >= 0:
		n.addf(noteLabels, "took -1 among the classes as no label")
		return minusOne
	case company != onScale:
		n.add(notice.Warnf(noteMinusOne, "took -1 as a class, although it may mark rows without a label").Trying("no-answer", minusOne))
	}
	return ""
}

func indexOfClass(classes []string, name string) int {
	key := categoryKey(name)
	return slices.IndexFunc(classes, func(class string) bool { return categoryKey(class) == key })
}

// dropAbstentions removes the label that stands for no answer from the ballots. The option is [Options.NoAnswer].
func (d *draft) dropAbstentions(option string) error {
	labels := d.Schema.Labels
	j := indexOfClass(labels, cmp.Or(option, minusOne))
	if j < 0 || option == allAnswers {
		return nil
	}
	if option == "" {
		if abstains, err := d.minusOneAbstains(int32(j)); !abstains {
			return err
		}
		d.notes.drop(noteMinusOne)
		d.notes.add(notice.Notef(noteLabels, "took -1 among the classes as no answer").Trying("no-answer", allAnswers))
	}
	d.keepLabels(slices.Delete(slices.Clone(labels), j, j+1))
	return nil
}

// minusOneAbstains reports whether label j, which is -1, stands for no answer.
func (d *draft) minusOneAbstains(j int32) (bool, error) {
	b := d.Ballots
	company := companyOfMinusOne(d.Schema.Labels)
	if company != besideZeroAndOne {
		return company != onScale, nil
	}
	// -1, 0 and 1 are also negative, neutral and positive. A table that has gaps needs no other mark for no answer.
	if len(b.Annotators) < 2 || b.Len() < d.rows*len(b.Annotators) {
		return false, nil
	}
	// Where -1 is an answer, people agree on it. The Landis and Koch scale calls a kappa below 0.2 slight.
	const slight = 0.2
	if 2*oneClassSources(b, j) >= len(b.Annotators) || kappaOn(b, j, d.rows) < slight {
		return true, nil
	}
	return false, ambiguous("the answers are -1, 0 and 1, where -1 may mean no answer, as in Snorkel, or be a class, such as negative").
		Trying("no-answer", minusOne).Trying("no-answer", allAnswers)
}

// oneClassSources counts the sources that name at most one label apart from j, as rules do.
func oneClassSources(b *votes.Ballots, j int32) int {
	named, several := slices.Repeat([]int32{j}, len(b.Annotators)), map[int32]bool{}
	for k, source := range b.Annotator {
		ticked, _ := b.Ticks.Row(k)
		if source == votes.Anonymous || ticked[0] == j {
			continue
		}
		if named[source] != j && named[source] != ticked[0] {
			several[source] = true
		}
		named[source] = ticked[0]
	}
	return len(b.Annotators) - len(several)
}

// kappaOn returns Fleiss's kappa for giving label j or not, where every source has one ballot on every row.
func kappaOn(b *votes.Ballots, j int32, rows int) float64 {
	given := make([]float64, rows)
	for k, i := range b.Row {
		if ticked, _ := b.Ticks.Row(k); ticked[0] == j {
			given[i]++
		}
	}
	sources, all, disagreeing := float64(len(b.Annotators)), 0.0, 0.0
	for _, n := range given {
		all += n
		disagreeing += n * (sources - n)
	}
	share := all / float64(b.Len())
	return 1 - disagreeing/(float64(rows)*sources*(sources-1)*share*(1-share))
}
