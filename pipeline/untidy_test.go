package pipeline_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

func hasNote(notes []notice.Note, kind notice.Kind) bool {
	return slices.ContainsFunc(notes, func(n notice.Note) bool { return n.Kind == kind })
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(testkit.Must(os.ReadFile(path)))
}

// methodFunc is a caller's own method.
type methodFunc func(in enhance.Input) *matrix.Dense

func (f methodFunc) Enhance(_ context.Context, in enhance.Input) (*enhance.Result, error) {
	return &enhance.Result{Distribution: f(in), Notices: []notice.Note{{Text: "a remark of its own"}}}, nil
}

func TestAWildRowIsNamedAndBarelyMovesTheOthers(t *testing.T) {
	for _, method := range []enhance.Method{enhance.Posterior{}, enhance.LP{}} {
		table, opts := synth.Songs(3, 300), clip2le.Options{Method: method, NoRecode: true}
		tidy := mustEnhance(t, table, opts)
		copy(matrix.ToDense(table.Features).Row(0), slices.Repeat([]float32{999999}, 16))
		wild := mustEnhance(t, table, opts)
		if moved := chebyshev(t, wild.Distribution.Slice(1, 300), tidy.Distribution.Slice(1, 300)); moved > 0.01 {
			t.Errorf("%T: the other rows moved by %.4f", method, moved)
		}
		if !hasNote(wild.Notices, scale.WildValues) || hasNote(tidy.Notices, scale.WildValues) {
			t.Errorf("%T: the notes are %v, and without the row %v", method, wild.Notices, tidy.Notices)
		}
	}
}

func TestCopiedRowsGetOneNote(t *testing.T) {
	table := synth.Songs(3, 100)
	rows := slices.Concat(scale.Span(0, 100), scale.Span(0, 30))
	copied := &dataset.Table{Features: matrix.Take(table.Features, rows), Labels: table.Labels.Take(rows)}
	notes := mustEnhance(t, copied, quick).Notices
	if notes = slices.DeleteFunc(notes, func(n notice.Note) bool { return n.Kind != duplicate.Copies }); len(notes) != 1 {
		t.Errorf("the notes on copies are %v", notes)
	}
}

func TestASampleHoldsEveryClass(t *testing.T) {
	const rows, classes = 400, 60
	table := &dataset.Table{Features: testkit.Normal(1, rows, 4), Labels: matrix.NewDense(rows, classes)}
	for i := range rows {
		table.Labels.Row(i)[min(i, classes-1)] = 1 // all classes but the last have one row
	}
	result := mustEnhance(t, table, clip2le.Options{NoRecode: true, Sample: 50})
	for i := range classes - 1 {
		if !slices.Contains(result.Sampled, i) {
			t.Fatalf("the sample lacks class %d", i)
		}
	}
	if len(result.Sampled) >= 50+classes || !hasNote(result.Notices, "sample") {
		t.Errorf("%d rows were sampled, with the notes %v", len(result.Sampled), result.Notices)
	}
}

func TestAPoorModelGetsAWarning(t *testing.T) {
	table := synth.Songs(3, 100)
	// Neither the features nor the labels tell these distributions.
	unrelated := methodFunc(func(enhance.Input) *matrix.Dense { return synth.Songs(4, 100).Truth })
	for _, method := range []enhance.Method{unrelated, enhance.Softmax{}} {
		result, _, err := clip2le.Fit(t.Context(), table, clip2le.Options{Method: method, NoRecode: true})
		if err != nil {
			t.Fatal(err)
		}
		_, poor := method.(methodFunc)
		if hasNote(result.Notices, "poor-model") != poor || slices.Contains(notice.Texts(result.Notices), "a remark of its own") != poor {
			t.Errorf("%T: the notes are %v", method, result.Notices)
		}
	}
}

func TestAFitPastTheMemoryIsRefusedBeforeItStarts(t *testing.T) {
	const rows, labels = 20_000, 1000
	table := &dataset.Table{Features: matrix.NewDense(rows, 1), Labels: matrix.NewDense(rows, labels)}
	defer memory.Pretend(int64(2 * memory.Floats(rows, labels)))()
	_, err := clip2le.Enhance(t.Context(), table, quick)
	if refusal, ok := errors.AsType[*notice.Error](err); !ok || refusal.Kind != notice.TooLarge || refusal.Try[0].Name != "sample" {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInAWorkerIsAnError(t *testing.T) {
	faulty := methodFunc(func(in enhance.Input) *matrix.Dense {
		parallel.For(100, 1, func(_, lo, _ int) { in.Labels.Row(lo * 1000) })
		return nil
	})
	if _, err := clip2le.Enhance(t.Context(), synth.Songs(3, 20), clip2le.Options{Method: faulty, NoRecode: true}); !errors.Is(err, parallel.Fault) {
		t.Errorf("got %v", err)
	}
}
