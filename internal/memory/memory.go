// Package memory says how much memory this process may use.
package memory

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/internal/badinput"
)

// Limit is the bytes that work may be planned for. It is nine tenths of the least that the machine, the process's
// control group (as of a container or a Slurm job) and its resource limits allow.
var Limit = sync.OnceValue(func() int64 {
	least := uint64(math.MaxInt64)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromResourceLimits} {
		if bytes, err := limit(); err == nil {
			least = min(least, bytes)
		}
	}
	return int64(least / 10 * 9)
})

// Check refuses something that needs more bytes than [Limit]. The Go runtime would end the process instead.
func Check(what string, bytes int64) error {
	if bytes <= Limit() {
		return nil
	}
	return badinput.Errorf("%s needs about %s of memory, and myriad can use %s here", what, humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(Limit())))
}
