// Package vectorcache keeps encoders' vectors on disk, so that nothing is encoded twice.
//
// Each model has a folder of segments. A segment is written once, whole, and never
// changed, so any number of processes may share the cache without locks. When the
// cache passes its limit, the segments that were used longest ago are deleted.
package vectorcache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// The variables that set the cache's place and size.
const (
	FolderVariable = "CLIP2LE_VECTOR_CACHE"
	LimitVariable  = "CLIP2LE_VECTOR_CACHE_MB"
)

const (
	// defaultLimit, in bytes, holds 430,000 texts of the default model, with their inner layers.
	defaultLimit = 2000e6
	// flushEvery bounds the work that a killed process loses.
	flushEvery = 5 * time.Second
	// segmentBytes bounds what waits in memory.
	segmentBytes = 16 << 20
)

// Key is a hash of what was encoded.
type Key [16]byte

// Settings says where the cache lies.
type Settings struct {
	// Folder is empty for no cache.
	Folder string
	// Limit is the most bytes that all models' vectors may take.
	Limit int64
}

// FromEnvironment returns the user's settings.
func FromEnvironment() (Settings, error) {
	s := Settings{Folder: os.Getenv(FolderVariable), Limit: defaultLimit}
	if text := os.Getenv(LimitVariable); text != "" {
		megabytes, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return Settings{}, fmt.Errorf("%s is %q, not a whole number of megabytes", LimitVariable, text)
		}
		s.Limit = int64(megabytes) * 1e6
	}
	if s.Limit == 0 {
		return Settings{}, nil
	}
	if s.Folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return Settings{}, fmt.Errorf("%w; set %s", err, FolderVariable)
		}
		s.Folder = filepath.Join(cache, "clip2le", "vectors")
	}
	return s, nil
}

// Cache holds one model's vectors. It is safe for concurrent use. A nil Cache holds nothing.
//
// A cache only saves time, so damage counts as a miss, and a failure to write waits for [Cache.Flush].
type Cache struct {
	settings Settings
	folder   string
	width    int

	mu        sync.Mutex
	segments  []string // Paths.
	index     map[Key]place
	waiting   segment
	lastFlush time.Time
	err       error
}

// place is where a vector lies: a segment, and a row of it.
type place struct{ segment, row int32 }

// Open reads the keys of the vectors, of the given width, that are stored under a model's name.
func Open(s Settings, model string, width int) *Cache {
	if s.Folder == "" {
		return nil
	}
	c := &Cache{settings: s, folder: filepath.Join(s.Folder, model), width: width, index: map[Key]place{}, lastFlush: time.Now()}
	for _, path := range segmentsIn(c.folder) {
		c.learn(path, readKeys(path, width))
	}
	return c
}

func (c *Cache) learn(path string, keys []Key) {
	for row, key := range keys {
		c.index[key] = place{int32(len(c.segments)), int32(row)}
	}
	c.segments = append(c.segments, path)
}

// Get writes the vector of keys[i], if it is stored, to vector(i), which may be shorter. It reports which ones were.
func (c *Cache) Get(keys []Key, vector func(i int) []float32) (found []bool) {
	found = make([]bool, len(keys))
	if c == nil {
		return found
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	bySegment := map[int32][]int{}
	for i, key := range keys {
		if p, ok := c.index[key]; ok {
			bySegment[p.segment] = append(bySegment[p.segment], i)
		}
	}
	for number, wanted := range bySegment {
		r, err := openSegment(c.segments[number], c.width)
		if err != nil {
			continue // It has made room for newer ones.
		}
		for _, i := range wanted {
			found[i] = r.read(vector(i), keys[i], int(c.index[keys[i]].row))
		}
		r.close()
		_ = os.Chtimes(c.segments[number], time.Time{}, time.Now()) // Marks it as used, unless the cache is read-only.
	}
	return found
}

// Put stores a vector, at the latest on [Cache.Flush].
func (c *Cache) Put(key Key, vector []float32) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting.add(key, vector)
	const leastSegments = 8 // So that making room never empties a small cache.
	if c.waiting.size() >= min(segmentBytes, c.settings.Limit/leastSegments) || time.Since(c.lastFlush) >= flushEvery {
		c.flush()
	}
}

// Flush writes what waits, and returns the first failure to write since the last call.
func (c *Cache) Flush() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	err := c.err
	c.err = nil
	return err
}

func (c *Cache) flush() {
	if len(c.waiting.keys) == 0 {
		return
	}
	path, err := c.waiting.write(c.folder)
	if err == nil {
		c.learn(path, c.waiting.keys)
	}
	err = errors.Join(err, evict(c.settings))
	if c.err == nil {
		c.err = err
	}
	c.waiting, c.lastFlush = segment{}, time.Now()
}
