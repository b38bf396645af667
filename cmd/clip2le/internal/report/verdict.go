package report

import (
	"fmt"
	"math"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
)

// verdict answers the report's title in one sentence: how good the soft labels are, and how many given labels are wrong.
func (v *view) verdict(signal check) string {
	quality, tested := v.quality(signal)
	wrong, labelled := v.expectedWrong()
	if labelled == 0 || !tested && signal.Level != good {
		return quality + "."
	}
	if wrong < 0.5 {
		return quality + "; none of your labels looks wrong."
	}
	return fmt.Sprintf("%s; %s probably wrong.", quality, fractionOfLabels(wrong, labelled))
}

// quality is the verdict's first half. tested says that something unseen has shown the result to be of use.
func (v *view) quality(signal check) (text string, tested bool) {
	c := v.SelfCheck
	switch {
	case v.Scores != nil:
		return compared(v.Scores.SquaredError, v.Scores.Baselines.Labels.SquaredError, "match the truth", "the given labels do"), true
	case c != nil && !c.Informative:
		return "No: they predict people's votes no better than giving every row the same shares does", false
	case v.modelLabelled() == v.Table.Rows():
		return "Only as far as you trust the machines, since every row is model-labelled", false
	case c != nil:
		return compared(c.Result.SquaredError, c.Shares.SquaredError, "predict people's votes", "counting does"), true
	case signal.Level == good:
		return "Probably, since the features predict the labels, though nothing here can measure the soft labels' error", false
	case signal.Level == caution:
		return "Only as far as you trust the given labels, since the features say little about them", false
	}
	return "It is not known, since nothing here can test them", false
}

// compared sets the result's error against a baseline's.
func compared(ours, baseline float64, what, than string) string {
	switch {
	case ours*selfCheckSlack < baseline:
		return fmt.Sprintf("Yes: they %s %s better than %s", what, findings.Share(1-ours/baseline), than)
	case ours > selfCheckSlack*baseline:
		return fmt.Sprintf("No: they %s worse than %s", what, than)
	}
	return fmt.Sprintf("They %s as well as %s, and no better", what, than)
}

// expectedWrong adds up the labelled rows' chances of being wrong. Counting the rows that are more likely
// wrong than right would miss most mistakes, since each of those may be a small chance.
func (v *view) expectedWrong() (wrong float64, labelled int) {
	for _, s := range v.Result.Suspects {
		wrong += s.ChanceWrong
		if len(s.Given) > 0 || s.ChanceWrong > 0 {
			labelled++
		}
	}
	return wrong, labelled
}

// fractionOfLabels rounds a share as a person would in speech.
func fractionOfLabels(wrong float64, labelled int) string {
	named := map[float64]string{2: "half", 3: "a third", 4: "a quarter", 5: "a fifth"}
	oneIn := math.Round(float64(labelled) / wrong)
	switch {
	case oneIn < 2:
		return "most of your labels are"
	case named[oneIn] != "":
		return "about " + named[oneIn] + " of your labels are"
	case oneIn <= 100:
		return fmt.Sprintf("about 1 in %.0f of your labels is", oneIn)
	}
	return "fewer than 1 in 100 of your labels are"
}
