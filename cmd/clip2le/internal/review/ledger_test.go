package review

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/testkit"
)

func TestDecisionsAreOnDiskAndARestartGoesOn(t *testing.T) {
	table := votedSongs()
	d := newDesk(t, table)
	first := d.shown("").Row
	d.mustDecide(first, nil, []int{2})
	if want := fmt.Sprintf("song,label\n%s,%s\n", table.IDs[first], table.Schema.Labels[2]); d.onDisk() != want {
		t.Errorf("got %q, want %q", d.onDisk(), want)
	}
	d.ledger.Close()

	d = deskOn(t, table, d.file)
	if d.shown("").Row == first || d.shown("show=checked").Row != first {
		t.Error("after a restart, the decided row is not among the checked ones")
	}
	d.mustDecide(first, []int{2}, nil)
	if d.onDisk() != "song,label\n" {
		t.Errorf("after taking it back, got %q", d.onDisk())
	}
}

func TestATabCannotOverwriteWhatItHasNotSeen(t *testing.T) {
	d := newDesk(t, votedSongs())
	d.mustDecide(7, nil, []int{1})
	before := d.onDisk()
	if w := d.tryDecide(7, nil, []int{2}); w.Code != http.StatusConflict || d.onDisk() != before {
		t.Errorf("got %d, and the file %q", w.Code, d.onDisk())
	}
	d.mustDecide(7, nil, []int{1}) // the same again is no conflict
	d.mustDecide(7, []int{1}, []int{2})
}

func TestDecisionsAtOnceAreAllKept(t *testing.T) {
	table := votedSongs()
	d := newDesk(t, table)
	var tabs sync.WaitGroup
	for row := range 20 {
		tabs.Go(func() {
			d.tryDecide(row, nil, []int{row % 6})
			d.request(http.MethodGet, "parts", "")
		})
	}
	tabs.Wait()
	if saved := testkit.Must(dataset.LoadVerified(t.Context(), d.file, table)); saved.Len() != 20 {
		t.Errorf("got %d rows, want 20", saved.Len())
	}
}

func TestASecondReviewOfOneFileIsRefused(t *testing.T) {
	table := votedSongs()
	d := newDesk(t, table)
	other := filepath.Join(t.TempDir(), "link.csv")
	if err := os.Symlink(d.file, other); err != nil {
		t.Skip(err)
	}
	for _, path := range []string{d.file, other} {
		_, err := OpenLedger(t.Context(), path, table)
		testkit.WantError(t, err, "another review is writing")
	}
}

func TestWhatAnotherProgramWritesIsKeptOrReported(t *testing.T) {
	table := votedSongs()
	d := newDesk(t, table)
	d.mustDecide(0, nil, []int{0})
	edit := func(content string) {
		if err := os.WriteFile(d.file, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	edit("song,label,note\n" + table.IDs[5] + ",sad,ask again\n")
	d.mustDecide(1, nil, []int{0})
	d.wantIn(d.onDisk(), table.IDs[5]+",sad,ask again\n", table.IDs[1]+",happy")
	d.wantIn(d.get("progress"), "changed or removed 1 decision")

	broken := "song,label\n" + table.IDs[5] + ",sadd\n"
	edit(broken)
	if w := d.tryDecide(2, nil, []int{0}); w.Code == http.StatusOK || d.onDisk() != broken {
		t.Errorf("a file that cannot be read was replaced: %d, %q", w.Code, d.onDisk())
	}
	d.wantIn(d.get("progress"), "No decision can be saved", "sadd")
}

func TestADecisionThatCannotBeWrittenDoesNotCount(t *testing.T) {
	table := votedSongs()
	d := newDesk(t, table)
	d.mustDecide(0, nil, []int{0})
	folder := filepath.Dir(d.file)
	if err := os.Rename(folder, folder+"-away"); err != nil {
		t.Skip(err)
	}
	if w := d.tryDecide(1, nil, []int{0}); w.Code != http.StatusInternalServerError || !strings.HasPrefix(w.Body.String(), "Not saved") {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
	if err := os.Rename(folder+"-away", folder); err != nil {
		t.Fatal(err)
	}
	d.mustDecide(2, nil, []int{0})
	if text := d.onDisk(); !strings.Contains(text, table.IDs[0]) || strings.Contains(text, table.IDs[1]) {
		t.Errorf("got %q", text)
	}
}

func TestTagsMayBeSeveralOrNone(t *testing.T) {
	table := synth.Songs(1, 120)
	d := newDesk(t, table)
	d.mustDecide(0, nil, []int{3, 1})
	d.mustDecide(1, nil, []int{})
	d.ledger.Close()
	d = deskOn(t, table, d.file)
	if several, none := d.shown("row=0").Was, d.shown("row=1").Was; fmt.Sprint(several) != "[1 3]" || none == nil || len(none) > 0 {
		t.Errorf("got %v and %v from %q", several, none, d.onDisk())
	}
}
