//go:build cgo

package e2e

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/testkit"
)

// These tests hold the README's figures on those of the public sets that are quick and need no
// pretrained model. They run the defaults, and measure as docs/results.md does.

func TestSoftLabelsBeatTheBestPeerOnRealVotes(t *testing.T) {
	// No run may lose to its best peer by more than a seed's worth, and together they must keep a clear lead.
	const worstRatio, meanRatio = 1.02, 0.84
	runs := []struct {
		set, protocol string
		bestPeer      float64 // its squared error
	}{
		{"music_genre", "one", 0.4050}, {"music_genre", "three", 0.2755}, {"music_genre", "majority", 0.1311},
		{"emotify", "one", 0.0659}, {"emotify", "three", 0.0588}, {"emotify", "majority", 0.1439},
	}
	var ratios []float64
	for _, run := range runs {
		file := func(name string) string { return testkit.Data(t, "votes/"+run.set+"/"+name+".csv") }
		read := dataset.Options{ID: "id", LabelsFile: file(run.protocol), Labels: "label"}
		kind, scoring := enhance.Votes, file("rest")
		switch run.protocol {
		case "three":
			read = dataset.Options{ID: "id", Votes: file(run.protocol)}
		case "majority":
			kind, scoring = enhance.Consensus, file("all")
		}
		table := testkit.Must(dataset.Load(t.Context(), file("items"), read))
		result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{LabelsAre: kind}))
		ratio := squaredError(t, table, result, scoring) / run.bestPeer
		if t.Logf("%s, %s: %.3f times the best peer's squared error", run.set, run.protocol, ratio); ratio > worstRatio {
			t.Errorf("%s, %s loses to its best peer", run.set, run.protocol)
		}
		ratios = append(ratios, ratio)
	}
	mean := geometricMean(ratios)
	if t.Logf("geometric mean %.3f", mean); mean > meanRatio {
		t.Errorf("the mean is above %g", meanRatio)
	}
}

func TestCleanedLabelsBeatMajorityVoteOnRealCrowds(t *testing.T) {
	// No set may fall a point below majority vote. The mean is about 0.825, and the best peer's 0.809.
	const worstLoss, leastMean = 0.01, 0.82
	majority := map[string]float64{
		"adult": 0.7583, "bird": 0.7593, "cf": 0.8822, "cf_amt": 0.8533, "labelme": 0.7660,
		"music": 0.7042, "sp": 0.8859, "trec": 0.6514, "web": 0.7307, "zc_in": 0.7404,
	}
	var mean float64
	for set, counted := range majority {
		votes := testkit.Data(t, "crowd/"+set+"/votes.csv")
		table := testkit.Must(dataset.Load(t.Context(), votes, dataset.Options{Votes: votes}))
		result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{}))
		_, gold := readByID(t, testkit.Data(t, "crowd/"+set+"/gold.csv"))
		var right, scored float64
		for i, cleaned := range result.Fit.Cleaned() {
			truth, known := gold[table.IDs[i]]
			if !known {
				continue
			}
			scored++
			if table.Schema.Labels[cleaned.Labels[0]] == truth[0] {
				right++
			}
		}
		accuracy := right / scored
		if t.Logf("%s: accuracy %.3f, and %.3f by majority vote", set, accuracy, counted); !(accuracy >= counted-worstLoss) {
			t.Errorf("%s falls below majority vote", set)
		}
		mean += accuracy / float64(len(majority))
	}
	if t.Logf("mean %.3f", mean); mean < leastMean {
		t.Errorf("the mean is below %g", leastMean)
	}
}

func TestRecoveryBeatsThePaperOnTheBenchmark(t *testing.T) {
	// The README's 0.85 on all 13 sets is 0.82 on these, which hold the worst one and the best.
	const meanRatio = 0.835
	var ratios []float64
	for _, set := range []struct {
		name      string
		published float64 // the paper's best Chebyshev distance
	}{{"SJAFFE", 0.056}, {"Yeast_alpha", 0.010}, {"Yeast_cold", 0.050}, {"Yeast_diau", 0.041}, {"Yeast_spoem", 0.070}} {
		table := testkit.Must(dataset.Load(t.Context(), testkit.Data(t, "le/"+set.name+"_binary.mat"), dataset.Options{}))
		result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{}))
		ratio := testkit.Must(evaluate.Score(result.Distribution, table.Truth, nil)).Chebyshev / set.published
		t.Logf("%s: %.3f times the paper's best", set.name, ratio)
		ratios = append(ratios, ratio)
	}
	mean := geometricMean(ratios)
	if t.Logf("geometric mean %.3f", mean); mean > meanRatio {
		t.Errorf("the mean is above %g", meanRatio)
	}
}

// squaredError scores the result against the shares in a file of counts: summed over labels, as a mean over rows.
func squaredError(t *testing.T, table *dataset.Table, result *clip2le.Result, countsFile string) float64 {
	t.Helper()
	labels, counts := readByID(t, countsFile)
	var sum float64
	for i, id := range table.IDs {
		var votes []float64
		var total float64
		for _, cell := range counts[id] {
			count := testkit.Must(strconv.ParseFloat(cell, 64))
			votes = append(votes, count)
			total += count
		}
		for j, label := range labels {
			miss := votes[j] / total
			if at := slices.Index(table.Schema.Labels, label); at >= 0 {
				miss -= float64(result.Distribution.Row(i)[at])
			}
			sum += miss * miss
		}
	}
	return sum / float64(table.Rows())
}

// readByID returns the names and the rows of a CSV file, both without its first column, which holds ids.
func readByID(t *testing.T, path string) (names []string, rows map[string][]string) {
	t.Helper()
	file := testkit.Must(os.Open(path))
	defer file.Close()
	records := testkit.Must(csv.NewReader(file).ReadAll())
	rows = make(map[string][]string)
	for _, record := range records[1:] {
		rows[record[0]] = record[1:]
	}
	return records[0][1:], rows
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, v := range values {
		logs += math.Log(v)
	}
	return math.Exp(logs / float64(len(values)))
}
