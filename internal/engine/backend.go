// Package engine is the interface between a sweep and a backend: the runs to train, their data, and their results.
package engine

import (
	"context"
	"time"

	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A Backend trains runs on one kind of device.
type Backend interface {
	// Name is the device as a run's record gives it: "cpu", "cuda" or "reference".
	Name() string
	// Train takes every run of every cohort to its end. It returns early with the first error, or
	// with the context's; runs already passed to Done stay valid.
	Train(ctx context.Context, cohorts ...*Cohort) error
}

// A Lockstep backend trains many runs side by side, so that a few take as long as a full load.
type Lockstep interface {
	// Spare says, for each cohort of one call to Train, how many more runs would take next to no more time.
	Spare(cohorts ...*Cohort) []int
}

// A Cohort is a number of runs that share a recipe. A backend may call its functions from several goroutines at once.
type Cohort struct {
	kernels.Recipe
	Runs int
	// Planned is the cohort's size in the whole sweep, of which Runs may be one shard or what is
	// still missing. A backend that picks a mapping by size uses it, so that the bits do not depend on Runs.
	Planned int
	// Run returns the i-th run. Backends ask roughly in order, and only as they have room.
	Run func(i int) Run
	// Done takes the i-th run's result, which is valid only during the call.
	Done func(i int, result *Result) error
	// Checkpoint, if not nil, takes the state of a run about once in CheckpointEvery. The state is valid only during the call.
	Checkpoint      func(i int, state []float64) error
	CheckpointEvery time.Duration
	// Compiled, if not nil, is where a backend may keep what it made of the recipe. Its later calls get the same pointer.
	Compiled *any
}

// A Run is one training from start to end.
type Run struct {
	// Seed keys the starting weights and the order of rows.
	Seed     uint64
	Data     *Data
	Settings program.Settings
	// Resume, if not nil, is a state that the same kind of backend gave to Checkpoint.
	Resume []float64
}

// A Result is what a run leaves.
type Result struct {
	Status kernels.Status
	Epochs int
	// Outputs holds the values that the method passed to [kernels.Step.Output], in that order.
	Outputs []float64
	Weights []float64
	// Log holds the entries made by [kernels.Step.Log], one after another.
	Log []float64
}
