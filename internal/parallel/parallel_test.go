package parallel

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// checkFor runs one loop, with inner called in each range, and checks all that For promises.
func checkFor(t *testing.T, n, grain int, inner func()) {
	visits, inUse := make([]int, n), make([]atomic.Bool, Workers())
	For(n, grain, func(worker, lo, hi int) {
		if inUse[worker].Swap(true) {
			t.Errorf("worker %d runs twice at once", worker)
		}
		if lo%grain != 0 || hi-lo != min(grain, n-lo) || lo == hi {
			t.Errorf("For(%d, %d) gave the range [%d, %d)", n, grain, lo, hi)
		}
		inner()
		for i := lo; i < hi; i++ {
			visits[i]++
		}
		inUse[worker].Store(false)
	})
	for i, count := range visits {
		if count != 1 {
			t.Errorf("For(%d, %d) visited %d %d times", n, grain, i, count)
		}
	}
}

func TestRanges(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 7, 2} {
		runtime.GOMAXPROCS(threads)
		for n := range 40 {
			for _, grain := range []int{1, 3, 16, math.MaxInt} {
				checkFor(t, n, grain, runtime.Gosched)
			}
		}
	}
}

func TestNestedAndConcurrent(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() {
			for range 200 {
				checkFor(t, 9, 2, func() { checkFor(t, 5, 1, runtime.Gosched) })
			}
		})
	}
	callers.Wait()
}

// A lost wake-up would leave the first range waiting for the second, and hang the test.
func TestSleepingWorkerJoins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for i := range 50 {
		time.Sleep(time.Duration(i%5) * spinTime / 2)
		var both sync.WaitGroup
		var ids [2]int
		both.Add(2)
		For(2, 1, func(worker, lo, _ int) {
			ids[lo] = worker
			both.Done()
			both.Wait()
		})
		if ids[0]+ids[1] != 1 {
			t.Fatalf("the ranges ran on workers %v", ids)
		}
	}
}

func TestLimitStaysWithinTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	if Limit(1); Workers() != 1 {
		t.Errorf("a limit of 1 left %d workers", Workers())
	}
	if Limit(runtime.NumCPU() + 5); Workers() > max(runtime.NumCPU(), 2) {
		t.Errorf("%d cores got %d workers", runtime.NumCPU(), Workers())
	}
}

func TestSpinnerBacksOff(t *testing.T) {
	var s spinner
	spins := 0
	for range 200 {
		if s.skips == 0 {
			spins++
		}
		if s.until(func() bool { return false }) {
			t.Fatal("until reported a success")
		}
	}
	if spins > 10 {
		t.Errorf("%d of 200 hopeless waits polled", spins)
	}
}

func BenchmarkFor(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		For(Workers(), 1, func(_, _, _ int) {
			for start := time.Now(); time.Since(start) < 10*time.Microsecond; {
				continue
			}
		})
	}
}
