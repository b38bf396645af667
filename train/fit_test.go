package train

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/prepare"
)

func variants() map[string]Config {
	return map[string]Config{
		"clip":         {},
		"mask":         {Objective: Mask},
		"meta":         {Objective: Meta},
		"weights":      {SampleWeights: true},
		"learned":      {LearnedPrototypes: true},
		"no transport": {OTWeight: new(0.0)},
		"sharp":        {OTEpsilon: 1e-3},
		"batches":      {BatchSize: 150},
		"prior":        {Prior: &projection{weights: testkit.Normal(5, 4, 20)}, Objective: Mask},
	}
}

func TestEveryVariantLearnsItsOwnCodes(t *testing.T) {
	x, y := signs(1, 500, 7, 4)
	seen := map[float32]string{}
	for name, cfg := range variants() {
		cfg.Epochs = 60
		r := fit(t, x, y, cfg)
		if best := r.History[r.BestEpoch].HeldBackLoss; best > 0.7*math.Log(16) || len(r.Notices) > 0 {
			t.Errorf("%s: held-back loss %.3f, where chance is %.3f; notes %v", name, best, math.Log(16), r.Notices)
		}
		if other, ok := seen[r.FeatureCodes.Data[0]]; ok {
			t.Errorf("%s and %s give the same codes", name, other)
		}
		seen[r.FeatureCodes.Data[0]] = name
	}
}

func TestOneSeedOneResultAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	dense, y := signs(1, 700, 7, 4)
	sparse, oneHot := words(700, 300, 6, 4)
	check := func(name string, x matrix.Matrix, y *matrix.Dense, cfg Config) {
		run := func(threads int, seed uint64) []float32 {
			runtime.GOMAXPROCS(threads)
			cfg.Epochs, cfg.Seed = 3, seed
			r := fit(t, x, y, cfg)
			return slices.Concat(r.FeatureCodes.Data, r.LabelCodes.Data)
		}
		if one := run(1, 1); !slices.Equal(one, run(5, 1)) || slices.Equal(one, run(1, 2)) {
			t.Errorf("%s: the thread count matters, or the seed does not", name)
		}
	}
	for name, cfg := range variants() {
		check(name, dense, y, cfg)
	}
	check("sparse", sparse, oneHot, Config{})
}

func TestStorageDoesNotMatterAndInputsAreKept(t *testing.T) {
	sparse, y := words(200, 100, 4, 5)
	sparse.Val[3], y.Data[7] = nan, nan
	dense := matrix.ToDense(sparse)
	inputs := func() []float32 { return slices.Concat(sparse.Val, dense.Data, y.Data) }
	before, cfg := inputs(), Config{Epochs: 5, Objective: Mask}
	r := fit(t, sparse, y, cfg)
	testkit.Close(t, "fit on dense", fit(t, dense, y, cfg).FeatureCodes.Data, r.FeatureCodes.Data, 0)
	testkit.Close(t, "encoded from dense", testkit.Must(r.EncodeFeatures(t.Context(), dense)).Data, r.FeatureCodes.Data, 0)
	if !slices.EqualFunc(before, inputs(), func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		t.Error("an input changed")
	}
}

func TestNewRowsGetTheCodesOfTheirDuplicates(t *testing.T) {
	x, y := signs(1, chunkRows+50, 7, 4)
	x.Row(9)[2], y.Row(9)[1] = nan, nan
	for _, name := range []string{"clip", "prior"} {
		cfg := variants()[name]
		cfg.Epochs = 2
		r := fit(t, x, y, cfg)
		for _, rows := range [][]int{{x.Rows - 1, 9, 9, 0}, {9}, {}} {
			testkit.Close(t, name, testkit.Must(r.EncodeFeatures(t.Context(), x.Take(rows))).Data, r.FeatureCodes.Take(rows).Data, 1e-6)
			testkit.Close(t, name, testkit.Must(r.EncodeLabels(t.Context(), y.Take(rows))).Data, r.LabelCodes.Take(rows).Data, 1e-6)
		}
	}
}

