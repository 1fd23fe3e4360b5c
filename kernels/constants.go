package kernels

import "github.com/myriad/myriad/internal/expr"

// Precision is the floating-point type that a run computes in.
type Precision string

// The precisions.
const (
	Float32 Precision = "float32"
	Float64 Precision = "float64"
)

// Part is a set of a run's rows.
type Part = expr.Part

// The parts. Batch is the rows of the current step; the others index [Data.Rows].
const (
	Train      = expr.Train
	Validation = expr.Validation
	Test       = expr.Test
	Batch      = expr.Batch
)

// Status says why a run ended.
type Status uint8

// The statuses. A run goes on while its status is Running.
const (
	Running Status = iota
	Finished
	Converged
	Stopped
	Solved
	Diverged
)

func (s Status) String() string {
	return [...]string{"running", "finished", "converged", "stopped", "solved", "diverged"}[s]
}
