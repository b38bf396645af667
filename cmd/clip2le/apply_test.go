//go:build cgo

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

// editRows applies edit to the cells of each line of a plain CSV text.
func editRows(text string, edit func(cells []string) []string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.Join(edit(strings.Split(strings.TrimSpace(line), ",")), ",") + "\n")
	}
	return b.String()
}

func TestApplyMatchesColumnsByName(t *testing.T) {
	inSongFolder(t)
	mustRunLine(t, quickRun+"--save model.onnx")
	want := mustRunLine(t, "apply model.onnx songs.csv -o -").stdout
	if !strings.HasPrefix(want, "song,happy,sad,") || strings.Count(want, "\n") != 121 {
		t.Fatalf("got %.200s", want)
	}
	songs := fileText(t, "songs.csv")
	putFile(t, "reversed.csv", editRows(songs, func(cells []string) []string { slices.Reverse(cells); return cells }))
	if mustRunLine(t, "apply model.onnx reversed.csv -o -").stdout != want {
		t.Error("reversing the columns changed the result")
	}
	putFile(t, "short.csv", editRows(songs, func(cells []string) []string { return slices.Delete(cells, 2, 3) }))
	if o := runLine(t, "apply model.onnx short.csv -o soft.csv"); o.status != exitFailure || !strings.Contains(o.stderr, "loudness") {
		t.Errorf("without a column: %+v", o)
	}
}

func TestExportedPartsRunAlone(t *testing.T) {
	inSongFolder(t)
	mustRunLine(t, "recode songs.csv --labels last:6 --id song --prior none --epochs 2 --code-width 2 --save both.onnx")
	both := mustRunLine(t, "apply both.onnx songs.csv -o -").stdout
	for part, from := range map[string]int{"features": 1, "labels": 3} {
		mustRunLine(t, "export both.onnx -o part.onnx --part "+part)
		want := editRows(both, func(cells []string) []string { return []string{cells[0], cells[from], cells[from+1]} })
		if got := mustRunLine(t, "apply part.onnx songs.csv -o -").stdout; got != want {
			t.Errorf("%s: got %.100s, want %.100s", part, got, want)
		}
		if inputs := jsonOfLine(t, "inspect part.onnx")["inputs"].([]any); len(inputs) != 1 {
			t.Errorf("%s: the inputs are %v", part, inputs)
		}
	}
}

func TestApplyTakesRowsWithoutLabels(t *testing.T) {
	inSongFolder(t)
	mustRunLine(t, quickRun+"--save model.onnx")
	putFile(t, "new.csv", editRows(fileText(t, "songs.csv"), func(cells []string) []string { return cells[:len(cells)-6] }))
	o := mustRunLine(t, "apply model.onnx new.csv -o -")
	if strings.Count(o.stdout, "\n") != 121 || !strings.Contains(o.stderr, "120 of 120 rows have no labels") {
		t.Errorf("got %.200v", o)
	}
	if columns := jsonOfLine(t, "export model.onnx --inputs columns -o served.onnx")["columns"].([]any); len(columns) != 16 {
		t.Errorf("the served model has the inputs %v", columns)
	}
	for _, flags := range []string{"", " --inputs columns --part labels"} {
		if o := runLine(t, "export model.onnx -o served.onnx"+flags); o.status != exitUsage {
			t.Errorf("export%s: %+v", flags, o)
		}
	}
}

func TestATextModelExportsItsEncoder(t *testing.T) {
	tiny.OwnCache(t)
	t.Chdir(t.TempDir())
	putFile(t, "notes.csv", "note,mood\ngood film,up\nbad food,down\ngreat sky,up\nawful sea,down\n")
	mustRunLine(t, "enhance notes.csv --text note --labels mood --no-recode --save model.onnx --text-model "+tiny.Text(t))
	outputs := jsonOfLine(t, "export model.onnx --part text -o text.onnx")["outputs"].([]any)
	if width := outputs[0].(map[string]any)["width"]; width != float64(tiny.Width) {
		t.Errorf("the encoder gives %v", outputs)
	}
	if o := runLine(t, "export model.onnx --part image -o image.onnx"); !strings.Contains(o.stderr, "no image column") {
		t.Errorf("got %+v", o)
	}
}
