// Package parallel spreads loops over GOMAXPROCS threads.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns the number of workers that [For] may use.
func Workers() int { return runtime.GOMAXPROCS(0) }

// Limit makes the whole process use so many threads, or as many as it has cores if those are fewer.
// A thread without a core holds up every loop of which it has taken a range.
func Limit(threads int) {
	runtime.SetDefaultGOMAXPROCS() // the cores that the affinity mask and the cgroup's quota leave
	runtime.GOMAXPROCS(min(threads, Workers()))
}

// For calls fn once for each of the ranges [0, grain), [grain, 2*grain), ... that
// cover [0, n), and returns when all are done. The ranges never depend on the
// number of threads, so results that are kept per range do not either. Calls
// that run at the same time get different values of worker, below [Workers]:
// use it to pick scratch space, never to group sums.
//
// For may be nested, and called from several goroutines. The caller is worker 0
// and only idle workers join it, so one range must never wait for another.
//
// If fn panics, the ranges not yet begun are dropped, and For panics in the caller's
// goroutine once no worker runs fn any more. [Recover] makes an error of that.
//
// For allocates nothing, but fn escapes: where that matters, make the closure
// or method value once and keep it.
func For(n, grain int, fn func(worker, lo, hi int)) {
	if n <= 0 {
		return
	}
	if n <= grain {
		fn(0, 0, n)
		return
	}
	l := loops.Get().(*loop)
	l.n, l.grain, l.fn = n, grain, fn
	l.next.Store(0)
	l.members.Store(1)

	others, wanted := pool(Workers()-1), (n-1)/grain
	asked := 0
	for ; asked < len(others) && wanted > 0; asked++ {
		if others[asked].offer(l) {
			wanted--
		}
	}
	l.run(0)
	for _, w := range others[:asked] {
		w.withdraw(l)
	}
	l.wait()
	l.fn = nil
	failure := l.failure.Swap(nil)
	loops.Put(l)
	if failure != nil {
		panic(failure)
	}
}

// Try is [For] for calls that can fail. It returns the error of the first range that has one, or a [*PanicError].
func Try(n, grain int, fn func(worker, lo, hi int) error) (err error) {
	defer Recover(&err)
	errs := make([]error, (n+grain-1)/grain)
	For(n, grain, func(worker, lo, hi int) { errs[lo/grain] = fn(worker, lo, hi) })
	return cmp.Or(errs...)
}

// loop is one call of For.
type loop struct {
	n, grain int
	fn       func(worker, lo, hi int)
	next     atomic.Int64  // the first range that nobody has taken
	members  atomic.Int32  // the caller, and the workers that hold the loop
	done     chan struct{} // tells a sleeping caller that the last worker has left
	failure  atomic.Pointer[PanicError]
	spinner  spinner
}

var loops = sync.Pool{New: func() any { return &loop{done: make(chan struct{}, 1)} }}

func (l *loop) run(worker int) {
	defer func() {
		if value := recover(); value != nil {
			l.failure.CompareAndSwap(nil, asPanicError(value))
		}
	}()
	for l.failure.Load() == nil {
		i := l.next.Add(1) - 1
		if i > int64((l.n-1)/l.grain) {
			return
		}
		lo := int(i) * l.grain
		l.fn(worker, lo, lo+min(l.grain, l.n-lo))
	}
}

// leave is a worker's last use of l.
func (l *loop) leave() {
	if l.members.Add(-1) == 0 {
		l.done <- struct{}{}
	}
}

// wait returns once every worker has left.
func (l *loop) wait() {
	l.spinner.until(func() bool { return l.members.Load() == 1 })
	if l.members.Add(-1) != 0 {
		<-l.done
	}
}
