//go:build gpu

// Package card keeps one GPU busy with compiled kernels: it feeds them runs, launches them and collects the results.
package card

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// A Card is an open GPU. Several goroutines may train on it at once, each on streams of its own.
type Card struct {
	driver.Device
	context *driver.Context

	budget int // bytes
	memory *semaphore.Weighted
	device *stock[driver.Address]
	pinned *stock[driver.Pinned]
	// multiprocessors is what launches whose blocks wait for one another have not spoken for.
	multiprocessors *semaphore.Weighted

	mutex  sync.Mutex
	loaded map[string]*loaded
}

type loaded struct {
	*driver.Kernel
	users int
}

// keptKernels is how many kernels stay loaded before the unused ones go. Unloading waits for the whole card.
const keptKernels = 512

// Open opens a GPU, of whose memory it takes at most limit bytes, or nearly all that is free if limit is 0.
func Open(device driver.Device, limit int64) (*Card, error) {
	opened, err := device.Open()
	if err != nil {
		return nil, err
	}
	var free int64
	if err := opened.Do(func() (err error) { free, err = driver.FreeMemory(); return err }); err != nil {
		return nil, cmp.Or(err, opened.Close())
	}
	if free -= free / 32; limit > 0 { // the driver needs some for code and rounding
		free, device.Memory = min(free, limit), min(device.Memory, limit)
	}
	spare := int(min(free/16, 1<<30))
	return &Card{
		Device: device, context: opened, budget: int(free) - spare, memory: semaphore.NewWeighted(free - int64(spare)),
		device: &stock[driver.Address]{allocate: driver.Allocate, limit: spare},
		pinned: &stock[driver.Pinned]{allocate: driver.Pin, limit: spare},
		loaded: map[string]*loaded{}, multiprocessors: semaphore.NewWeighted(int64(device.Multiprocessors)),
	}, nil
}

func (c *Card) String() string { return fmt.Sprintf("GPU %d (%s)", c.Index, c.Name) }

// Limits is what the choice of a mapping needs to know.
func (c *Card) Limits() mapping.Card {
	return mapping.Card{
		Arch: 10*c.Major + c.Minor, Multiprocessors: c.Multiprocessors, Memory: c.Memory, Cooperative: c.Cooperative != 0,
		SharedPerBlock: c.SharedPerBlock, SharedPerMultiprocessor: c.SharedPerMultiprocessor, SharedReserved: c.SharedReserved,
	}
}

// admit waits until a launch may begin, and returns a function to call when it has ended. Blocks that wait for one another
// are given a multiprocessor each, or else the whole card, so that no two launches can each be left with only some resident.
func (c *Card) admit(ctx context.Context, function *driver.Kernel, blocks int) (leave func(), err error) {
	if !function.Cooperative {
		return func() {}, nil
	}
	needed := int64(min(blocks, c.Multiprocessors))
	return func() { c.multiprocessors.Release(needed) }, c.multiprocessors.Acquire(ctx, needed)
}

// load returns a kernel loaded on this card, and a function to call when it is no longer in use.
func (c *Card) load(kernel *build.Kernel) (*driver.Kernel, func(), error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.loaded[kernel.Key] == nil {
		if len(c.loaded) >= keptKernels {
			if err := c.unloadUnused(); err != nil {
				return nil, nil, err
			}
		}
		block := driver.Block{Threads: kernel.Mapping.Threads(), Shared: kernel.Shared, Cooperative: kernel.Mapping.Blocks > 1}
		function, err := driver.LoadKernel(kernel.Image, emit.Entry, block)
		if err != nil {
			return nil, nil, err
		}
		c.loaded[kernel.Key] = &loaded{Kernel: function}
	}
	entry := c.loaded[kernel.Key]
	entry.users++
	return entry.Kernel, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		entry.users--
	}, nil
}

func (c *Card) unloadUnused() (err error) {
	for key, entry := range c.loaded {
		if entry.users == 0 {
			err = cmp.Or(err, entry.Unload())
			delete(c.loaded, key)
		}
	}
	return err
}

// Close frees everything on the card. No training may be in progress.
func (c *Card) Close() error {
	err := c.context.Do(func() error { return cmp.Or(c.unloadUnused(), c.device.empty(), c.pinned.empty()) })
	return cmp.Or(err, c.context.Close())
}
