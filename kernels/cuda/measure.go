//go:build gpu

package cuda

import (
	"context"
	"errors"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// Peak measures the floating-point operations a second of all the backend's GPUs, on a loop of multiply-adds.
func (b *Backend) Peak(ctx context.Context, precision kernels.Precision) (float64, error) {
	total := 0.0
	for _, c := range b.cards {
		kernel, err := b.builder.Compile(ctx, emit.Peak(record.SizeOf(precision)), c.Limits().Arch)
		if err != nil {
			return 0, err
		}
		flops, err := c.Peak(ctx, kernel)
		if err != nil {
			return 0, blame(c, err)
		}
		total += flops
	}
	return total, nil
}

// Program is what the backend executes for a recipe. That can depend on the size of the cohort,
// so it is the program last trained, if that was this recipe's.
func (b *Backend) Program(recipe kernels.Recipe) (*program.Program, error) {
	if latest := b.latest.Load(); latest != nil && latest.Layout.Recipe.Model == recipe.Model {
		return latest.Layout.Program, nil
	}
	return kernels.Compile(recipe, kernels.Options{})
}

// Mappings lists every mapping that can hold the runs of a cohort on the first GPU, and says which of them it would get.
func (b *Backend) Mappings(ctx context.Context, recipe kernels.Recipe, runs int) (all []string, chosen string, err error) {
	if len(b.cards) == 0 {
		return nil, "", errors.New("the CUDA backend is closed")
	}
	limits := b.cards[0].Limits()
	kernel, err := b.builder.Build(ctx, recipe, runs, limits, b.mapping)
	if err != nil {
		return nil, "", err
	}
	all, err = emit.Fitting(recipe, runs, limits)
	return all, kernel.Mapping.String(), err
}

// WithMapping returns a backend on the same GPUs that uses one of the [Backend.Mappings]. It lasts until this one is closed.
func (b *Backend) WithMapping(name string) engine.Backend {
	return &Backend{cards: b.cards, builder: b.builder, mapping: name, version: b.version, checking: b.checking}
}
