//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/card"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/selfcheck"
)

// Built says whether this binary has the CUDA backend.
const Built = true

// A Backend trains runs on one or more GPUs.
type Backend struct {
	cards   []*card.Card
	builder *build.Builder
	only    mapping.Kind
	version string // of the driver
	latest  atomic.Pointer[build.Kernel]
}

// Open opens the GPUs. Its error says what is missing and what to install.
func Open(options Options) (*Backend, error) {
	only := mapping.Kind(options.Mapping)
	if only != "" && !slices.Contains(mapping.Kinds, only) {
		return nil, fmt.Errorf("there is no mapping %q; there are %v", only, mapping.Kinds)
	}
	found := explore(options.Devices)
	if len(found.Problems) > 0 {
		return nil, found.Problems[0]
	}
	cache := cmp.Or(build.Cache(options.CacheDir), build.DefaultCache())
	b := &Backend{builder: build.New(found.compiler, cache), only: only, version: found.Driver}
	for _, device := range found.devices {
		opened, err := card.Open(device, options.Memory)
		if err != nil {
			_ = b.Close() // the first error says more
			return nil, fmt.Errorf("GPU %d (%s): %w", device.Index, device.Name, err)
		}
		b.cards = append(b.cards, opened)
	}
	return b, nil
}

// Close frees what the backend holds on the GPUs.
func (b *Backend) Close() (err error) {
	for _, c := range b.cards {
		err = cmp.Or(err, c.Close())
	}
	b.cards = nil
	return err
}

// Train implements [kernels.Backend]. Every card goes through the cohorts, several at a time, and takes runs as it has room.
func (b *Backend) Train(ctx context.Context, cohorts ...*kernels.Cohort) error {
	if len(b.cards) == 0 {
		return errors.New("the CUDA backend is closed")
	}
	supplies := make([]*card.Supply, len(cohorts))
	for i, cohort := range cohorts {
		supplies[i] = card.NewSupply(cohort, len(b.cards))
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var cards sync.WaitGroup
	for _, c := range b.cards {
		cards.Go(func() {
			var lines errgroup.Group
			lines.SetLimit(cohortsPerCard)
			for _, supply := range supplies {
				lines.Go(func() error {
					if ctx.Err() == nil && supply.Left() > 0 {
						if err := b.train(ctx, c, supply); err != nil {
							stop(blame(c, err))
						}
					}
					return nil
				})
			}
			_ = lines.Wait() // errors go to stop
		})
	}
	cards.Wait()
	return context.Cause(ctx)
}

// blame names the card in an error that is its fault.
func blame(c *card.Card, err error) error {
	if errors.As(err, new(driver.Error)) || errors.Is(err, selfcheck.ErrMismatch) {
		return fmt.Errorf("%v: %w", c, err)
	}
	return err
}

func (b *Backend) train(ctx context.Context, c *card.Card, supply *card.Supply) error {
	kernel, err := b.builder.Build(ctx, supply.Recipe, cmp.Or(supply.Planned, supply.Runs), c.Limits(), b.only)
	if err != nil {
		return err
	}
	b.latest.Store(kernel)
	if err := b.check(ctx, c, kernel, supply.First()); err != nil {
		return err
	}
	return c.Train(ctx, kernel, supply)
}

// check compares a kernel with the CPU, unless it has passed before with these settings, this model of card and this driver.
func (b *Backend) check(ctx context.Context, c *card.Card, kernel *build.Kernel, run kernels.Run) error {
	key := build.Key(kernel.Key, c.Name, b.version, fmt.Sprint(run.Settings))
	if passed := false; b.builder.Cache.Get(key, &passed) {
		return nil
	}
	err := selfcheck.Check(ctx, kernel.Layout.Recipe, run, kernel.Layout.Program.Strip, func(cohort *kernels.Cohort, lastEpoch int) error {
		supply := card.NewSupply(cohort, 1)
		supply.LastEpoch = lastEpoch
		return c.Train(ctx, kernel, supply)
	})
	if err == nil {
		b.builder.Cache.Put(key, true)
	}
	return err
}
