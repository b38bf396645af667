//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

// writeSongs writes 200 songs whose second feature is one of the genres, and whose third is yes or no.
// Each kind of column has a gap. The labels are left out unless labelled.
func writeSongs(t *testing.T, path string, labelled bool, genres ...string) {
	t.Helper()
	var b strings.Builder
	for i, line := range strings.Split(read(t, "songs.csv"), "\n")[:201] {
		cells := strings.Split(line, ",")
		cells[2], cells[3] = genres[i%len(genres)], []string{"yes", "No"}[i%2]
		switch i {
		case 0:
			cells[2], cells[3] = "genre", "live"
		case 5, 6, 7:
			cells[i-4] = ""
		}
		if !labelled {
			cells = cells[:len(cells)-6]
		}
		b.WriteString(strings.Join(cells, ",") + "\n")
	}
	write(t, path, b.String())
}

func TestInteropPythonAndNodeEqualApply(t *testing.T) {
	root, clip2le := inDemoFolder(t)
	writeSongs(t, "train.csv", true, "Folk", "JazzFunk", "Hard rock")
	writeSongs(t, "new.csv", false, "Folk", "folk", "jAZZfunk", " HARD  rock", "polka", "NA", "Hard rock")
	clip2le("enhance train.csv --labels last:6 --id song --save model.onnx")
	clip2le("export model.onnx --inputs columns -o served.onnx")
	clip2le("apply model.onnx new.csv -o apply.csv")

	write(t, "python.csv", string(testkit.Python(t, filepath.Join(root, "examples", "python", "apply.py"), "served.onnx", "new.csv")))
	sameSoftLabels(t, "python.csv", "apply.csv")

	for _, name := range []string{"apply.mjs", "package.json", ".npmrc"} {
		write(t, name, read(t, filepath.Join(root, "examples", "node", name)))
	}
	command(t, ".", nil, "npm", "install", "--no-audit", "--no-fund")
	write(t, "model.json", clip2le("inspect model.onnx --json"))
	write(t, "node.csv", command(t, ".", nil, "node", "apply.mjs", "served.onnx", "model.json", "new.csv"))
	sameSoftLabels(t, "node.csv", "apply.csv")
}

func TestInteropEveryEncoderWithEveryPriorSaves(t *testing.T) {
	root, clip2le := inDemoFolder(t)
	// Our own encoders meet the contracts of a user's files.
	clip2le("export songs.onnx --part features -o encoder.onnx")
	clip2le("export songs.onnx --part labels -o prior.onnx")
	head(t, "songs.csv", "songs.csv", 60)
	if err := os.Mkdir("saved", 0o777); err != nil {
		t.Fatal(err)
	}
	var stems []string
	for e, encoder := range []string{"mlp", "cnn", "transformer", "encoder.onnx"} {
		for p, prior := range []string{"none", "builtin", "prior.onnx", "hf:Xenova/all-MiniLM-L6-v2"} {
			stem, flags := fmt.Sprintf("saved/e%dp%d", e, p), songs+"--epochs 2 --encoder "+encoder+" --prior "+prior
			clip2le("recode " + flags + " -o " + stem + ".npz")
			clip2le("enhance " + flags + " --method lp --save " + stem + ".onnx")
			clip2le("apply " + stem + ".onnx songs.csv -o " + stem + ".npy")
			stems = append(stems, stem)
		}
	}
	var largest map[string]float64
	out := testkit.Python(t, append([]string{filepath.Join(root, "e2e", "testdata", "check_models.py"), "songs.csv"}, stems...)...)
	if err := json.Unmarshal(out, &largest); err != nil || len(largest) != len(stems) {
		t.Fatalf("%v in %s", err, out)
	}
	for stem, difference := range largest {
		if difference > 1e-4 {
			t.Errorf("%s is off by %g", stem, difference)
		}
	}
}

func TestInteropPyTorchLearnsMoreFromSoftLabels(t *testing.T) {
	testkit.UsePythonPackage(t)
	out := testkit.Python(t, filepath.Join(testkit.Root(t), "examples", "pytorch", "train.py"), "--splits", "1")
	var accuracy struct {
		Clean, Noisy struct{ Hard, Smoothed, Soft float64 }
	}
	if err := json.Unmarshal(out, &accuracy); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	t.Logf("%+v", accuracy)
	// One split has 540 test rows, so its accuracy has a standard error of about this much.
	const chance = 0.01
	clean, noisy := accuracy.Clean, accuracy.Noisy
	if clean.Soft < clean.Hard-chance || noisy.Soft < max(noisy.Hard, noisy.Smoothed)+3*chance {
		t.Error("soft labels should cost nothing on clean labels, and gain clearly on wrong ones")
	}
}
