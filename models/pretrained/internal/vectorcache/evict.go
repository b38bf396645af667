package vectorcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const extension = ".vectors"

// segmentName matches only what this package writes, since the user may name a folder that holds other files.
var segmentName = regexp.MustCompile(`^[A-Z2-7]{26,}\` + extension + `$`)

// maxSegments keeps opening quick after many runs that each added a few vectors.
const maxSegments = 4096

// stored is a segment's file.
type stored struct {
	path string
	size int64
	used time.Time
}

// list returns the segments in folder. A folder that cannot be read has none.
func list(folder string) []stored {
	var segments []stored
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !segmentName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			segments = append(segments, stored{filepath.Join(folder, entry.Name()), info.Size(), info.ModTime()})
		}
	}
	return segments
}

func newestFirst(a, b stored) int { return b.used.Compare(a.used) }

// segmentsIn returns the paths of one model's segments, oldest first, so that a vector that was written again wins.
func segmentsIn(folder string) []string {
	var paths []string
	for _, s := range slices.Backward(slices.SortedFunc(slices.Values(list(folder)), newestFirst)) {
		paths = append(paths, s.path)
	}
	return paths
}

// evict deletes the segments of any model that were used longest ago, until the rest are within the limit.
func evict(s Settings) error {
	var all []stored
	models, _ := os.ReadDir(s.Folder)
	for _, model := range models {
		all = append(all, list(filepath.Join(s.Folder, model.Name()))...)
	}
	slices.SortFunc(all, newestFirst)
	var total int64
	for i, segment := range all {
		total += segment.size
		if total <= s.Limit && i < maxSegments {
			continue
		}
		if err := os.Remove(segment.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
