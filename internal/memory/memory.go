// Package memory refuses a job that the machine cannot hold, before its memory is allocated.
//
// A Go program cannot recover from an allocation that fails, and one that passes its cgroup's
// limit is killed without a word. So a stage works out its large arrays first, and calls [Check].
// What such an estimate misses is caught by [Make], as each large matrix is made.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/clip2le/clip2le/notice"
)

// Floats returns the bytes of a float32 matrix. It is a float64, so that no product overflows.
func Floats(rows, cols int) float64 { return 4 * float64(rows) * float64(cols) }

// Check returns an error of the kind [notice.TooLarge] if so many more bytes do not fit beside what
// the program already holds. The message starts with what, such as "a fit of 9 rows and 3 labels".
// The error is a *[notice.Error], with the given options to try.
func Check(what string, bytes float64, try ...notice.Setting) error {
	limit := Limit()
	if bytes+held() <= limit {
		return nil
	}
	if bytes <= limit {
		runtime.GC() // Some of what is held may be garbage.
	}
	need := bytes + held()
	if need <= limit {
		return nil
	}
	err := notice.Errorf(notice.TooLarge, "%s would need about %s of memory, and %s is available", what, size(need), size(limit))
	err.Try = try
	return err
}

// Limit returns the least of the machine's memory, its cgroup's limit and the process's own limits, in bytes.
func Limit() float64 {
	if bytes := pretended.Load(); bytes > 0 {
		return float64(bytes)
	}
	return actual()
}

var actual = sync.OnceValue(func() float64 {
	least := math.Inf(1)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromProcess} {
		if bytes, err := limit(); err == nil {
			least = min(least, float64(bytes))
		}
	}
	return least
})

var pretended atomic.Int64

// Pretend makes [Limit] return so many bytes until restore is called. It is for tests.
func Pretend(bytes int64) (restore func()) {
	before := pretended.Swap(bytes)
	return func() { pretended.Store(before) }
}

// held returns the bytes of the objects on the heap.
func held() float64 { return metric("/memory/classes/heap/objects:bytes") }

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func size(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}
