//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

const (
	reviewRows = 100_000
	// reviewedRows is a long day's decisions, which every further one has to write again.
	reviewedRows = 2000
	reviewTurns  = 21
	// reviewTarget is the longest wait that feels like none.
	reviewTarget = 100 * time.Millisecond
)

// TestReview times the review's requests on a large table with votes and text: at rest, and then while a refit runs.
func TestReview(t *testing.T) {
	address := startReview(t)
	get := func(path string) func(int) *http.Request {
		return func(turn int) *http.Request {
			return testkit.Must(http.NewRequest(http.MethodGet, address+strings.ReplaceAll(path, "#", fmt.Sprint(turn)), nil))
		}
	}
	decide := func(turn int) *http.Request {
		body := fmt.Sprintf(`{"row":%d,"labels":[0]}`, reviewedRows+turn)
		return testkit.Must(http.NewRequest(http.MethodPost, address+"decide", strings.NewReader(body)))
	}
	timeRequests(t, "a style sheet, as a baseline", get("static/queue.css"))
	timeRequests(t, "the whole page", get(""))
	timeRequests(t, "the next row", get("parts?at=#"))
	timeRequests(t, "a search", get("parts?search="+tiny.Words[len(tiny.Words)-1]+"+#"))
	timeRequests(t, "one annotator's rows", get("parts?annotator=#"))
	timeRequests(t, "one pair's rows", get("parts?pair=0_1"))
	timeRequests(t, "similar rows and telling values", get("why?row=#"))
	timeRequests(t, "the summary", get("summary"))
	timeRequests(t, "the agreement", get("agreement"))
	timeRequests(t, "all annotators", get("annotators"))
	timeRequests(t, "one annotator", get("annotators?annotator=#"))
	timeRequests(t, "a decision", decide)

	time.Sleep(time.Second) // the refit waits that long for more decisions
	timeRequests(t, "the next row, during a refit", get("parts?at=#"))
	timeRequests(t, "a decision, during a refit", func(turn int) *http.Request { return decide(reviewTurns + turn) })
	start := time.Now()
	send(t, get("download/soft.csv")(0))
	t.Logf("the refit's rest, another, and the soft labels: %.1f s", time.Since(start).Seconds())
}

// startReview returns the address of a review of generated rows.
func startReview(t *testing.T) string {
	dir := t.TempDir()
	items, ballots := writeBallots(t, dir, reviewRows)
	addTexts(t, items)
	checked := bytes.NewBufferString("id,label\n")
	for i := range reviewedRows {
		fmt.Fprintf(checked, "%d,c%d\n", i, i%10)
	}
	verified := filepath.Join(dir, "verified.csv")
	if err := os.WriteFile(verified, checked.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	tiny.OwnCache(t)
	server := exec.CommandContext(t.Context(), binary, "review", items, "--id", "id", "--votes", ballots, "--verified", verified,
		"--text", "text", "--text-model", tiny.Text(t), "--no-recode", "--no-browser", "--quiet")
	server.Stderr = t.Output()
	stdout := testkit.Must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	return strings.TrimSpace(testkit.Must(bufio.NewReader(stdout).ReadString('\n')))
}

// addTexts gives each row of a CSV file 30 random words.
func addTexts(t *testing.T, path string) {
	rng := rand.New(rand.NewPCG(1, 2))
	var table bytes.Buffer
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(path)))) {
		words := []string{"text"}
		if table.Len() > 0 {
			words = make([]string, 30)
			for k := range words {
				words[k] = tiny.Words[rng.IntN(len(tiny.Words))]
			}
		}
		fmt.Fprintf(&table, "%s,%q\n", strings.TrimSpace(line), strings.Join(words, " "))
	}
	if err := os.WriteFile(path, table.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

func timeRequests(t *testing.T, what string, request func(turn int) *http.Request) {
	t.Helper()
	var times []time.Duration
	for turn := range reviewTurns {
		start := time.Now()
		send(t, request(turn))
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	median, slowest := times[reviewTurns/2], times[reviewTurns-1]
	t.Logf("%-32s median %5.1f ms, %.2f of the target; slowest %5.1f ms", what, 1000*median.Seconds(), median.Seconds()/reviewTarget.Seconds(), 1000*slowest.Seconds())
}

func send(t *testing.T, request *http.Request) {
	t.Helper()
	response := testkit.Must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	if body := testkit.Must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %s", request.URL.Path, response.Status, body)
	}
}
