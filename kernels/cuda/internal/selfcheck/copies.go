package selfcheck

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/myriad/myriad/internal/engine"
)

// originals is the runs that are copied. It is odd, so that neighbouring teams, and the same team of two blocks, train different ones.
const originals = 3

// checkCopies trains a few runs with a launch for each epoch, which leaves checkpoints. It then trains copies of them in
// every team of two blocks, with more copies than slots so that slots are refilled, and some resumed from the checkpoints.
// It describes a copy whose bits differ from its original's, or returns "". complete says that a run lasted to lastEpoch.
func checkCopies(kernel Kernel, run engine.Run, lastEpoch int) (complete bool, fault string, err error) {
	runs, states := make([]engine.Run, originals), make([][]float64, originals)
	for i := range runs {
		runs[i] = run
		runs[i].Seed += uint64(i)
	}
	cohort, want := cohortOf(kernel.Recipe, runs...)
	cohort.CheckpointEvery = time.Nanosecond
	cohort.Checkpoint = func(i int, state []float64) error {
		if states[i] == nil {
			states[i] = slices.Clone(state)
		}
		return nil
	}
	if err := kernel.Train(cohort, lastEpoch, 0); err != nil {
		return false, "", err
	}

	// Every other copy resumes, and so ends early: its slot is refilled while its neighbours are still training.
	slots := 2 * kernel.RunsPerBlock
	copies := make([]engine.Run, slots+2)
	for i := range copies {
		if copies[i] = runs[i%originals]; i%2 == 1 {
			copies[i].Resume = states[i%originals]
		}
	}
	cohort, got := cohortOf(kernel.Recipe, copies...)
	if err := kernel.Train(cohort, lastEpoch, slots); err != nil {
		return false, "", err
	}
	for i := range got {
		if !sameBits(got[i], want[i%originals]) {
			return false, fmt.Sprintf("copy %d of %d differs from its original after %d epochs", i+1, len(got), lastEpoch), nil
		}
	}
	return slices.ContainsFunc(want, func(r engine.Result) bool { return r.Epochs == lastEpoch }), "", nil
}

// sameBits takes all NaNs as one.
func sameBits(a, b engine.Result) bool {
	same := func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }
	return a.Status == b.Status && a.Epochs == b.Epochs &&
		slices.EqualFunc(a.Weights, b.Weights, same) && slices.EqualFunc(a.Outputs, b.Outputs, same) && slices.EqualFunc(a.Log, b.Log, same)
}
