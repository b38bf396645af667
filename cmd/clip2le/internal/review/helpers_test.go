package review

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
)

// desk is a review under test. Its requests go straight to the handler.
type desk struct {
	*Server
	t    *testing.T
	file string
}

func votedSongs() *dataset.Table { return synth.Voted(synth.Songs(1, 120), 1, 3) }

// refitOf fits the table's numbers. Its texts and images are only shown, so no encoder is needed.
func refitOf(table *dataset.Table) Refit {
	numbers := *table
	numbers.Content, numbers.Schema.Content = nil, nil
	return func(ctx context.Context, verified *enhance.KnownRows) (*Fitted, error) {
		result, err := clip2le.Enhance(ctx, &numbers, clip2le.Options{NoRecode: true, Suspects: true, Clean: true, Verified: verified})
		if err != nil {
			return nil, err
		}
		run := report.Run{
			Findings: findings.New(table, result), Name: "songs.csv", Agreement: table.Ballots.Agreement(nil),
			Annotators: result.Fit.Annotators(), Questions: result.Fit.AskNext(), SelfCheck: result.Fit.Check(),
		}
		countVerified := func(_ context.Context, path string) error {
			return os.WriteFile(path, fmt.Append(nil, len(verified.Rows), " verified"), 0o666)
		}
		return &Fitted{Run: run, OwnColumns: true, Downloads: map[string]func(context.Context, string) error{SoftFile: countVerified}}, nil
	}
}

func newDesk(t *testing.T, table *dataset.Table) *desk {
	t.Helper()
	return deskOn(t, table, filepath.Join(t.TempDir(), "verified.csv"))
}

func deskOn(t *testing.T, table *dataset.Table, file string) *desk {
	t.Helper()
	ledger := testkit.Must(OpenLedger(t.Context(), file, table))
	t.Cleanup(ledger.Close)
	refit := refitOf(table)
	address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 8350}
	return &desk{NewServer(address, ledger, testkit.Must(refit(t.Context(), ledger.Verified())), refit), t, file}
}

func (d *desk) do(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	d.handler().ServeHTTP(w, r)
	return w
}

func (d *desk) request(method, path, body string) *httptest.ResponseRecorder {
	return d.do(httptest.NewRequest(method, d.Address()+path, strings.NewReader(body)))
}

func (d *desk) get(path string) string {
	d.t.Helper()
	w := d.request(http.MethodGet, path, "")
	if w.Code != http.StatusOK {
		d.t.Fatalf("GET %s: %d %s", path, w.Code, w.Body)
	}
	return w.Body.String()
}

func (d *desk) tryDecide(row int, was, labels []int) *httptest.ResponseRecorder {
	body := testkit.Must(json.Marshal(map[string]any{"row": row, "was": was, "labels": labels}))
	return d.request(http.MethodPost, "decide", string(body))
}

func (d *desk) mustDecide(row int, was, labels []int) {
	d.t.Helper()
	if w := d.tryDecide(row, was, labels); w.Code != http.StatusOK {
		d.t.Fatalf("deciding on row %d: %d %s", row, w.Code, w.Body)
	}
}

// shownRow is what the page tells its script of the current row.
type shownRow struct {
	Row               int
	Was, Keep, Accept []int
}

func (d *desk) shown(query string) (row shownRow) {
	d.t.Helper()
	match := regexp.MustCompile(`data-row="([^"]*)"`).FindStringSubmatch(d.get("parts?" + query))
	if match == nil || json.Unmarshal([]byte(html.UnescapeString(match[1])), &row) != nil {
		d.t.Fatalf("%s shows no row", query)
	}
	return row
}

// listed returns the rows that a part of the page links to.
func (d *desk) listed(path string) (rows []int) {
	d.t.Helper()
	for _, match := range regexp.MustCompile(`href="\?row=(\d+)"`).FindAllStringSubmatch(d.get(path), -1) {
		rows = append(rows, testkit.Must(strconv.Atoi(match[1])))
	}
	return rows
}

func (d *desk) onDisk() string { return string(testkit.Must(os.ReadFile(d.file))) }

func (d *desk) wantIn(text string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.t.Errorf("found no %q in %.600s", part, text)
		}
	}
}
