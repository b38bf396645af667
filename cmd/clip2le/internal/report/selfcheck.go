package report

import (
	"fmt"
	"math"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/tabular"
)

func (v *view) selfCheck() section {
	c := v.SelfCheck
	if c == nil {
		return section{}
	}
	t := tabular.Table{
		Note: fmt.Sprintf("The check hid %s, and predicted them in four ways. Both errors are better when lower. "+
			"People disagree, so even perfect soft labels would not score 0.", findings.Count(c.Ballots, "vote", "votes")),
		Header: []string{"Predicted by", "Squared error", "Log-loss"}, Keys: 1,
	}
	ways := []struct {
		name string
		enhance.Loss
	}{
		{"These soft labels", c.Result},
		{"Counting the row's other votes", c.Shares},
		{"The features alone", c.Features},
		{"The same shares for every row", c.BaseRates},
	}
	least := enhance.Loss{SquaredError: math.Inf(1), LogLoss: math.Inf(1)}
	for _, way := range ways {
		least.SquaredError, least.LogLoss = min(least.SquaredError, way.SquaredError), min(least.LogLoss, way.LogLoss)
	}
	for _, way := range ways {
		squared, log := tabular.Number("%.3f", way.SquaredError), tabular.Number("%.3f", way.LogLoss)
		squared.Best, log.Best = way.SquaredError == least.SquaredError, way.LogLoss == least.LogLoss
		t.Rows = append(t.Rows, []tabular.Cell{{Text: way.name}, squared, log})
	}
	return section{Title: "Self-check", Tables: tablesOf(t)}
}