func TestThePriorRunsOncePerPattern(t *testing.T) {
	x, y := signs(1, 300, 7, 4)
	y.Row(0)[0] = nan
	prior := &projection{weights: testkit.Normal(3, 4, 9)}
	fit(t, x, y, Config{Prior: prior, Epochs: 3})
	if prior.rows != 17 {
		t.Errorf("the prior saw %d rows, and there are 17 patterns", prior.rows)
	}
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	x, _ := signs(1, 300, 30, 4)
	_, unrelated := signs(2, 300, 4, 4)
	r := fit(t, x, unrelated, Config{})
	if len(r.History) != r.BestEpoch+1+patienceSteps || len(r.HeldBack) != 60 || !slices.IsSorted(r.HeldBack) {
		t.Fatalf("%d epochs, of which %d is the best; held back %v", len(r.History), r.BestEpoch, r.HeldBack)
	}
	if !hasNote(r, "no better than chance") {
		t.Errorf("notes: %v", r.Notices)
	}
	testkit.Close(t, "codes", r.FeatureCodes.Data, fit(t, x, unrelated, Config{Epochs: r.BestEpoch + 1}).FeatureCodes.Data, 0)
	if r = fit(t, x, unrelated, Config{Epochs: 50, NoEarlyStopping: true}); len(r.History) != 50 || len(r.HeldBack) != 0 {
		t.Errorf("without early stopping: %d epochs, %d rows held back", len(r.History), len(r.HeldBack))
	}
}

func TestHeldBackLabelsAreNeverTrainedOn(t *testing.T) {
	x, y := signs(1, 200, 7, 4)
	cfg := Config{Epochs: 1, Objective: Mask}
	r := fit(t, x, y, cfg)
	for _, i := range r.HeldBack {
		y.Row(i)[0] = nan
	}
	testkit.Close(t, "codes", fit(t, x, y, cfg).FeatureCodes.Data, r.FeatureCodes.Data, 0)
}

func TestRowsWithoutKnownLabelsAreOnlyEncoded(t *testing.T) {
	x, y := signs(1, 30, 5, 3)
	copy(y.Row(4), []float32{nan, nan, nan})
	if r := fit(t, x, y, Config{Epochs: 2}); !slices.Equal(r.HeldBack, []int{4}) {
		t.Errorf("held back %v", r.HeldBack)
	}
}

func TestOnlyASampleOfManyRowsIsTrainedOn(t *testing.T) {
	x, y := signs(1, maxTrainingRows+5000, 2, 2)
	y.Data[len(y.Data)-1] = nan // a pattern that may first be met after training
	prior := &projection{weights: testkit.Normal(3, 2, 3)}
	r := fit(t, x, y, Config{Encoder: smooth{}, Prior: prior, Epochs: 1})
	if len(r.HeldBack) != 5000 || prior.rows != 5 {
		t.Errorf("%d rows were held back, and the prior saw %d", len(r.HeldBack), prior.rows)
	}
}

