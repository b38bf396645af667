package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

// store keeps finished cells, in memory and as one small file each. A cell's key covers its
// data and settings, and its folder is named for the running program, so no stale cell is read.
type store struct {
	dir    string // empty if cells are not written
	known  map[string][]byte
	reused int
}

// build identifies the running program by its content. A version number would miss local edits.
var build = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)[:12]), err
})

func openStore(cache string) (*store, error) {
	s := &store{known: map[string][]byte{}}
	if cache == "" {
		return s, nil
	}
	id, err := build()
	if err == nil {
		s.dir = filepath.Join(cache, id)
		err = os.MkdirAll(s.dir, 0o777)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep finished cells: %w; name another --cache, or give --no-cache", err)
	}
	return s, nil
}

// storedCell is the content of a cell's file. The key tells a sound file from any other JSON.
type storedCell[T any] struct {
	Key   string `json:"key"`
	Value T      `json:"value"`
}

// remember returns the cell that settings describe, and computes it only if no run has. Failures are not kept.
func remember[T any](ctx context.Context, s *store, settings any, compute func() (T, error)) (value T, err error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return value, err
	}
	key := fmt.Sprintf("%x", sha256.Sum256(text))
	path := filepath.Join(s.dir, key+".json")
	content, seen := s.known[key]
	if !seen && s.dir != "" {
		content, _ = os.ReadFile(path) // a cell that cannot be read is computed again
	}
	var cell storedCell[T]
	if json.Unmarshal(content, &cell) == nil && cell.Key == key {
		if !seen {
			s.known[key] = content
			s.reused++
		}
		return cell.Value, nil
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	if content, err = json.Marshal(storedCell[T]{key, value}); err != nil {
		return value, err
	}
	s.known[key] = content
	if s.dir != "" {
		if err := atomicfile.WriteBytes(path, content); err != nil {
			progress.Note(ctx, "finished cells are no longer stored: %v", err)
			s.dir = ""
		}
	}
	return value, nil
}

// fingerprint identifies all that a cell can read of a table.
func fingerprint(t *dataset.Table) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %d", t.Schema.Labels, t.TestRows)
	hashMatrices(hash, t.Features, t.Labels)
	if t.Truth != nil {
		hashMatrices(hash, t.Truth)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// hashMatrices writes to a hash, which never fails.
func hashMatrices(hash io.Writer, matrices ...matrix.Matrix) {
	for _, m := range matrices {
		rows, cols := m.Dims()
		fmt.Fprintf(hash, "%T %d %d", m, rows, cols)
		for i := range rows {
			switch m := m.(type) {
			case *matrix.Dense:
				_ = binary.Write(hash, binary.LittleEndian, m.Row(i))
			case *matrix.Sparse:
				at, values := m.Row(i)
				for _, part := range []any{int64(len(at)), at, values} {
					_ = binary.Write(hash, binary.LittleEndian, part)
				}
			}
		}
	}
}
