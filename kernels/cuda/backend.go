//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/card"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/selfcheck"
)

// Built says whether this binary has the CUDA backend.
const Built = true

// A Backend trains runs on one or more GPUs.
type Backend struct {
	cards    []*card.Card
	builder  *build.Builder
	mapping  string
	version  string // of the driver
	checking *keyedMutex
	latest   atomic.Pointer[build.Kernel]
}

// Open opens the GPUs. Its error says what is missing and what to install.
func Open(options Options) (*Backend, error) {
	if kind, _, _ := strings.Cut(options.Mapping, ":"); options.Mapping != "" && !slices.Contains(mapping.Kinds, mapping.Kind(kind)) {
		return nil, fmt.Errorf("there is no mapping %q; there are %v", options.Mapping, mapping.Kinds)
	}
	found := explore(options.Devices)
	if len(found.Problems) > 0 {
		return nil, found.Problems[0]
	}
	cache := cmp.Or(build.Cache(options.CacheDir), build.DefaultCache())
	b := &Backend{builder: build.New(found.compiler, cache), mapping: options.Mapping, version: found.Driver, checking: new(keyedMutex)}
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

// Train implements [engine.Backend]. Every card goes through the cohorts, several at a time, and takes runs as it has room.
func (b *Backend) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	return b.withKernels(ctx, cohorts, func(ctx context.Context, c *card.Card, kernel *build.Kernel, source *card.Source) error {
		return c.Train(ctx, kernel, source)
	})
}

// Accepts returns the error that training a cohort would give on a GPU with a watchdog, if its epochs are too long for one.
func (b *Backend) Accepts(recipe kernels.Recipe, runs int) error {
	for _, c := range b.cards {
		if limits := c.Limits(); limits.Watchdog > 0 {
			if _, err := emit.Candidates(recipe, runs, limits, b.mapping); err != nil {
				return blame(c, err)
			}
		}
	}
	return nil
}

// Prepare compiles and checks the kernels of some cohorts, in parallel, and trains none of their runs.
func (b *Backend) Prepare(ctx context.Context, cohorts ...*engine.Cohort) error {
	return b.withKernels(ctx, cohorts, func(context.Context, *card.Card, *build.Kernel, *card.Source) error { return nil })
}

// cohortsAhead is how many cohorts have their kernels compiled at a time, those that are training included.
const cohortsAhead = 4 * cohortsPerCard

type kernelUse func(context.Context, *card.Card, *build.Kernel, *card.Source) error

// withKernels compiles and checks each cohort's kernel for each card, and then uses it. The first error stops them all.
func (b *Backend) withKernels(ctx context.Context, cohorts []*engine.Cohort, use kernelUse) error {
	if len(b.cards) == 0 {
		return errors.New("the CUDA backend is closed")
	}
	sources := make([]*card.Source, len(cohorts))
	for i, cohort := range cohorts {
		sources[i] = card.NewSource(cohort, len(b.cards))
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var cards sync.WaitGroup
	for _, c := range b.cards {
		cards.Go(func() {
			var compiling errgroup.Group
			compiling.SetLimit(cohortsAhead)
			training := semaphore.NewWeighted(cohortsPerCard)
			for _, source := range sources {
				compiling.Go(func() error {
					if ctx.Err() == nil && source.Left() > 0 {
						if err := b.withKernel(ctx, c, source, training, use); err != nil {
							stop(blame(c, err))
						}
					}
					return nil
				})
			}
			_ = compiling.Wait() // errors go to stop
		})
	}
	cards.Wait()
	return context.Cause(ctx)
}

// blame names the card in an error that is its fault.
func blame(c *card.Card, err error) error {
	if errors.As(err, new(driver.Error)) || errors.Is(err, selfcheck.ErrMismatch) || errors.Is(err, mapping.ErrWatchdog) {
		return fmt.Errorf("%v: %w", c, err)
	}
	return err
}

func (b *Backend) withKernel(ctx context.Context, c *card.Card, source *card.Source, training *semaphore.Weighted, use kernelUse) error {
	kernel, err := b.builder.Build(ctx, source.Recipe, cmp.Or(source.Planned, source.Runs), c.Limits(), b.mapping)
	if err != nil {
		return err
	}
	defer c.Add(kernel).Release()
	if err := training.Acquire(ctx, 1); err != nil {
		return err
	}
	defer training.Release(1)
	b.latest.Store(kernel)
	if err := b.check(ctx, c, kernel, source.First()); err != nil {
		return err
	}
	return use(ctx, c, kernel, source)
}

// check runs a kernel's self-check, unless it has passed before on this model of card and this driver. A check that
// its run cut short counts only for runs with the same settings.
func (b *Backend) check(ctx context.Context, c *card.Card, kernel *build.Kernel, run engine.Run) error {
	always := build.Key("self-check 2", kernel.Key, c.Name, b.version)
	withSettings := build.Key(always, fmt.Sprint(run.Settings))
	defer b.checking.lock(always)() // cohorts that share a kernel wait for one check
	if passed := false; b.builder.Cache.Get(always, &passed) || b.builder.Cache.Get(withSettings, &passed) {
		return nil
	}
	layout := kernel.Layout
	complete, err := selfcheck.Check(ctx, selfcheck.Kernel{
		Recipe: layout.Recipe, Strip: layout.Program.Strip, Period: layout.Program.Period, RunsPerBlock: kernel.Mapping.RunsPerBlock(),
		Train: func(cohort *engine.Cohort, lastEpoch, slots int) error {
			source := card.NewSource(cohort, 1)
			source.LastEpoch, source.MaxSlots = lastEpoch, slots
			return c.Train(ctx, kernel, source)
		},
	}, run)
	if err == nil && complete {
		b.builder.Cache.Put(always, true)
	} else if err == nil {
		b.builder.Cache.Put(withSettings, true)
	}
	return err
}

// A keyedMutex is a mutex for each key.
type keyedMutex struct{ mutexes sync.Map }

func (k *keyedMutex) lock(key string) (unlock func()) {
	mutex, _ := k.mutexes.LoadOrStore(key, new(sync.Mutex))
	mutex.(*sync.Mutex).Lock()
	return mutex.(*sync.Mutex).Unlock
}