func TestWideSparseFeaturesAndManyLabels(t *testing.T) {
	x, y := words(1500, 50_000, 8, 1000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fit(t, x, y, Config{Epochs: 2, Encoder: models.MLP{Hidden: 8}})
	runtime.ReadMemStats(&after)
	if used, dense := after.TotalAlloc-before.TotalAlloc, uint64(x.Rows*x.Cols*4); used > dense {
		t.Errorf("allocated %d bytes, and a dense copy is %d", used, dense)
	}
}

func TestOddTables(t *testing.T) {
	x, y := signs(1, 60, 5, 3)
	one, lone := signs(2, 60, 1, 1)
	huge := x.Clone()
	huge.Data[0], huge.Data[5] = math.MaxFloat32, -math.MaxFloat32
	unknown := &matrix.Dense{Rows: 60, Cols: 3, Data: slices.Repeat([]float32{nan}, 180)}
	for name, c := range map[string]struct {
		x, y  *matrix.Dense
		alike bool
	}{
		"one row":           {x.Slice(0, 1), y.Slice(0, 1), true},
		"two rows":          {x.Slice(0, 2), matrix.FromRows([][]float32{{1, 0, 0}, {0, 1, 1}}), false},
		"one column":        {one, lone, false},
		"constant features": {matrix.NewDense(60, 5), y, false},
		"zero wide rows":    {matrix.NewDense(60, 50), matrix.NewDense(60, 40), true},
		"missing features":  {unknown, y, false},
		"huge features":     {huge, y, false},
		"equal labels":      {x, matrix.NewDense(60, 3), true},
		"unknown labels":    {x, unknown, true},
		"noisy labels":      {x, testkit.Normal(3, 60, 3), false},
	} {
		for _, cfg := range []Config{{}, {Objective: Mask, SampleWeights: true}, {Objective: Meta, LearnedPrototypes: true, BatchSize: 2}} {
			cfg.Epochs = 2
			if r := fit(t, c.x, c.y, cfg); hasNote(r, "contrast has nothing to learn from") != c.alike {
				t.Errorf("%s: notes %v", name, r.Notices)
			}
		}
	}
}

func TestLargeLearningRates(t *testing.T) {
	x, y := signs(1, 8, 3, 3)
	for _, rate := range []float64{1, 1e3, 1e30} {
		r, err := Fit(t.Context(), x, y, Config{Epochs: 5000, LearningRate: rate})
		switch {
		case err == nil && rate < 1e30 && len(r.History) == 5000 && prepare.Finite(r.FeatureCodes) && prepare.Finite(r.LabelCodes):
		case errors.Is(err, ErrDiverged) && strings.Contains(err.Error(), "learning rate"):
		default:
			t.Errorf("rate %g: neither finite codes nor ErrDiverged, but error %v", rate, err)
		}
	}
}

func TestUnconvergedSinkhornIsNoted(t *testing.T) {
	x, y := signs(1, 100, 30, 3)
	if r := fit(t, x, y, Config{Epochs: 20, LearningRate: 0.02, OTEpsilon: 1e-3, OTRounds: 1}); !hasNote(r, "Sinkhorn did not converge") {
		t.Errorf("notes: %v", r.Notices)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	x, y := signs(1, 20, 4, 3)
	infinite := x.Clone()
	infinite.Row(2)[1] = float32(math.Inf(1))
	broken := &projection{weights: &matrix.Dense{Rows: 3, Cols: 1, Data: []float32{nan, 0, 0}}}
	for _, c := range []struct {
		want string
		x    matrix.Matrix
		y    *matrix.Dense
		cfg  Config
	}{
		{"features: matrix: nil", nil, y, Config{}},
		{"labels: matrix: nil", x, nil, Config{}},
		{"20 rows but the labels have 5", x, y.Slice(0, 5), Config{}},
		{"nothing to train on", x.Slice(0, 0), y.Slice(0, 0), Config{}},
		{"row 3, column 2 is infinite", infinite, y, Config{}},
		{"row 2, column 2 is infinite", matrix.ToSparse(infinite).Slice(1, 20), y, Config{}},
		{`unknown objective "siglip"`, x, y, Config{Objective: "siglip"}},
		{"OT weight", x, y, Config{OTWeight: new(-1.0)}},
		{"OT epsilon", x, y, Config{OTEpsilon: math.NaN()}},
		{"learning rate", x, y, Config{LearningRate: math.Inf(1)}},
		{"epochs", x, y, Config{Epochs: -1}},
		{"batch size", x, y, Config{BatchSize: 1}},
		{"code width", x, y, Config{CodeWidth: 1}},
		{"widths must be positive", x, y, Config{Encoder: models.MLP{Hidden: -1}}},
		{"prior returned values that are not finite", x, y, Config{Prior: broken}},
	} {
		if _, err := Fit(t.Context(), c.x, c.y, c.cfg); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error %v, want %q", err, c.want)
		}
	}
	if _, err := fit(t, x, y, Config{Epochs: 1}).EncodeFeatures(t.Context(), y); err == nil || !strings.Contains(err.Error(), "trained on 4") {
		t.Errorf("three columns in place of four: %v", err)
	}
}

func TestNetworksAreClosed(t *testing.T) {
	x, y := signs(1, 20, 4, 3)
	open := 0
	cfg := Config{Encoder: smooth{&open}, Objective: Mask, Epochs: 9}
	r := fit(t, x, y, cfg)
	if open != 1 || r.Close() != nil || r.Close() != nil || open != 0 {
		t.Errorf("%d networks are open", open)
	}
	if _, err := r.EncodeLabels(t.Context(), y); !errors.Is(err, errClosed) {
		t.Errorf("a closed recoder gave error %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx = progress.With(ctx, progress.Listener{Step: func(_ string, done, _ int) {
		if done == 3 {
			cancel()
		}
	}})
	if _, err := Fit(ctx, x, y, cfg); !errors.Is(err, context.Canceled) || open != 0 {
		t.Errorf("a cancelled fit gave error %v, and left %d networks open", err, open)
	}
}
