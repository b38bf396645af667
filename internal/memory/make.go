package memory

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/clip2le/clip2le/notice"
)

// Make is make([]T, n) for an array that may be large. If that does not fit, it panics with an error
// of the kind [notice.TooLarge]. Unlike the failed allocation, that can be recovered from.
func Make[T any](n int) []T {
	const huge = 4 << 20 // Any less might not cover a whole huge page.
	each := unsafe.Sizeof(*new(T))
	bytes := float64(n) * float64(each)
	reserve(bytes)
	values := make([]T, n)
	if bytes >= huge {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), n*int(each)))
	}
	return values
}

// reserve panics unless so many bytes fit in one piece.
func reserve(bytes float64) {
	const small = 8 << 20 // Many arrays of this size fit in the margin, and to check costs as much as to clear one.
	if bytes < small {
		return
	}
	if err := Check("the job's next step", bytes); err != nil {
		panic(err)
	}
	if !hasAddresses(bytes) {
		panic(notice.Errorf(notice.TooLarge, "the job's next step would need %s more memory, beside the %s in use, and the process's limit leaves no such room",
			size(bytes), size(held())))
	}
}

// hasAddresses reports whether one piece of so many bytes fits under "ulimit -v". Go never gives addresses back,
// and the C library takes more for each thread, so what the heap holds does not tell.
func hasAddresses(bytes float64) bool {
	const margin = 128 << 20 // Go takes addresses 64 MiB at a time, and small arrays need some too.
	unused := unusedAddresses()
	if math.IsInf(unused, 0) {
		return true
	}
	if 10*bytes > unused {
		runtime.GC() // The piece may then take the place of garbage, and use up no addresses.
	}
	// The heap's free space is in pieces, of which one is surely large enough only if there is far more than needed.
	const farMore = 8
	free := metric("/memory/classes/heap/free:bytes") + metric("/memory/classes/heap/released:bytes")
	return bytes+margin <= unused || farMore*bytes <= free
}
