//go:build gpu

package card

import (
	"cmp"
	"slices"
	"sync"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
)

// A stock hands out device or pinned memory, and keeps some of what comes back for the next cohort,
// because the driver waits for every stream on the card before it frees any.
type stock[T interface{ Free() error }] struct {
	allocate func(bytes int) (T, error)
	limit    int // of the bytes kept

	mutex sync.Mutex
	kept  []block[T]
	bytes int
}

type block[T any] struct {
	at   T
	size int
}

func (s *stock[T]) take(size int) (block[T], error) {
	s.mutex.Lock()
	if i := slices.IndexFunc(s.kept, func(b block[T]) bool { return size <= b.size && b.size <= size+size/4 }); i >= 0 {
		defer s.mutex.Unlock()
		found := s.kept[i]
		s.kept, s.bytes = slices.Delete(s.kept, i, i+1), s.bytes-found.size
		return found, nil
	}
	s.mutex.Unlock()
	at, err := s.allocate(size)
	if driver.OutOfMemory(err) && s.empty() == nil {
		at, err = s.allocate(size)
	}
	return block[T]{at, size}, err
}

// give keeps a block if it can, in place of the oldest.
func (s *stock[T]) give(b block[T]) error {
	if b.size > s.limit {
		return b.at.Free()
	}
	s.mutex.Lock()
	s.kept, s.bytes = append(s.kept, b), s.bytes+b.size
	s.mutex.Unlock()
	return s.trim(s.limit)
}

func (s *stock[T]) empty() error { return s.trim(0) }

func (s *stock[T]) trim(limit int) (err error) {
	s.mutex.Lock()
	var spare []block[T]
	for s.bytes > limit {
		spare, s.bytes, s.kept = append(spare, s.kept[0]), s.bytes-s.kept[0].size, s.kept[1:]
	}
	s.mutex.Unlock()
	for _, b := range spare {
		err = cmp.Or(err, b.at.Free())
	}
	return err
}

// A lease is the device memory that one cohort has taken.
type lease struct {
	stock  *stock[driver.Address]
	blocks []block[driver.Address]
}

func (l *lease) take(size int) (driver.Address, error) {
	b, err := l.stock.take(max(size, 16))
	if err == nil {
		l.blocks = append(l.blocks, b)
	}
	return b.at, err
}

func (l *lease) end() (err error) {
	for _, b := range l.blocks {
		err = cmp.Or(err, l.stock.give(b))
	}
	return err
}

// A pool hands out places of one size on the device, and takes memory for them only as they are needed.
type pool struct {
	lease *lease
	size  int
	// capacity is the places that the card's budget has been charged for, and made those of them that have memory.
	capacity, made int
	free           []driver.Address
}

func (p *pool) available() int { return len(p.free) + p.capacity - p.made }

// take needs a place to be available.
func (p *pool) take() (driver.Address, error) {
	if len(p.free) == 0 {
		count := min(max(p.made, 1<<16/p.size, 1), p.capacity-p.made)
		at, err := p.lease.take(count * p.size)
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
	stock *stock[driver.Pinned]
	held  driver.Pinned
}

// bytes returns some of the buffer, whose contents are not kept. No copy may be in flight.
func (b *buffer) bytes(size int) (driver.Pinned, error) {
	if size > len(b.held) {
		grown := max(size, 2*len(b.held), 1<<12)
		if err := b.release(); err != nil {
			return nil, err
		}
		taken, err := b.stock.take(grown)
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
	return b.stock.give(block[driver.Pinned]{held, len(held)})
}
