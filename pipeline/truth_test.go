package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestTheTruthChangesNoOutput(t *testing.T) {
	table := synth.Songs(6, 120)
	opts := quick
	opts.Suspects = true
	outputs := func(truth *matrix.Dense) string {
		table.Truth = truth
		result, model, err := clip2le.Fit(t.Context(), table, opts)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(result.Distribution.Data, result.Suspects, result.Notices, string(testkit.Must(model.Bytes())))
	}
	shuffled := table.Truth.Take(rand.New(rand.NewPCG(1, 2)).Perm(table.Truth.Rows))
	kept := outputs(table.Truth)
	if outputs(shuffled) != kept || outputs(nil) != kept {
		t.Error("the outputs depend on the truth")
	}
}
