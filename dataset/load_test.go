package dataset

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestBinarise(t *testing.T) {
	degrees := rows{{.5, .3, .2, 0}, {.4, .35, .25, 0}, {.25, .25, .25, .25}, {.2, .3, .3, .2}, {0, 0, 1, 0}, {nan, 1, 0, 0}}
	wantRows(t, "at 0.5", Binarise(matrix.FromRows(degrees), 0.5), rows{{1, 1, 0, 0}, {1, 1, 0, 0}, {1, 1, 1, 0}, {0, 1, 1, 0}, {0, 0, 1, 0}, {nan, nan, nan, nan}})
	wantRows(t, "a sum that only rounding lifts", Binarise(matrix.FromRows(rows{{.3, .2, .2, .2, .1}}), 0), rows{{1, 1, 1, 0, 0}})
	wantRows(t, "at 0.8", Binarise(matrix.FromRows(degrees[:1]), 0.8), rows{{1, 1, 1, 0}})
}

func TestSelectingColumns(t *testing.T) {
	path := file(t, "a.csv", "key,y/1,x_a,\"p, q\",Y 2,x_b\nk1,1,5,0,0,7\nk2,0,6,1,1,8\n")
	for _, c := range []struct {
		opts             Options
		features, labels string
	}{
		{Options{Labels: "y_2, y/1", ID: "KEY"}, "[x_a p, q x_b]", "[Y 2 y/1]"},
		{Options{Labels: "[yY]*", Features: "x_b,x_a"}, "[x_a x_b]", "[y/1 Y 2]"},
		{Options{Labels: "first:1,Y 2", ID: "key", Features: "*", Categorical: "x_a"}, "[x_a=5 x_a=6 p, q x_b]", "[y/1 Y 2]"},
		{Options{Labels: "p, q", Features: "last:1"}, "[x_b]", "[0 1]"},
	} {
		table := load(t, path, c.opts)
		wantEqual(t, "features", table.Schema.Features.EncodedNames(), c.features)
		wantEqual(t, "labels", table.Schema.Labels, c.labels)
	}
	for want, opts := range map[string]Options{
		`did you mean "x_a"`: {Labels: "x_aa"}, "last:9 does not fit": {Labels: "last:9"}, `no column matches "z*"`: {Labels: "z*"},
		"both a feature and a label": {Labels: "x_a,x_b", Features: "x_a"}, "both the id and a label": {Labels: "key", ID: "key"},
		"choosing the id": {ID: "nothing"}, "the mass": {Mass: 1},
	} {
		_, err := Load(t.Context(), path, opts)
		testkit.WantError(t, err, want)
	}
}

func TestLabelsInOneColumn(t *testing.T) {
	tags := rows{{1, 1}, {0, 1}, {0, 0}, {nan, nan}}
	for cells, want := range map[string]rows{
		"cat;dog\nDog\n\n?":                  tags,
		"\"dog, cat\"\ndog\n\nNA":            tags,
		"\"['cat', 'dog']\"\n['dog']\n[]\n?": tags,
		"dog\ncat\n\nCAT":                    {{0, 1}, {1, 0}, {nan, nan}, {1, 0}},
		"10\n9.0\n\n9":                       {{0, 1}, {1, 0}, {nan, nan}, {1, 0}},
	} {
		path := file(t, "a.csv", "x,t\n1,"+strings.ReplaceAll(cells, "\n", "\n1,"))
		wantRows(t, cells, load(t, path, Options{Labels: "t"}).Labels, want)
	}
	_, err := Load(t.Context(), file(t, "a.csv", "x,t\n1,2.5\n"), Options{Labels: "t"})
	testkit.WantError(t, err, "measurement")
	_, err = Load(t.Context(), file(t, "a.csv", "x,t\n1,cat\n"), Options{Labels: "t"})
	testkit.WantError(t, err, "at least two")
}

func TestDistributionsAreBinarisedAndKept(t *testing.T) {
	path := file(t, "a.csv", "x,a,b,c\n1,0.5,0.25,0.25\n2,0%,25%,75%\n")
	table := load(t, path, Options{Labels: "last:3"})
	wantRows(t, "labels", table.Labels, rows{{1, 1, 0}, {0, 0, 1}})
	wantRows(t, "truth", table.Truth, rows{{.5, .25, .25}, {0, .25, .75}})
	wantRows(t, "labels at 0.4", load(t, path, Options{Labels: "last:3", Mass: .4}).Labels, rows{{1, 0, 0}, {0, 0, 1}})
}

