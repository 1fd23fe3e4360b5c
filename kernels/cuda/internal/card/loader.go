//go:build gpu

package card

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
)

const (
	// loadInterval is the least time between two batches of loads while the card is training.
	loadInterval = 500 * time.Millisecond
	// keptModules is how many modules stay loaded before the unused ones go.
	keptModules = 512
)

// A Module is a compiled kernel that a card has loaded, or will load with the next batch.
type Module struct {
	*build.Kernel
	kernel   *build.Kernel
	loader   *loader
	function *driver.Kernel
	err      error // of loading
	users    int
}

// A loader loads modules in batches. The driver may wait for every launch on the card before it loads or unloads
// one, so loading them singly would drain the card once for each shape in a sweep.
type loader struct {
	// launching is held for reading by each launch, and for writing by a batch of loads.
	launching sync.RWMutex

	mutex    sync.Mutex
	modules  map[string]*Module // by the kernel's key
	training int                // the callers of use that have not finished
	batches  int
	loadedAt time.Time
}

// Add announces a kernel that will be trained with, so that the next batch loads it. Call [Module.Release] when it no longer is.
func (c *Card) Add(kernel *build.Kernel) *Module {
	l := &c.loader
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.modules == nil {
		l.modules = map[string]*Module{}
	}
	if l.modules[kernel.Key] == nil {
		l.modules[kernel.Key] = &Module{kernel: kernel, loader: l}
	}
	l.modules[kernel.Key].users++
	return l.modules[kernel.Key]
}

// Release lets the card unload the module.
func (m *Module) Release() {
	m.loader.mutex.Lock()
	defer m.loader.mutex.Unlock()
	m.users--
}

// LoadBatches is how often the card has been drained to load modules.
func (c *Card) LoadBatches() int {
	c.loader.mutex.Lock()
	defer c.loader.mutex.Unlock()
	return c.loader.batches
}

// withKernel waits until a kernel is loaded, and calls work with the card's context current.
func (c *Card) withKernel(ctx context.Context, kernel *build.Kernel, work func(*driver.Kernel) error) error {
	m := c.Add(kernel)
	defer m.Release()
	return c.context.Do(func() error { return m.use(ctx, work) })
}

func (m *Module) use(ctx context.Context, work func(*driver.Kernel) error) error {
	for !m.tryToBegin() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(loadInterval / 100):
		}
	}
	defer func() {
		m.loader.mutex.Lock()
		defer m.loader.mutex.Unlock()
		m.loader.training--
	}()
	if m.err != nil {
		return m.err
	}
	return work(m.function)
}

func (m *Module) pending() bool { return m.function == nil && m.err == nil }

// tryToBegin loads a batch if the module needs one and one is due, and reports whether the module's loading is over.
func (m *Module) tryToBegin() bool {
	l := m.loader
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if m.pending() {
		if l.training > 0 && time.Since(l.loadedAt) < loadInterval {
			return false
		}
		l.loadBatch()
	}
	l.training++
	return true
}

// loadBatch lets the launches in flight end, and loads every pending module. One that fails is forgotten, so that it can be tried again.
func (l *loader) loadBatch() {
	l.launching.Lock()
	defer l.launching.Unlock()
	var unloading error
	if len(l.modules) > keptModules {
		unloading = l.unloadUnused()
	}
	for key, m := range l.modules {
		if m.pending() {
			if m.err = unloading; m.err == nil {
				k := m.kernel
				block := driver.Block{Threads: k.Mapping.Threads(), Shared: k.Shared, Cooperative: k.Mapping.Blocks > 1}
				m.function, m.err = driver.LoadKernel(k.Image, emit.Entry, block)
			}
			if m.err != nil {
				delete(l.modules, key)
			}
		}
	}
	l.batches, l.loadedAt = l.batches+1, time.Now()
}

func (l *loader) unloadUnused() (err error) {
	for key, m := range l.modules {
		if m.users == 0 {
			if m.function != nil {
				err = cmp.Or(err, m.function.Unload())
			}
			delete(l.modules, key)
		}
	}
	return err
}
