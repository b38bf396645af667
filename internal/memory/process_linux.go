package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// reserved is about how much address space the Go runtime and the C library's threads take without using it.
const reserved = 1800 << 20

// fromProcess returns what "ulimit -v" and "ulimit -d" leave for the heap.
func fromProcess() (uint64, error) {
	var addresses, data unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &addresses); err != nil {
		return 0, err
	}
	if err := unix.Getrlimit(unix.RLIMIT_DATA, &data); err != nil {
		return 0, err
	}
	// A program that runs under a low limit has evidently reserved less, and may still do small jobs.
	return min(addresses.Cur-min(reserved, addresses.Cur/4*3), data.Cur), nil
}

// unusedAddresses returns how many bytes of address space "ulimit -v" still allows.
func unusedAddresses() float64 {
	var addresses unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &addresses) != nil || addresses.Cur == unix.RLIM_INFINITY {
		return math.Inf(1)
	}
	sizes, _ := os.ReadFile("/proc/self/statm") // Without it, none count as used.
	var pages float64
	_, _ = fmt.Sscan(string(sizes), &pages)
	return float64(addresses.Cur) - pages*float64(os.Getpagesize())
}

// adviseHugePages asks for pages of 2 MiB, as NumPy does. The first write to each small page is a fault,
// and in a virtual machine those can take longer than all the work on the array.
func adviseHugePages(array []byte) {
	_ = unix.Madvise(array, unix.MADV_HUGEPAGE) // It is only advice, which a kernel without such pages declines.
}