func TestWhatChangesIsCounted(t *testing.T) {
	content := "id,name,x,size,member,void,a,b\n0,n0,-,none,,,,1\n"
	for i := 1; i < 9; i++ {
		content += fmt.Sprintf("%d,n%[1]d,%[1]d,big,%s,,1,0\n", i, []string{"Yes", "no"}[i%2])
	}
	table := load(t, file(t, "a.csv", content), Options{Labels: "a,b"})
	wantEqual(t, "names", table.Schema.Features.EncodedNames(), "[x size=big size=none member]")
	wantRows(t, "features", matrix.Slice(table.Features, 0, 3), rows{{nan, 0, 1, nan}, {1, 1, 0, 0}, {2, 1, 0, 1}})
	wantRows(t, "labels", table.Labels.Slice(0, 1), rows{{nan, 1}})
	for _, note := range []string{`left out "id"`, `free text: "name"`, `no values: "void"`, "filled 2 missing feature cells", "1 missing label cell as unknown"} {
		wantNote(t, table.Notices, note)
	}
}

func TestUndeclaredLabels(t *testing.T) {
	for content, want := range map[string]string{
		"x,a,b\n1.5,0,1\n2,1,1\n":                         "last:2",
		",a,b,x\n0,no,yes,3\n1,yes,no,4\n":                "first:2",
		"x,a,y,b c,z\n3,0,3,1,3\n4,1,4,1,4\n":             "'a,b c'",
		"x,a,b\n3,.5,.5\n4,.1,.9\n":                       "last:2",
		"id,a,b\n1,3,0\n2,1,4\n":                          "last:2",
		"x,a,b\n" + strings.Repeat(".5,3,0\n.7,1,2\n", 3): "last:2",
		"x,$(pets),y\n3,cat;dog,3\n4,cat,4\n":             "'$(pets)'",
		"x,kind\n1.5,cat\n2,dog\n3,cat\n4.5,cat\n":        "kind",
	} {
		path := file(t, "a.csv", content)
		_, err := Load(t.Context(), path, Options{})
		e, ok := errors.AsType[*UndeclaredError](err)
		if !ok {
			t.Fatalf("%q: error %v", content, err)
		}
		wantEqual(t, "command", e.Command("clip2le", "it's.csv"), `clip2le 'it'"'"'s.csv' --labels `+want)
		load(t, path, Options{Labels: e.Spec})
	}
}

func TestLabelsFromASecondFile(t *testing.T) {
	features := file(t, "x.csv", "key,x\nk1,1\nk2,2\nk3,3\n")
	want := rows{{1, 0}, {0, 1}, {1, 1}}
	for _, labels := range []string{
		"a,b\n1,0\n0,1\n1,1\n", "1 0\n0 1\n1 1\n", "key,a,b\nk3,1,1\nk9,0,0\nk1,1,0\nk2,0,1\n", "tags\na\nb\na;b\n", "Labels\na;b\n1;0\n0;1\n1;1\n",
		npyBytes("False", "2, 3", 1, 0, 1, 0, 1, 1),
	} {
		wantRows(t, labels, load(t, features, Options{ID: "key", LabelsFile: file(t, "y", labels)}).Labels, want)
	}
	wantRows(t, "classes", load(t, features, Options{LabelsFile: file(t, "y", "cat\ndog\ncat\n")}).Labels, rows{{1, 0}, {0, 1}, {1, 0}})
	for labels, want := range map[string]string{"a,b\n1,0\n": "1 row of labels for 3 rows", "key,a,b\nk1,1,0\n": `"k2"`, "x,b\n1,0\n1,0\n0,1\n": "a feature and a label"} {
		_, err := Load(t.Context(), features, Options{ID: "key", LabelsFile: file(t, "y.csv", labels)})
		testkit.WantError(t, err, want)
	}
}

