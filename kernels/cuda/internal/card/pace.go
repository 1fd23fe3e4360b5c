//go:build gpu

package card

import "time"

const (
	// launchTime is long enough to hide the gap between launches, and short enough for progress and Ctrl-C.
	launchTime = 100 * time.Millisecond
	// queuePerSlot is how many jobs a launch is offered for each slot, and queueUse the share that it should take.
	queuePerSlot = 2
	queueUse     = 0.7
)

// launchStats is what a launch did.
type launchStats struct {
	// allowed is the epochs that a slot could execute, and executed the most that one did.
	allowed, executed int
	took              time.Duration
	// ended is the runs that ended, as a share of the queue. It is 0 if no more are to come.
	ended float64
}

// nextEpochs is the epochs of the next launch. It aims at a time, or less where the queue would run dry and leave slots idle.
func (l launchStats) nextEpochs(target time.Duration) int {
	scale := float64(target) / float64(l.took+1)
	if l.ended > 0 {
		scale = min(scale, queueUse/l.ended)
	}
	return min(int(max(scale*float64(l.executed), 1)), max(8*l.executed, l.allowed), 1<<24)
}
