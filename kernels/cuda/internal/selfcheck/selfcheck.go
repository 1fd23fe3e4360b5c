// Package selfcheck tries a compiled kernel on the first epochs of a few runs, before any of its results is used.
// The kernel must agree with the CPU up to rounding, and with itself to the bit wherever and whenever a run trains.
package selfcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// ErrMismatch is the error of a kernel that fails the check.
var ErrMismatch = errors.New("a kernel fails its self-check")

// A Kernel is what is checked.
type Kernel struct {
	Recipe kernels.Recipe
	// Strip and Period are the program's: the epochs between validations, and between possible checkpoints.
	Strip, Period int
	RunsPerBlock  int
	// Train trains a cohort, at most `slots` runs at a time, and finishes every run at lastEpoch.
	Train func(cohort *engine.Cohort, lastEpoch, slots int) error
}

// smallWork is the weights × rows of an epoch up to which a whole strip is checked, with its validation.
const smallWork = 1 << 26

// Check returns an error unless the kernel trains a run rightly. It reports whether the run lasted for the whole
// check; if it did not, runs with other settings may reach code that has not been tried.
func Check(ctx context.Context, kernel Kernel, run engine.Run) (complete bool, err error) {
	epochs := 2
	if kernel.Recipe.Model.Weights*kernel.Recipe.Counts[kernels.Train] <= smallWork {
		epochs = min(max(kernel.Strip+1, 3), 11)
	}
	run.Resume = nil
	// The first checkpoint comes after two epochs, or after a period, and an epoch must follow it.
	complete, fault, err := checkCopies(kernel, run, max(epochs, 3, kernel.Period+1))
	if err == nil && fault == "" {
		fault, err = checkAgainstCPU(ctx, kernel, run, epochs)
	}
	if err == nil && fault != "" {
		err = fmt.Errorf("%w: %s; its results are not used (--device cpu avoids it)", ErrMismatch, fault)
	}
	return complete, err
}

// cohortOf returns a cohort of some runs, and the results that training it fills in.
func cohortOf(recipe kernels.Recipe, runs ...engine.Run) (*engine.Cohort, []engine.Result) {
	results := make([]engine.Result, len(runs))
	return &engine.Cohort{
		Recipe: recipe, Runs: len(runs), Planned: len(runs),
		Run: func(i int) engine.Run { return runs[i] },
		Done: func(i int, r *engine.Result) error {
			results[i] = *r
			results[i].Weights, results[i].Outputs, results[i].Log = slices.Clone(r.Weights), slices.Clone(r.Outputs), slices.Clone(r.Log)
			return nil
		},
	}, results
}
