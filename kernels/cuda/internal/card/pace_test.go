//go:build gpu

package card

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A model card takes a fixed time for each epoch, and its runs have random lengths, as early stopping gives them.
func TestPaceKeepsSlotsBusyAndLaunchesShort(t *testing.T) {
	const slots, queue, epoch = 200, 200 * queuePerSlot, 100 * time.Microsecond
	for _, meanEpochs := range []float64{10, 100, 400, 20000} {
		random, left := rand.New(rand.NewPCG(1, 1)), make([]int, slots)
		allowed, busy, offered := 1, 0, 0
		for range 60 {
			jobs, ended, executed := queue, 0, 0
			for working := true; working && executed < allowed; executed++ {
				working = false
				for i := range left {
					if left[i] == 0 && jobs > 0 {
						left[i], jobs = 1+int(meanEpochs*random.ExpFloat64()), jobs-1
					}
					if left[i] > 0 {
						if working, busy, left[i] = true, busy+1, left[i]-1; left[i] == 0 {
							ended++
						}
					}
				}
			}
			took := time.Duration(executed) * epoch
			if offered += slots * executed; took > launchTime {
				t.Errorf("with runs of %v epochs a launch takes %v", meanEpochs, took)
			}
			allowed = launchStats{allowed, executed, took, float64(ended) / queue}.nextEpochs(launchTime)
		}
		// A launch should last for the time aimed at, or for about a run.
		if use := float64(busy) / float64(offered); use < 0.9 || float64(allowed) < 0.9*min(meanEpochs, float64(launchTime/epoch)) {
			t.Errorf("with runs of %v epochs, launches of %d keep the slots busy %.0f%% of the time", meanEpochs, allowed, 100*use)
		}
	}
}
