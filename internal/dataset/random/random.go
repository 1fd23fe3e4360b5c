// Package random gives counter-based streams: the i-th number of a stream depends only on i and the stream's key.
package random

import (
	"math/rand/v2"

	"github.com/myriad/myriad/internal/splitmix"
)

// A Purpose keeps apart the streams of one seed.
type Purpose uint64

// The purposes. Their values decide every split and every generated row.
const (
	Test Purpose = iota + 1
	Validation
	Folds
	Rows
	Process
)

// A Stream is SplitMix64.
type Stream struct{ counter uint64 }

// New is the stream of a seed and a purpose for replicate k.
func New(seed uint64, purpose Purpose, k int) Stream {
	var s Stream
	for _, key := range [...]uint64{seed, uint64(purpose), uint64(k)} {
		s.counter ^= key
		s.counter = s.Uint64()
	}
	return s
}

// Uint64 is the next number.
func (s *Stream) Uint64() uint64 {
	next := splitmix.At(s.counter, 0)
	s.counter += splitmix.Increment
	return next
}

// Rand draws from a copy of the stream.
func (s Stream) Rand() *rand.Rand { return rand.New(&s) }
