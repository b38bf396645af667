//go:build !linux

package memory

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// fromProcess finds no limit, since only Linux is known to enforce one.
func fromProcess() (uint64, error) { return 0, memlimit.ErrNoLimit }

func unusedAddresses() float64 { return math.Inf(1) }

func adviseHugePages([]byte) {}
