//go:build gpu

package card

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"weak"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// A feeder queues one cohort's runs on one GPU and collects their results.
type feeder struct {
	*record.Layout
	card     *Card
	kernel   *build.Kernel
	function *driver.Kernel
	source   *Source
	sizes

	arena            arena
	launches, copies *driver.Stream
	// outgoing holds the launch and its jobs, and incoming the results. Other copies alternate between the two staging buffers.
	outgoing, incoming, staging, staged buffer
	launch                              record.Launch
	launchAt                            driver.Address

	// A run is claimed from the source, has its data uploaded, waits as a job, occupies a slot, and leaves a result.
	claimed             []claim
	dataPool, statePool pool // for replicates' data, and for the states that runs resume from
	data                map[weak.Pointer[engine.Data]]*deviceData
	active              map[int32]activeRun // by job id
	waiting             []byte              // jobs
	occupied            int                 // slots
	results             []byte
	deliveries          *errgroup.Group
	scanned             time.Time // when the slots were last read for checkpoints
}

// sizes is how much a feeder has room for.
type sizes struct {
	slots, queue int
	// The data pool begins with room for firstData replicates, and may grow to mostData.
	firstData, mostData int
	// bytes is what it has taken from the card's budget.
	bytes int
}

// A feeder starts with 1/firstDataDivisor of the card's budget for data, since it does not yet know how many of its runs share theirs.
const firstDataDivisor = 64

// deviceData is one replicate's data on the card. It does not keep the host's copy alive.
type deviceData struct {
	of    weak.Pointer[engine.Data]
	at    driver.Address
	users int
}

// An activeRun has a job or a slot on the card.
type activeRun struct {
	data   *deviceData
	resume driver.Address
	// saved is when it was last checkpointed, or first seen in a slot.
	saved time.Time
}

// Train runs a kernel until the source is used up. It waits until the card has the memory for it.
func (c *Card) Train(ctx context.Context, kernel *build.Kernel, source *Source) error {
	return c.withKernel(ctx, kernel, func(function *driver.Kernel) (err error) {
		f := &feeder{
			Layout: kernel.Layout, card: c, kernel: kernel, function: function, source: source, arena: arena{allocator: c.device},
			outgoing: buffer{allocator: c.pinned}, incoming: buffer{allocator: c.pinned},
			staging: buffer{allocator: c.pinned}, staged: buffer{allocator: c.pinned},
			data: map[weak.Pointer[engine.Data]]*deviceData{}, active: map[int32]activeRun{},
		}
		if err := f.plan(); err != nil {
			return err
		}
		if err := c.memory.Acquire(ctx, int64(f.bytes)); err != nil {
			return err
		}
		defer func() { c.memory.Release(int64(f.bytes)) }()
		if err = f.open(); err == nil {
			err = f.run(ctx)
		}
		return cmp.Or(err, f.close())
	})
}

// plan sizes the feeder: as many slots as the card can run at once, if half its memory holds them. Runs for whose
// data there is no room wait for others to end.
func (f *feeder) plan() error {
	m, dataSize := f.kernel.Mapping, f.DataRows()*f.RowSize()
	fixed := record.LaunchSize + len(f.Constants)*f.Vector*f.Size + 4*len(f.Shuffles)
	perSlot := f.SlotSize() + f.kernel.Scratch + f.StateSize() + queuePerSlot*f.JobSize() + (1+queuePerSlot)*f.ResultSize()
	unit := m.RunsPerBlock()
	if least := fixed + dataSize + unit*perSlot; least > f.card.budget {
		return fmt.Errorf("a run and its data need %d MiB, and %v has %d MiB free", least>>20+1, f.card, f.card.budget>>20)
	}
	resident := f.function.Resident * f.card.Multiprocessors / m.Blocks
	if resident == 0 {
		return fmt.Errorf("the kernel (%v) does not fit on %v", m, f.card)
	}
	wanted := (f.source.perCard(f.source.Runs) + unit - 1) / unit
	if f.source.MaxSlots > 0 {
		wanted = min(wanted, f.source.MaxSlots/unit)
	}
	f.slots = unit * max(min(resident, wanted, (f.card.budget-fixed-dataSize)/2/(unit*perSlot)), 1)
	f.queue = min(queuePerSlot*f.slots, f.source.Runs)
	f.bytes = fixed + f.slots*perSlot
	room := (f.card.budget - f.bytes) / dataSize
	f.mostData = min(f.slots+2*f.queue, f.source.Runs, max(room/2, min(room, f.slots)))
	f.firstData = min(max(f.card.budget/firstDataDivisor/dataSize, 1), f.mostData)
	f.bytes += f.firstData * dataSize
	return nil
}

// roomForData reports whether there is room for one more replicate. If there is none, it tries to double the pool.
func (f *feeder) roomForData() bool {
	for more := min(f.dataPool.capacity, f.mostData-f.dataPool.capacity); more > 0 && f.dataPool.available() == 0; more /= 2 {
		if f.card.memory.TryAcquire(int64(more * f.dataPool.size)) {
			f.dataPool.capacity, f.bytes = f.dataPool.capacity+more, f.bytes+more*f.dataPool.size
		}
	}
	return f.dataPool.available() > 0
}

func (f *feeder) open() (err error) {
	if f.launches, err = driver.NewStream(); err != nil {
		return err
	}
	if f.copies, err = driver.NewStream(); err != nil {
		return err
	}
	f.dataPool = pool{arena: &f.arena, size: f.DataRows() * f.RowSize(), capacity: f.firstData}
	f.statePool = pool{arena: &f.arena, size: f.StateSize(), capacity: f.slots}
	constants := f.EncodeConstants()
	take := func(size int) uint64 {
		var at driver.Address
		if err == nil {
			at, err = f.arena.take(size)
		}
		return uint64(at)
	}
	f.launchAt = driver.Address(take(record.LaunchSize))
	f.launch = record.Launch{
		Slots: take(f.slots * f.SlotSize()), Scratch: take(f.slots * f.kernel.Scratch), Constants: take(len(constants)),
		Jobs: take(f.queue * f.JobSize()), Results: take((f.slots + f.queue) * f.ResultSize()),
		Epochs: 1, LastEpoch: int32(f.source.LastEpoch),
	}
	if err != nil {
		return err
	}
	f.launches.Clear(driver.Address(f.launch.Slots), f.slots*f.SlotSize())
	return f.upload([]transfer{{driver.Address(f.launch.Constants), len(constants), func(to []byte) { copy(to, constants) }}})
}

func (f *feeder) close() (err error) {
	for _, stream := range []*driver.Stream{f.launches, f.copies} {
		if stream != nil {
			err = cmp.Or(err, stream.Close())
		}
	}
	return cmp.Or(err, f.arena.free(), f.outgoing.release(), f.incoming.release(), f.staging.release(), f.staged.release())
}
