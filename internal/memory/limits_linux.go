package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// fromResourceLimits is what `ulimit -v` and `ulimit -d` leave. They also count what the runtime has mapped but not used.
func fromResourceLimits() (uint64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var size, resident, data, other uint64 // in pages
	if _, err := fmt.Sscan(string(text), &size, &resident, &other, &other, &other, &data); err != nil {
		return 0, err
	}
	least := uint64(math.MaxUint64)
	for resource, mapped := range map[int]uint64{unix.RLIMIT_AS: size, unix.RLIMIT_DATA: data} {
		var limit unix.Rlimit
		if err := unix.Getrlimit(resource, &limit); err != nil {
			return 0, err
		}
		unused := (mapped - min(mapped, resident)) * uint64(os.Getpagesize())
		least = min(least, limit.Cur-min(limit.Cur, unused))
	}
	return least / 5 * 4, nil // the heap never unmaps, so its gaps count too
}
