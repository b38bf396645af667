package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/notice"
)

// Ledger keeps the decisions in the file of verified labels. The file has the last word: a decision counts
// once it is written, and what another program writes there is read before the next one.
type Ledger struct {
	path  string
	table *dataset.Table
	lock  *flock.Flock
	// changed is signalled when there are other decisions.
	changed chan struct{}

	mu   sync.Mutex
	file *dataset.Verified
	// seen describes the file as it was last read or written, and is nil if there was none.
	seen fs.FileInfo
	now  *decisions
	// outside tells the user of the last change by another program, or is empty.
	outside string
}

// OpenLedger reads the file, which need not exist, and keeps any other review from it until Close.
func OpenLedger(ctx context.Context, path string, table *dataset.Table) (*Ledger, error) {
	// The file itself is replaced at each decision, so the lock needs one of its own.
	folder, name := filepath.Split(atomicfile.Target(path))
	l := &Ledger{path: path, table: table, lock: flock.New(filepath.Join(folder, "."+name+".lock")), changed: make(chan struct{}, 1)}
	switch locked, err := l.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	case !locked:
		owner, _ := os.ReadFile(l.lock.Path())
		return nil, fmt.Errorf("another review is writing %s%.40s; use its page, stop it, or name another file", path, owner)
	}
	_ = os.WriteFile(l.lock.Path(), fmt.Appendf(nil, " (process %d)", os.Getpid()), 0o600) // only for that message
	if err := l.read(ctx); err != nil {
		l.Close()
		return nil, err
	}
	l.now = decisionsIn(l.file, l.table)
	return l, nil
}

// Close lets another review have the file. A lock that cannot be tidied away is still released, and does no harm.
func (l *Ledger) Close() {
	_ = os.Remove(l.lock.Path())
	_ = l.lock.Unlock()
}

// Notices returns the remarks on the file as it was opened. Call it before the review starts.
func (l *Ledger) Notices() []notice.Note { return l.file.Notices }

// Verified returns the decisions so far, or nil if there are none.
func (l *Ledger) Verified() *enhance.KnownRows { return l.latest().known(l.table.Labels.Cols) }

func (l *Ledger) read(ctx context.Context) error {
	seen, _ := os.Stat(l.path) // whatever is wrong, reading says it better
	file, err := dataset.LoadVerified(ctx, l.path, l.table)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = dataset.NewVerified(l.table), nil
	}
	if err != nil {
		return err
	}
	l.file, l.seen = file, seen
	return nil
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// catchUp reads the file if it is not as it was left. It needs l.mu.
func (l *Ledger) catchUp(ctx context.Context) error {
	present, _ := os.Stat(l.path)
	if l.file != nil && sameVersion(present, l.seen) {
		return nil
	}
	if err := l.read(ctx); err != nil {
		return err
	}
	found, lost := decisionsIn(l.file, l.table), 0
	for _, row := range l.now.rows {
		if !sameDecision(l.now.labels[row], found.labels[row]) {
			lost++
		}
	}
	if lost > 0 {
		l.outside = fmt.Sprintf("Another program wrote %s, and changed or removed %s. The review goes on from what the file holds now.",
			filepath.Base(l.path), findings.Count(lost, "decision", "decisions"))
	}
	l.publish(found)
	return nil
}

func (l *Ledger) publish(d *decisions) {
	l.now = d
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *Ledger) latest() *decisions {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

// refresh returns the decisions after a look at the file, and what the user should know about that file.
func (l *Ledger) refresh(ctx context.Context) (_ *decisions, warning string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(ctx); err != nil {
		return l.now, "No decision can be saved until this is mended: " + err.Error()
	}
	return l.now, l.outside
}

// errOvertaken says that a row's decision is no longer the one that the page showed.
var errOvertaken = errors.New("the row was decided elsewhere")

// record replaces the row's decision, if it is still was. Nil labels stand for no decision.
func (l *Ledger) record(ctx context.Context, row int, was, labels []int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	switch present := l.now.labels[row]; {
	case sameDecision(present, labels):
		return nil
	case !sameDecision(present, was):
		return errOvertaken
	case labels == nil:
		l.file.Remove(row)
	default:
		l.file.Set(row, labels)
	}
	if err := l.file.Save(l.path); err != nil {
		l.file = nil // it is ahead of the disk, and must be read again
		return err
	}
	l.syncFolder()
	l.seen, _ = os.Stat(l.path)
	l.publish(l.now.with(l.file, row, labels))
	return nil
}

// syncFolder makes the file's replacement outlast a power cut. Not every system can sync a folder.
func (l *Ledger) syncFolder() {
	if folder, err := os.Open(filepath.Dir(l.lock.Path())); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
