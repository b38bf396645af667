package enhance_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/train"
)

// The recovery targets, on three of the 13 benchmark sets: the one with the fewest rows, one
// whose counts of positives tell the sharpness, and the one with two labels, where they cannot.
func TestPosteriorRecoveryTargets(t *testing.T) {
	sets := []struct {
		name      string
		published float64 // the best Chebyshev distance in the CLIP2LE paper
	}{{"SJAFFE", 0.056}, {"Yeast_diau", 0.041}, {"Yeast_spoem", 0.070}}
	share := 1 / float64(len(sets))
	wins, ratio, knownRatio, order := 0, 1.0, 1.0, 0.0
	for _, set := range sets {
		table, err := dataset.Load(t.Context(), testkit.Data(t, "le/"+set.name+"_binary.mat"), dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		in := enhance.Input{Features: table.Features, Labels: table.Labels}
		r := recovered(t, enhance.Posterior{}, in)
		s, err := evaluate.Score(r.Distribution, table.Truth, table.Labels)
		if err != nil {
			t.Fatal(err)
		}
		if uniform := distance(t, recovered(t, enhance.Uniform{}, in).Distribution, table.Truth); s.Chebyshev > uniform {
			t.Errorf("%s: %.4f is worse than uniform's %.4f", set.name, s.Chebyshev, uniform)
		}
		rows := rand.New(rand.NewPCG(1, 1)).Perm(table.Labels.Rows)
		c, err := enhance.Calibrate(t.Context(), in, r, rows[:20], table.Truth.Take(rows[:20]))
		if err != nil {
			t.Fatal(err)
		}
		known := distance(t, c.Distribution.Take(rows[20:]), table.Truth.Take(rows[20:]))
		t.Logf("%s: Chebyshev %.4f, with 20 known rows %.4f, order %.3f", set.name, s.Chebyshev, known, s.Order)
		if s.Chebyshev < set.published+0.0005 {
			wins++
		}
		ratio *= math.Pow(s.Chebyshev/set.published, share)
		knownRatio *= math.Pow(known/set.published, share)
		order += share * s.Order
	}
	if wins < 2 || ratio > 0.89 || knownRatio > 0.86 || order < 0.21 {
		t.Errorf("%d wins, a mean ratio of %.3f (%.3f with known rows), and a mean order of %.3f", wins, ratio, knownRatio, order)
	}
}

func TestPosteriorIsNotMisledByCodes(t *testing.T) {
	in, truth := latentTable(400, 6, 0.8, 0.7)
	plain := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, truth)
	trained, recoder, err := enhance.Recode(t.Context(), in, train.Config{Epochs: 40})
	if err != nil {
		t.Fatal(err)
	}
	defer recoder.Close()
	memorised := &enhance.Codes{Feature: in.Labels.Clone(), HeldBack: trained.HeldBack}
	for _, i := range trained.HeldBack {
		copy(memorised.Feature.Row(i), in.Labels.Row((i+1)%in.Labels.Rows))
	}
	for name, codes := range map[string]*enhance.Codes{"trained": trained, "memorised": memorised, "unchecked": {Feature: in.Labels}} {
		in.Codes = codes
		if got := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, truth); got > 1.02*plain {
			t.Errorf("%s codes take the error from %.4f to %.4f", name, plain, got)
		}
	}
	in.Codes.HeldBack = []int{3, 400}
	if _, err := (enhance.Posterior{}).Enhance(t.Context(), in); err == nil {
		t.Error("a held-back row outside the table was taken")
	}
}

func TestPosteriorGainsFromCodesThatKnowMore(t *testing.T) {
	in, truth := latentTable(300, 6, 0.8, 0.4)
	codes := &enhance.Codes{Feature: in.Features.(*matrix.Dense)}
	for i := range 50 {
		codes.HeldBack = append(codes.HeldBack, 6*i)
	}
	in.Features = testkit.Normal(9, 300, 4)
	plain := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, truth)
	in.Codes = codes
	if got := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, truth); got > 0.95*plain {
		t.Errorf("the codes take the error from %.4f to %.4f", plain, got)
	}
}

func BenchmarkPosterior(b *testing.B) {
	for _, size := range []struct {
		name         string
		rows, labels int
	}{{"2500x6", 2500, 6}, {"100000x20", 100_000, 20}, {"5000x1000", 5000, 1000}} {
		b.Run(size.name, func(b *testing.B) {
			table := synth.Table(1, size.rows, 100, size.labels)
			for b.Loop() {
				if _, err := (enhance.Posterior{}).Enhance(b.Context(), enhance.Input{Features: table.Features, Labels: table.Labels}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
