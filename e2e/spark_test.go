//go:build interop

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

// localSpark has two workers, a JVM that starts quickly, and no web interface. It listens on the loopback address only.
const localSpark = "--master local[2] --conf spark.ui.enabled=false --conf spark.log.level=ERROR " +
	"--driver-java-options '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' --conf spark.ui.showConsoleProgress=false " +
	"--conf spark.driver.bindAddress=127.0.0.1 --conf spark.driver.host=127.0.0.1 pyspark-shell"

func TestInteropSparkEqualsApply(t *testing.T) {
	testkit.UsePythonPackage(t)
	root, clip2le := inDemoFolder(t)
	tiny.OwnCache(t)
	t.Setenv("PYSPARK_SUBMIT_ARGS", localSpark)
	t.Setenv("PYSPARK_PYTHON", os.Getenv("INTEROP_PYTHON"))
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	testkit.Python(t, filepath.Join(root, "e2e", "testdata", "spark_songs.py"), filepath.Join(root, "examples", "spark"), tiny.Text(t))

	for _, name := range []string{"served", "text"} {
		if parts, _ := filepath.Glob(name + "-soft/*.parquet"); len(parts) < 2 {
			t.Errorf("%s: Spark wrote %d partitions, want one or more for each worker", name, len(parts))
		}
		clip2le("apply " + name + ".onnx " + name + " --id song -o apply.csv")
		sameSoftLabels(t, name+".csv", "apply.csv")
		if !slices.Equal(names(t, name+".csv"), names(t, "apply.csv")) {
			t.Errorf("%s: the labels' names or the ids differ from apply's", name)
		}
	}
	var model struct {
		Rows     int
		Encoders []struct{ Column string }
	}
	if err := json.Unmarshal([]byte(clip2le("inspect --json text.onnx")), &model); err != nil {
		t.Fatal(err)
	}
	if model.Rows < 300 || model.Rows > 500 || len(model.Encoders) != 1 {
		t.Errorf("got %+v, want a model of about 400 rows and one text column", model)
	}
}

// names returns the label names of a file of soft labels, and then its ids.
func names(t *testing.T, path string) []string {
	t.Helper()
	frame, err := dataset.ReadSoft(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(frame.Names, frame.IDs)
}
