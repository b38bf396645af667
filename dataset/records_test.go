package dataset

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestRecordsKeepTheirOrderAcrossBlocks(t *testing.T) {
	const count = 70_001
	records := Records{count, []RecordColumn{
		IntColumn("row", func(k int) int { return k }),
		FloatColumn("score", func(k int) float64 { return []float64{-1e-5, math.NaN()}[k%2] }),
		LabelsColumn("labels", []string{"=a", "b"}, func(k int) []int { return [][]int{{0, 1}, nil}[k%2] }),
	}}
	for name, formats := range map[string][]string{
		"list.csv":   {"row,score,labels\n", "%d,-1e-05,\"'=a;b\"\n", "%d,,\n"},
		"list.jsonl": {"", `{"row":%d,"score":-1e-05,"labels":["=a","b"]}` + "\n", `{"row":%d,"score":null,"labels":[]}` + "\n"},
	} {
		var want strings.Builder
		want.WriteString(formats[0])
		for k := range count {
			fmt.Fprintf(&want, formats[1+k%2], k)
		}
		path := file(t, name, "")
		must(t, records.Save(path))
		wantEqual(t, name, readFile(t, path), want.String())
	}
}
