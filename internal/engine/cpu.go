package engine

import (
	"context"

	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A CPU is a backend that trains in the process's own memory, on its threads.
type CPU interface {
	Backend
	// Instructions is the instruction set in use, and Threads the number of threads.
	Instructions() string
	Threads() int
	// Program is what is executed for a recipe.
	Program(kernels.Recipe) (*program.Program, error)
	// Peak measures the most floating-point operations in a second.
	Peak(context.Context, kernels.Precision) (float64, error)
	// Footprint compiles a recipe to find its memory, but allocates none of it.
	Footprint(kernels.Recipe) (Footprint, error)
	// FootprintBound is a generous stand-in for Footprint that takes no time.
	FootprintBound(kernels.Recipe) Footprint
}

// A Footprint is the memory that one thread takes for a cohort, apart from the runs' data.
type Footprint struct {
	// Runs is how many the thread holds at once.
	Runs int
	// Thread is the bytes that it takes for any number of them, and Run what each adds.
	Thread, Run int64
}
