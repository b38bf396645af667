//go:build cgo

package pretrained

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/notice"
)

func TestAVectorDependsOnItsValueAlone(t *testing.T) {
	t.Setenv(vectorcache.LimitVariable, "0")
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(3))
	for e, values := range map[*Encoder][]string{mustOpen(t, Text, tiny.Text(t)): sentences(200), mustOpen(t, Image, tiny.Image(t)): imageFiles(t, 9)} {
		together, _ := mustEncode(t, e, values...)
		for i, value := range values {
			alone, _ := mustEncode(t, e, value)
			testkit.Close(t, value, together.Row(i), alone.Data, 0)
		}
		if slices.Equal(together.Row(0), together.Row(1)) || together.Cols != tiny.Width {
			t.Errorf("two values both gave %v", together.Row(0))
		}
	}
}

func TestRepeatedValuesAreEncodedOnceAndMissingOnesNever(t *testing.T) {
	t.Setenv(vectorcache.LimitVariable, "0")
	paths := imageFiles(t, 2)
	twin := filepath.Join(t.TempDir(), "twin.jpg")
	testkit.Must(0, os.WriteFile(twin, testkit.Must(os.ReadFile(paths[0])), 0o600))
	for e, values := range map[*Encoder][]string{
		mustOpen(t, Text, tiny.Text(t)):   {"", "good film", "bad", " Good  FILM\n", "bad", " \t"},
		mustOpen(t, Image, tiny.Image(t)): {"", paths[0], paths[1], twin, paths[1], " "},
	} {
		vectors, encoded := mustEncode(t, e, values...)
		if encoded != 2 || !slices.Equal(vectors.Row(1), vectors.Row(3)) || !slices.Equal(vectors.Row(2), vectors.Row(4)) {
			t.Errorf("%d of %q were encoded, or equal ones differ", encoded, values)
		}
		for _, v := range slices.Concat(vectors.Row(0), vectors.Row(5)) {
			if !math.IsNaN(float64(v)) {
				t.Fatalf("a missing value has %g", v)
			}
		}
		if none, _ := mustEncode(t, e); none.Rows != 0 || none.Cols != tiny.Width {
			t.Errorf("no values gave %d x %d", none.Rows, none.Cols)
		}
	}
}

func TestALaterRunEncodesOnlyWhatIsNew(t *testing.T) {
	tiny.OwnCache(t)
	folder, texts := tiny.Text(t), sentences(400)
	ctx, cancel := context.WithCancel(t.Context())
	ctx = notice.Listen(ctx, notice.Listener{Step: func(stage string, done, _ int) {
		if stage == "encode c" && done >= 100 {
			cancel()
		}
	}})
	if _, _, err := mustOpen(t, Text, folder).Encode(ctx, "c", texts); !errors.Is(err, context.Canceled) {
		t.Fatalf("error %v", err)
	}
	resumed, afterCancel := mustEncode(t, mustOpen(t, Text, folder), texts...)
	cached, again := mustEncode(t, mustOpen(t, Text, tiny.Text(t)), texts...)
	if afterCancel > 300 || again != 0 || !slices.Equal(resumed.Data, cached.Data) {
		t.Errorf("%d were encoded after an interruption, and %d after a whole run", afterCancel, again)
	}
	tiny.Write(t, folder, "1_Pooling/config.json", `{"pooling_mode": "cls"}`)
	if _, encoded := mustEncode(t, mustOpen(t, Text, folder), texts...); encoded != len(texts) {
		t.Errorf("another model encoded only %d", encoded)
	}
}

func TestAnImageIsCachedByItsContent(t *testing.T) {
	tiny.OwnCache(t)
	e, paths := mustOpen(t, Image, tiny.Image(t)), imageFiles(t, 2)
	before, _ := mustEncode(t, e, paths...)
	testkit.Must(0, os.Rename(paths[1], paths[0]))
	if after, encoded := mustEncode(t, e, paths[0]); encoded != 0 || !slices.Equal(after.Data, before.Row(1)) {
		t.Errorf("a replaced file kept its old vector, or was encoded %d times", encoded)
	}
}

func TestNotesSumUpAColumnsBlocks(t *testing.T) {
	t.Setenv(vectorcache.FolderVariable, filepath.Join(imageFiles(t, 1)[0], "below a file"))
	t.Setenv(vectorcache.LimitVariable, "")
	c := mustOpen(t, Text, tiny.Text(t)).Column("review")
	fits := strings.Repeat("good ", tiny.MaxTokens-2)
	testkit.Must(c.Encode(t.Context(), []string{fits, fits + "film", ""}))
	testkit.Must(c.Encode(t.Context(), []string{strings.Repeat("猫", 1e5)}))
	notes := c.Notes()
	var kinds []notice.Kind
	for _, note := range notes {
		kinds = append(kinds, note.Kind)
	}
	if !slices.Equal(kinds, []notice.Kind{EmptyCells, LongTexts, TextsCut, UnknownWords, NotCached}) {
		t.Fatalf("notes %+v", notes)
	}
	for k, want := range []string{"empty in 1 of 4 rows", `2 of 3 texts in column "review"`, `1 of 3 texts in column "review"`} {
		if !strings.Contains(notes[k].Text, want) {
			t.Errorf("the note %q lacks %q", notes[k].Text, want)
		}
	}
}

func TestAColumnThatTheModelCannotReadGetsAWarning(t *testing.T) {
	tiny.OwnCache(t)
	e := mustOpen(t, Text, tiny.Text(t))
	for _, c := range []struct {
		repository, text string
		want             notice.Kind
	}{
		{DefaultText, " ", EmptyCells},
		{DefaultText, "der film war schlecht", UnknownWords},
		{DefaultText, "the film was awful", ""},
		{"some/multilingual-model", "der film war schlecht", ""},
	} {
		e.identity.Repository = c.repository
		_, notes, err := e.Encode(t.Context(), "review", []string{c.text})
		var got notice.Kind
		if len(notes) > 0 && notes[0].Warning {
			got = notes[0].Kind
		}
		if err != nil || got != c.want {
			t.Errorf("%+v: got %+v, %v", c, notes, err)
		}
	}
}

func TestABadImageIsNamedByRowAndPath(t *testing.T) {
	tiny.OwnCache(t)
	e, good, folder := mustOpen(t, Image, tiny.Image(t)), imageFiles(t, 3), t.TempDir()
	tiny.Write(t, folder, "page.png", "<html>")
	tiny.Write(t, folder, "cut.png", string(testkit.Must(os.ReadFile(good[0]))[:60]))
	for _, c := range []struct {
		path, want string
		early      bool
	}{
		{filepath.Join(folder, "lost.png"), "the first of 2", true},
		{"https://example.invalid/a.png", "never downloaded", true},
		{filepath.Join(folder, "page.png"), "not a JPEG", true},
		{filepath.Join(folder, "cut.png"), "damaged", false},
	} {
		column := e.Column("photo")
		testkit.Must(column.Encode(t.Context(), []string{"", ""}))
		_, err := column.Encode(t.Context(), append(slices.Clone(good), c.path, c.path))
		testkit.WantError(t, err, `row 6, column "photo"`, filepath.Base(c.path), c.want)
		if !errors.Is(err, notice.BadData) || c.early && column.encoded > 0 {
			t.Errorf("%v came after %d images were encoded", err, column.encoded)
		}
	}
}