func TestGridFollowsChangingDensity(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, shares := range [][]float64{{.01}, {.9}, {.19}, {.21}, {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, .1}, {0, .1, 1}} {
		const cols, step = 200, 1500
		g, want, nonzero := newGrid(cols, false, func() int { return step }), matrix.NewDense(step*len(shares), cols), 0.0
		for i := range want.Rows {
			for j := range cols {
				if rng.Float64() < shares[i/step] {
					want.Row(i)[j], nonzero = 1+rng.Float32(), nonzero+1
				}
			}
			must(t, g.add(nil, want.Row(i)))
		}
		got := g.matrix()
		_, sparse := got.(*matrix.Sparse)
		if !slices.Equal(matrix.ToDense(got).Data, want.Data) || sparse != (nonzero/float64(len(want.Data)) <= sparseShare) {
			t.Errorf("shares %v: wrong values, or wrong storage %T", shares, got)
		}
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestWideSparseDataIsNeverDense(t *testing.T) {
	var content strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&content, "%d,2 %d:1 50000:2\n", i%2, 1+i)
	}
	path := file(t, "wide.svm", content.String())
	if bytes := allocated(func() { wantEqual(t, "values", len(load(t, path, Options{}).Features.(*matrix.Sparse).Val), 10000) }); bytes > 150e6 {
		t.Errorf("allocated %d bytes; a dense copy has 1e9", bytes)
	}
}

func TestStandardInputAndCancelling(t *testing.T) {
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	for _, content := range []string{cleanARFF, gzipText(matBytes(t, variable("x", rows{{1}, {2}, {3}}), variable("y", rows{{1, 2, 1}})))} {
		f, err := os.Open(file(t, "in", content))
		must(t, err)
		os.Stdin = f
		wantEqual(t, "rows", load(t, "-", Options{}).Labels.Rows, 3)
		f.Close()
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, file(t, "a.arff", cleanARFF), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want context.Canceled", err)
	}
	if _, err := Load(t.Context(), "no such file", Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("error %v, want os.ErrNotExist", err)
	}
}

func TestInspect(t *testing.T) {
	path := file(t, "a.csv", "key,x,same,a,b,c\nk,1.5,7,1,0,0\nk,,7,1,1,0\nm,3,7,0,0,0\n")
	s, err := Inspect(t.Context(), path, Options{Labels: "last:3", ID: "key"})
	must(t, err)
	wantEqual(t, "counts", []any{s.Rows, s.Features, s.Labels, s.Missing, s.Positives, s.Cardinality}, "[3 2 3 1 [2 1 0] 1]")
	for _, problem := range []string{`one value throughout: "same"`, `no row has: "c"`, "1 row without a positive", "id of an earlier row"} {
		wantText(t, []string{s.String()}, problem)
	}
	s, err = Inspect(t.Context(), path, Options{})
	must(t, err)
	wantNote(t, s.Problems, `likely "a", "b", "c"`)
	wantAdvice(t, &Table{Notices: s.Problems}, "labels", "last:3")
}

func TestPublicData(t *testing.T) {
	for name, want := range map[string]string{
		"le/Movie_binary.mat":                  "*matrix.Sparse 7755 1869 5 label0 true",
		"partial/lost.mat":                     "*matrix.Dense 1122 108 16 label0 true",
		"multilabel/mulan/medical.arff":        "*matrix.Sparse 978 1449 45 Class-0-593_70 false",
		"multilabel/mulan/Corel5k-sparse.arff": "*matrix.Sparse 5000 499 374 city false",
		"multilabel/meka/Enron.arff.bz2":       "*matrix.Sparse 1702 1001 53 A.A8 false",
		"multilabel/libsvm/yeast_test.txt":     "*matrix.Dense 917 103 14 0 false",
		"partial/uci/ecoli.arff":               "*matrix.Dense 336 7 8 cp false",
	} {
		table := load(t, testkit.Data(t, name), Options{})
		rows, cols := table.Features.Dims()
		wantEqual(t, name, fmt.Sprintf("%T %d %d %d %s %t", table.Features, rows, cols, table.Labels.Cols, table.Schema.Labels[0], table.Truth != nil), want)
	}
	wantText(t, load(t, testkit.Data(t, "multilabel/mulan/birds-train.arff"), Options{}).Schema.Labels, "Swainson's Thrush")
	_, err := Load(t.Context(), testkit.Data(t, "formats/mat73/simple.mat"), Options{})
	testkit.WantError(t, err, "v7.3", "-v7")
	stem := testkit.Data(t, "le/artificial_lible/Artificial") //nolint:misspell // The folder's name.
	pair := load(t, stem+".mat", Options{LabelsFile: stem + "_binary.mat"})
	wantEqual(t, "published 0/1 labels", values(Binarise(pair.Truth, 0)), values(pair.Labels))
}
