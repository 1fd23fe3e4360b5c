//go:build gpu

// Package card keeps one GPU busy with compiled kernels: it feeds them runs, launches them and collects the results.
package card

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// A Card is one GPU, opened. Several goroutines may train on it at once, each on streams of its own.
type Card struct {
	driver.Device
	context *driver.Context

	budget int // bytes
	memory *semaphore.Weighted
	device *allocator[driver.Address]
	pinned *allocator[driver.Pinned]
	// freeSMs counts the multiprocessors not reserved by cooperative launches.
	freeSMs *semaphore.Weighted
	loader  loader
}

// Watchdog is how long a launch may last on a card that has a watchdog. The driver does not tell its limit;
// this is Windows's default, and less than the limit of an X server.
var Watchdog = 2 * time.Second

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
		device:  &allocator[driver.Address]{allocate: driver.Allocate, limit: spare},
		pinned:  &allocator[driver.Pinned]{allocate: driver.Pin, limit: spare},
		freeSMs: semaphore.NewWeighted(int64(device.Multiprocessors)),
	}, nil
}

func (c *Card) String() string { return fmt.Sprintf("GPU %d (%s)", c.Index, c.Name) }

// Limits is what the choice of a mapping needs to know.
func (c *Card) Limits() mapping.Card {
	limits := mapping.Card{
		Arch: 10*c.Major + c.Minor, Multiprocessors: c.Multiprocessors, Memory: c.Memory, Cooperative: c.Cooperative != 0,
		SharedPerBlock: c.SharedPerBlock, SharedPerMultiprocessor: c.SharedPerMultiprocessor, SharedReserved: c.SharedReserved,
	}
	if c.HasWatchdog != 0 {
		limits.Watchdog = Watchdog
	}
	return limits
}

// admit waits until a launch may begin, and returns a function to call when it has ended. A cooperative launch reserves
// a multiprocessor for each block, or else the whole card, so that two of them cannot deadlock with only some blocks resident.
func (c *Card) admit(ctx context.Context, function *driver.Kernel, blocks int) (leave func(), err error) {
	reserved := int64(0)
	if function.Cooperative {
		reserved = int64(min(blocks, c.Multiprocessors))
		if err := c.freeSMs.Acquire(ctx, reserved); err != nil {
			return nil, err
		}
	}
	c.loader.launching.RLock()
	return func() {
		c.loader.launching.RUnlock()
		c.freeSMs.Release(reserved)
	}, nil
}

// Close frees everything on the card. No training may be in progress.
func (c *Card) Close() error {
	err := c.context.Do(func() error { return cmp.Or(c.loader.unloadUnused(), c.device.empty(), c.pinned.empty()) })
	return cmp.Or(err, c.context.Close())
}
