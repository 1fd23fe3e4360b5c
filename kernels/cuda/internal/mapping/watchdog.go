package mapping

import (
	"errors"
	"fmt"
	"slices"
)

// A card that drives a display has a watchdog, which ends any launch that lasts too long. A launch is at least one epoch,
// so the time of an epoch is bounded beforehand. The figures are for a slow card that is full of other runs.
const (
	threadRate    = 1e8  // float32 multiplications that a thread does in a second
	float64Factor = 32   // how much slower float64 is on the cards that have displays
	stageSeconds  = 2e-6 // the latency of a stage, and of a barrier between blocks
)

// ErrWatchdog is the error of a run whose epochs are too long for a card with a watchdog.
var ErrWatchdog = errors.New("an epoch could outlast the watchdog of a GPU that drives a display")

// epochSeconds is an upper estimate of the time of one epoch.
func (s shape) epochSeconds(m Mapping) float64 {
	rate := threadRate * float64(m.Team*m.Blocks)
	if s.size == 8 {
		rate /= float64Factor
	}
	latency := stageSeconds
	if m.Blocks > 1 {
		latency *= 2
	} else if m.InRegisters {
		latency /= 10
	}
	return s.multiplications/rate + s.stages*latency
}

// withinWatchdog keeps the mappings under which a launch can hold an epoch, and sets how many it can hold.
func (s shape) withinWatchdog(mappings []Mapping) (safe []Mapping) {
	if s.Watchdog == 0 {
		return mappings
	}
	for _, m := range mappings {
		if m.MaxEpochs = int(min(s.Watchdog.Seconds()/s.epochSeconds(m), 1<<30)); m.MaxEpochs > 0 {
			safe = append(safe, m)
		}
	}
	return safe
}

// widenForWatchdog gives a run the narrowest team with which its epochs are short enough.
func (s shape) widenForWatchdog() ([]Mapping, error) {
	all := s.fitting()
	for blocks := 1; blocks < 2*s.Multiprocessors; blocks *= 2 {
		all.add(s.grid(blocks), true)
	}
	if safe := s.withinWatchdog(all); len(safe) > 0 {
		return []Mapping{slices.MinFunc(safe, func(a, b Mapping) int { return a.Team*a.Blocks - b.Team*b.Blocks })}, nil
	}
	return nil, fmt.Errorf("%w; use --device cpu, a GPU with no display, fewer rows or a larger batch", ErrWatchdog)
}
