package vectorcache

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/testkit"
)

const width = 3

func keyOf(i int) Key { return Key{byte(i), byte(i >> 8)} }

func vectorOf(i int) []float32 { return []float32{float32(i), -1, 0.5} }

func put(t *testing.T, c *Cache, lo, hi int) {
	for i := lo; i < hi; i++ {
		c.Put(keyOf(i), vectorOf(i))
	}
	if err := c.Flush(); err != nil {
		t.Error(err)
	}
}

// count returns how many of the vectors lo to hi-1 are found, and fails the test if one is wrong.
func count(t *testing.T, c *Cache, lo, hi int) (n int) {
	t.Helper()
	var keys []Key
	for i := lo; i < hi; i++ {
		keys = append(keys, keyOf(i))
	}
	got := make([][width]float32, len(keys))
	for k, found := range c.Get(keys, func(k int) []float32 { return got[k][:] }) {
		if found && !slices.Equal(got[k][:], vectorOf(lo+k)) {
			t.Errorf("vector %d is %v", lo+k, got[k])
		}
		if found {
			n++
		}
	}
	return n
}

func TestWritersShareAFolderAndModelsDoNot(t *testing.T) {
	s := Settings{t.TempDir(), 1e6}
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() { put(t, Open(s, "a", width), 50*w, 50*w+60) })
	}
	writers.Wait()
	if same, other := count(t, Open(s, "a", width), 0, 300), count(t, Open(s, "b", width), 0, 300); same != 210 || other != 0 {
		t.Errorf("%d vectors were found, and %d under another model", same, other)
	}
}

func TestVectorsReachTheDiskWithoutAFlush(t *testing.T) {
	s := Settings{t.TempDir(), 1e6}
	c := Open(s, "a", width)
	c.lastFlush = time.Now().Add(-flushEvery)
	c.Put(keyOf(0), vectorOf(0))
	if count(t, Open(s, "a", width), 0, 1) != 1 {
		t.Error("a killed run would have lost its work")
	}
}

func TestDamageIsAMissAndIsMended(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for trial := range 20 {
		s := Settings{t.TempDir(), 1e6}
		put(t, Open(s, "a", width), 0, 10)
		path := segmentsIn(filepath.Join(s.Folder, "a"))[0]
		content := testkit.Must(os.ReadFile(path))
		at := rng.IntN(len(content))
		content[at] ^= 0x10
		if trial%2 == 0 {
			content = content[:at]
		}
		testkit.Must(0, os.WriteFile(path, content, 0o600))
		c := Open(s, "a", width)
		if count(t, c, 0, 10) == 10 {
			t.Errorf("damage at byte %d went unseen", at)
		}
		put(t, c, 0, 10)
		if n := count(t, c, 0, 10); n != 10 {
			t.Errorf("%d vectors were found after they were written again", n)
		}
	}
}

func TestTheLongestUnusedGoFirst(t *testing.T) {
	const perRun = 10
	runBytes := int64(perRun * (keySize + recordSize(width)))
	s := Settings{t.TempDir(), 10 * runBytes}
	bystander := filepath.Join(s.Folder, "a", "mine.vectors")
	for run := range 10 {
		put(t, Open(s, "a", width), perRun*run, perRun*(run+1))
		for _, segment := range list(filepath.Join(s.Folder, "a")) { // An hour passes.
			testkit.Must(0, os.Chtimes(segment.path, time.Time{}, segment.used.Add(-time.Hour)))
		}
	}
	testkit.Must(0, os.WriteFile(bystander, make([]byte, 2*s.Limit), 0o600))
	a := Open(s, "a", width)
	count(t, a, 0, perRun)
	put(t, Open(s, "b", width), 0, 2*perRun)
	if used, next, rest := count(t, a, 0, perRun), count(t, a, perRun, 3*perRun), count(t, a, 3*perRun, 10*perRun); used != perRun || next != 0 || rest != 7*perRun {
		t.Errorf("kept %d that were just used, %d of the oldest, and %d others", used, next, rest)
	}
	if _, err := os.Stat(bystander); err != nil {
		t.Errorf("the user's own file: %v", err)
	}
}

func TestFromEnvironment(t *testing.T) {
	t.Setenv(FolderVariable, "here")
	for limit, want := range map[string]Settings{"": {"here", defaultLimit}, "5": {"here", 5e6}, "0": {}} {
		t.Setenv(LimitVariable, limit)
		if got := testkit.Must(FromEnvironment()); got != want {
			t.Errorf("%q gives %+v", limit, got)
		}
	}
	t.Setenv(LimitVariable, "2GB")
	_, err := FromEnvironment()
	testkit.WantError(t, err, LimitVariable, "2GB")
}
