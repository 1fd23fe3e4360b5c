//go:build !linux

package table

// releasePages leaves a chunk to the garbage collector.
func releasePages([]float64) {}
