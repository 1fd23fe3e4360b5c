// Package cpu trains runs on the processor's vector units, on all its cores, with no cgo.
//
// Package internal/machine compiles a program into instructions for internal/vm, which executes them with generated
// AVX-512, AVX2 or NEON assembly, or in plain Go. This package chooses the layout and hands runs to threads.
package cpu

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm"
)

// Options configure a backend.
type Options struct {
	// Threads is how many to use; 0 means one for each core. It affects no result.
	Threads int
	// Instructions is one of [InstructionSets]. If it is empty, the environment variable MYRIAD_CPU or else
	// the fastest applies. It affects rounding.
	Instructions string
}

// backend is an [engine.CPU].
type backend struct {
	threads int
	sets    map[kernels.Precision]*vm.Set
}

// InstructionSets lists those that this processor runs, the fastest first: some of "avx512", "avx2" and "neon", and then "go".
func InstructionSets() []string {
	var names []string
	for _, set := range vm.Sets(4) {
		names = append(names, set.Name)
	}
	return names
}

// New returns a backend, which package sweep's Options can take in place of a device.
func New(options Options) (engine.CPU, error) {
	b, err := newBackend(options)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func newBackend(options Options) (*backend, error) {
	available := InstructionSets()
	name := cmp.Or(options.Instructions, os.Getenv("MYRIAD_CPU"), available[0])
	i := slices.Index(available, name)
	switch {
	case i < 0:
		return nil, badinput.Errorf("this processor runs the instruction sets %q, not %q", available, name)
	case options.Threads < 0:
		return nil, fmt.Errorf("cannot use %d threads", options.Threads)
	}
	return &backend{
		threads: cmp.Or(options.Threads, runtime.GOMAXPROCS(0)),
		sets:    map[kernels.Precision]*vm.Set{kernels.Float32: vm.Sets(4)[i], kernels.Float64: vm.Sets(8)[i]},
	}, nil
}

func (*backend) Name() string { return "cpu" }

func (b *backend) Instructions() string { return b.sets[kernels.Float32].Name }

func (b *backend) Threads() int { return b.threads }

// Each thread builds its own machine for a cohort, which fewRuns may not repay. A thread therefore passes over such a
// cohort if another has claimed it, and comes back when it has been through the rest.
const fewRuns = 32

// Train implements [engine.Backend]. Each thread takes runs from the first cohort that has any left,
// and when there are none it helps with the passes of the others' runs.
func (b *backend) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stop atomic.Bool
	defer context.AfterFunc(ctx, func() { stop.Store(true) })()
	stop.Store(ctx.Err() != nil)

	queues := make([]queue, len(cohorts))
	crew := newCrew(b.threads)
	var threads sync.WaitGroup
	for range b.threads {
		threads.Go(func() {
			defer vm.FlushDenormals()()
			defer crew.assist()
			for turn := range 2 * len(cohorts) {
				i := turn % len(cohorts)
				if turn == i && cohorts[i].Runs <= fewRuns && queues[i].claimed.Swap(true) {
					continue
				}
				w := worker{Cohort: cohorts[i], queue: &queues[i], set: b.sets[cohorts[i].Precision], stop: &stop, crew: crew}
				if err := w.work(); err != nil {
					cancel(err)
					stop.Store(true)
					return
				}
			}
		})
	}
	threads.Wait()
	return context.Cause(ctx)
}
