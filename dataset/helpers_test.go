package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset/internal/mat"
	"github.com/clip2le/clip2le/dataset/internal/npy"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

type rows = [][]float32

// file writes content under the name in a new folder.
func file(tb testing.TB, name, content string) string {
	tb.Helper()
	return beside(tb, filepath.Join(tb.TempDir(), name), name, content)
}

func beside(tb testing.TB, other, name, content string) string {
	tb.Helper()
	path := filepath.Join(filepath.Dir(other), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func load(tb testing.TB, path string, opts Options) *Table {
	tb.Helper()
	t, err := Load(tb.Context(), path, opts)
	must(tb, err)
	must(tb, matrix.Check(t.Features))
	return t
}

// values prints a matrix, so that NaN equals NaN.
func values(m matrix.Matrix) string {
	d := matrix.ToDense(m)
	return fmt.Sprint(d.Rows, "x", d.Cols, d.Data)
}

func wantRows(tb testing.TB, what string, got matrix.Matrix, want rows) {
	tb.Helper()
	wantEqual(tb, what, values(got), values(matrix.FromRows(want)))
}

func wantEqual(tb testing.TB, what string, got, want any) {
	tb.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		tb.Errorf("%s:\n got %.600s\nwant %.600s", what, g, w)
	}
}

func wantSameNumbers(tb testing.TB, got, want *Table) {
	tb.Helper()
	wantEqual(tb, "storage", fmt.Sprintf("%T", got.Features), fmt.Sprintf("%T", want.Features))
	wantEqual(tb, "features", values(got.Features), values(want.Features))
	wantEqual(tb, "labels", values(got.Labels), values(want.Labels))
}

func wantNote(tb testing.TB, notices []notice.Note, part string) {
	tb.Helper()
	wantText(tb, notice.Texts(notices), part)
}

func wantText(tb testing.TB, texts []string, part string) {
	tb.Helper()
	if !strings.Contains(strings.Join(texts, "\n"), part) {
		tb.Errorf("%q lack %q", texts, part)
	}
}

func gzipText(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	z.Close()
	return b.String()
}

func variable(name string, values rows) mat.Variable {
	return mat.Variable{Name: name, Values: matrix.FromRows(values)}
}

func matBytes(tb testing.TB, variables ...mat.Variable) string {
	tb.Helper()
	var b bytes.Buffer
	must(tb, mat.Write(&b, variables))
	return b.String()
}

// npyBytes returns a float32 NPY file with any order and shape.
func npyBytes(order, shape string, data ...float32) string {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': %s, 'shape': (%s), }\n", order, shape)
	b := bytes.NewBufferString(npy.Magic + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header)
	_ = npy.WriteValues(b, data)
	return b.String()
}

// wantTry checks that an error suggests an option.
func wantTry(tb testing.TB, err error, name, value string) {
	tb.Helper()
	typed, ok := errors.AsType[*notice.Error](err)
	if !ok || !slices.Contains(typed.Try, notice.Setting{Name: name, Value: value}) {
		tb.Errorf("error %v (%+v) does not suggest %s=%s", err, typed, name, value)
	}
}

// wantAdvice checks that one of a table's notes suggests an option.
func wantAdvice(tb testing.TB, t *Table, name, value string) {
	tb.Helper()
	if !slices.ContainsFunc(t.Notices, func(n notice.Note) bool { return slices.Contains(n.Try, notice.Setting{Name: name, Value: value}) }) {
		tb.Errorf("notes %+v do not suggest %s=%s", t.Notices, name, value)
	}
}
