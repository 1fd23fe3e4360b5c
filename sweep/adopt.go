package sweep

import (
	"context"
	"errors"
	"os"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// open reads a folder as it will be once it holds the job's plan. Runs of a user's own code in a folder of format 1
// are taken over if they can be repeated; see [plan.Adoption].
func (j *job) open(ctx context.Context, dir string, options Options) (err error) {
	if j.held, err = openAs(dir, j.Plan); !errors.As(err, new(*store.ConflictError)) {
		return err
	}
	earlier, readErr := store.Read(dir)
	if readErr != nil {
		return err
	}
	adoption := j.Adoption(earlier)
	if adoption == nil {
		return j.explainReading(ctx, earlier, err)
	}
	if adoption.Trial.Runs > 0 {
		if err := j.repeat(ctx, adoption, earlier, options); err != nil {
			return err
		}
	}
	adoption.Apply()
	j.held, err = openAs(dir, j.Plan)
	return err
}

// repeat trains an adoption's trial in a temporary folder, and fails unless the losses are those in the earlier one.
func (j *job) repeat(ctx context.Context, adoption *plan.Adoption, earlier *store.Snapshot, options Options) error {
	const tolerance = 1e-6
	options.Progress, options.Note = nil, nil
	backend, release, err := j.device.openFor(j.Sweep, store.Device(earlier.Dir), &options)
	if err != nil {
		return err
	}
	defer release()
	scratch, err := os.MkdirTemp("", "myriad-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // temporary
	if err := store.AddPlan(scratch, j.Plan); err != nil {
		return err
	}
	if err := train(ctx, adoption.Trial, scratch, backend, &options); err != nil {
		return err
	}
	trial, err := store.Read(scratch)
	if err != nil {
		return err
	}
	for got := range trial.Records() {
		want := adoption.Want[got.ID]
		if !floats.EqualFunc(got.Loss[:], want.Loss[:], func(a, b float64) bool {
			return scalar.Same(a, b) || scalar.EqualWithinRel(a, b, tolerance)
		}) {
			return badinput.At(earlier.Dir, "training run %v of %s again gives other losses, so its code has changed, or this machine rounds otherwise. Use a new folder",
				want.ID, earlier.Label(want.Configuration))
		}
	}
	return nil
}
