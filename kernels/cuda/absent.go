//go:build !gpu

package cuda

import (
	"context"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// Built says whether this binary has the CUDA backend.
const Built = false

// A Backend trains runs on GPUs. This binary cannot open one.
type Backend struct{}

// Open returns [ErrNotBuilt].
func Open(Options) (*Backend, error) { return nil, ErrNotBuilt }

// Describe reports that this binary cannot use a GPU.
func Describe() Machine { return Machine{Problems: []error{ErrNotBuilt}} }

// Train returns [ErrNotBuilt].
func (*Backend) Train(context.Context, ...*engine.Cohort) error { return ErrNotBuilt }

// Accepts returns [ErrNotBuilt].
func (*Backend) Accepts(kernels.Recipe, int) error { return ErrNotBuilt }

// Close does nothing.
func (*Backend) Close() error { return nil }
