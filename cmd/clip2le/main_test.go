package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/matrix"
)

// quickRun is the main job on the file of inSongFolder, in a form that needs no ONNX Runtime.
const quickRun = "enhance songs.csv --labels last:6 --id song --prior none --epochs 3 "

type outcome struct {
	status         int
	stdout, stderr string
}

// runLine runs a command line whose words are separated by spaces.
func runLine(t *testing.T, line string) outcome {
	t.Helper()
	stdout, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	// The output file "-" is the process's own.
	defer func(old *os.File) { os.Stdout = old }(os.Stdout)
	os.Stdout = stdout
	var stderr bytes.Buffer
	status := newApp(strings.Fields(line), stdout, &stderr).run(t.Context())
	return outcome{status, fileText(t, stdout.Name()), stderr.String()}
}

func mustRunLine(t *testing.T, line string) outcome {
	t.Helper()
	o := runLine(t, line)
	if o.status != 0 {
		t.Fatalf("%s: exit status %d\n%s", line, o.status, o.stderr)
	}
	return o
}

func jsonOfLine(t *testing.T, line string) (object map[string]any) {
	t.Helper()
	if out := mustRunLine(t, line+" --json").stdout; json.Unmarshal([]byte(out), &object) != nil {
		t.Fatalf("%s printed no JSON object: %s", line, out)
	}
	return object
}

// inSongFolder moves to an empty folder, and writes songs.csv and truth.csv there.
func inSongFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	table := synth.Songs(0, 120)
	columns := slices.Concat(table.Schema.Features.EncodedNames(), table.Schema.Labels)
	for path, frame := range map[string]dataset.Frame{
		"songs.csv": table.Frame(columns, matrix.Join(matrix.ToDense(table.Features), table.Labels)),
		"truth.csv": table.Frame(table.Schema.Labels, table.Truth),
	} {
		if err := dataset.Write(path, frame); err != nil {
			t.Fatal(err)
		}
	}
}

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestFaultsGiveOneLineAndLeaveTheOutput(t *testing.T) {
	inSongFolder(t)
	putFile(t, "soft.csv", "earlier")
	putFile(t, "bad.csv", "x,a,b\n1,1,0\n2,-5,1\n")
	putFile(t, "bad.onnx", "no model")
	putFile(t, "bad.yaml", "methd: lp\n")
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"enhanec songs.csv -o soft.csv", 2, `did you mean "enhance"`},
		{"enhance", 2, "usage: clip2le enhance DATA"},
		{"export bad.onnx", 2, "required"},
		{quickRun, 2, "nothing to write"},
		{quickRun + "-o soft.csv --metod lp", 2, "did you mean --method"},
		{quickRun + "-o soft.csv --method postrior", 2, `did you mean "posterior"`},
		{quickRun + "-o soft.csv --encoder transformr", 2, `did you mean "transformer"`},
		{quickRun + "-o soft.csv --method lp --param alhpa=1", 2, `"alpha"`},
		{quickRun + "-o soft.csv --param mass", 2, "name=value"},
		{quickRun + "-o soft.csv --mass 1", 2, "between 0 and 1"},
		{quickRun + "-o soft.csv --threads -1", 2, "--threads"},
		{quickRun + "-o soft.csv --sample -1", 2, "--sample"},
		{quickRun + "-o soft.csv --ot-weight -1", 2, "weight"},
		{quickRun + "-o soft.csv --config bad.yaml", 2, `did you mean "method"`},
		{quickRun + "-o soft.csv --suspects ./soft.csv", 2, "both name"},
		{quickRun + "-o - --json", 2, "standard output"},
		{quickRun + "-o soft.csv --provider cuda --device 99", 1, ""},
		{quickRun + "-o songs.csv", 1, "also an input"},
		{quickRun + "-o soft.csv --save nowhere/model.onnx", 1, "cannot write"},
		{quickRun + "-o soft.csv --known nothing.csv", 1, "nothing.csv"},
		{quickRun + "-o soft.csv --labels hapy,sad", 1, `"happy"`},
		{"enhance bad.csv --labels a,b -o soft.csv", 1, "-5"},
		{"apply bad.onnx songs.csv -o soft.csv", 1, "not an ONNX file"},
	} {
		o := runLine(t, c.line)
		if o.status != c.status || !strings.Contains(o.stderr, c.want) || strings.Count(o.stderr, "\n") != 1 || o.stdout != "" {
			t.Errorf("%s: got %+v, want status %d and one line with %q", c.line, o, c.status, c.want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 6 || fileText(t, "soft.csv") != "earlier" {
		t.Errorf("the failures changed the folder: %v", entries)
	}
}

func TestFlagsBeatVariablesBeatTheConfigFile(t *testing.T) {
	inSongFolder(t)
	putFile(t, "run.yaml", "method: uniform\nno-recode: true\nlabels: [happy, sad, calm]\nid: song\noutput: soft.csv\n")
	const line = "enhance songs.csv --config run.yaml"
	if got := jsonOfLine(t, line); got["method"] != "uniform" || got["recoded"] != false || len(got["labels"].([]any)) != 3 {
		t.Errorf("from the file: %v", got)
	}
	t.Setenv("CLIP2LE_METHOD", "softmax")
	if got := jsonOfLine(t, line)["method"]; got != "softmax" {
		t.Errorf("with the variable: %v", got)
	}
	if got := jsonOfLine(t, line+" --method LP")["method"]; got != "lp" {
		t.Errorf("with the flag: %v", got)
	}
}

func TestConfigFileSetsAMethodsParameters(t *testing.T) {
	inSongFolder(t)
	putFile(t, "RUN.TOML", "method = 'softmax'\n[param]\nscale = 3\n")
	fromFile := mustRunLine(t, quickRun+"-o - --config RUN.TOML").stdout
	if fromFile != mustRunLine(t, quickRun+"-o - --method softmax --param scale=3").stdout {
		t.Error("the file and the flag give different results")
	}
	if fromFile == mustRunLine(t, quickRun+"-o - --method softmax").stdout {
		t.Error("the parameter has no effect")
	}
}
