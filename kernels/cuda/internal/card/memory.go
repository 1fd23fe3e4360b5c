//go:build gpu

package card

import (
	"cmp"
	"slices"
	"sync"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
)

// An allocator allocates device or pinned memory, and caches some freed allocations for the next cohort,
// because the driver waits for every stream on the card before it frees any.
type allocator[T interface{ Free() error }] struct {
	allocate func(bytes int) (T, error)
	limit    int // of the bytes kept

	mutex sync.Mutex
	kept  []allocation[T]
	bytes int
}

type allocation[T any] struct {
	at   T
	size int
}

func (c *allocator[T]) take(size int) (allocation[T], error) {
	c.mutex.Lock()
	if i := slices.IndexFunc(c.kept, func(b allocation[T]) bool { return size <= b.size && b.size <= size+size/4 }); i >= 0 {
		defer c.mutex.Unlock()
		found := c.kept[i]
		c.kept, c.bytes = slices.Delete(c.kept, i, i+1), c.bytes-found.size
		return found, nil
	}
	c.mutex.Unlock()
	at, err := c.allocate(size)
	if driver.OutOfMemory(err) && c.empty() == nil {
		at, err = c.allocate(size)
	}
	return allocation[T]{at, size}, err
}

// give keeps an allocation if it can, in place of the oldest.
func (c *allocator[T]) give(b allocation[T]) error {
	if b.size > c.limit {
		return b.at.Free()
	}
	c.mutex.Lock()
	c.kept, c.bytes = append(c.kept, b), c.bytes+b.size
	c.mutex.Unlock()
	return c.trim(c.limit)
}

func (c *allocator[T]) empty() error { return c.trim(0) }

func (c *allocator[T]) trim(limit int) (err error) {
	c.mutex.Lock()
	var spare []allocation[T]
	for c.bytes > limit {
		spare, c.bytes, c.kept = append(spare, c.kept[0]), c.bytes-c.kept[0].size, c.kept[1:]
	}
	c.mutex.Unlock()
	for _, b := range spare {
		err = cmp.Or(err, b.at.Free())
	}
	return err
}

// An arena is the device memory that one feeder has taken, all of which is freed together.
type arena struct {
	allocator   *allocator[driver.Address]
	allocations []allocation[driver.Address]
}

func (a *arena) take(size int) (driver.Address, error) {
	b, err := a.allocator.take(max(size, 16))
	if err == nil {
		a.allocations = append(a.allocations, b)
	}
	return b.at, err
}

func (a *arena) free() (err error) {
	for _, b := range a.allocations {
		err = cmp.Or(err, a.allocator.give(b))
	}
	return err
}

// A pool allocates items of one size on the device, and takes memory for them only as they are needed.
type pool struct {
	arena *arena
	size  int
	// capacity is the items that the card's budget has been charged for, and made those of them that have memory.
	capacity, made int
	free           []driver.Address
}

func (p *pool) available() int { return len(p.free) + p.capacity - p.made }

// take needs an item to be available.
func (p *pool) take() (driver.Address, error) {
	if len(p.free) == 0 {
		count := min(max(p.made, 1<<16/p.size, 1), p.capacity-p.made)
		at, err := p.arena.take(count * p.size)
		if err != nil {
			return 0, err
		}
		for i := range count {
			p.free = append(p.free, at+driver.Address(i*p.size))
		}
		p.made += count
	}
	at := p.free[0]
	p.free = p.free[1:]
	return at, nil
}

func (p *pool) give(at driver.Address) { p.free = append(p.free, at) }

// A buffer is pinned memory that grows on demand.
type buffer struct {
	allocator *allocator[driver.Pinned]
	held      driver.Pinned
}

// bytes returns some of the buffer, whose contents are not kept. No copy may be in flight.
func (b *buffer) bytes(size int) (driver.Pinned, error) {
	if size > len(b.held) {
		grown := max(size, 2*len(b.held), 1<<12)
		if err := b.release(); err != nil {
			return nil, err
		}
		taken, err := b.allocator.take(grown)
		if err != nil {
			return nil, err
		}
		b.held = taken.at
	}
	return b.held[:size], nil
}

func (b *buffer) release() error {
	held := b.held
	if b.held = nil; held == nil {
		return nil
	}
	return b.allocator.give(allocation[driver.Pinned]{held, len(held)})
}
