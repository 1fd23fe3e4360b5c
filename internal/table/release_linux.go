package table

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// releasePages zeroes a chunk by dropping its pages, without waiting for a garbage collection. The kernel refuses
// a chunk that does not start on a page, and the collector then frees it as usual.
func releasePages(chunk []float64) {
	if size := 8 * len(chunk); size%unix.Getpagesize() == 0 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&chunk[0])), size), unix.MADV_DONTNEED)
	}
}
