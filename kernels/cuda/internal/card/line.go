//go:build gpu

package card

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"weak"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// A line is one cohort's production on one card.
type line struct {
	*record.Layout
	card     *Card
	kernel   *build.Kernel
	function *driver.Kernel
	supply   *Supply
	sizes

	lease            lease
	launches, copies *driver.Stream
	// outgoing holds the launch and its jobs, incoming the results, and the other two anything else on its way.
	outgoing, incoming, staging, staged buffer
	launch                              record.Launch
	launchAt                            driver.Address

	// A run is claimed, gets its data on the card and waits as a job, occupies a slot, and leaves a result.
	claimed      []claim
	cells, saves pool // for data, and for the states that runs resume from
	data         map[weak.Pointer[kernels.Data]]*cell
	flights      map[int32]flight
	waiting      []byte // jobs
	occupied     int
	results      []byte
	deliveries   *errgroup.Group
	surveyed     time.Time // when the slots were last looked at for checkpoints
}

// sizes is how much a line has room for.
type sizes struct {
	slots, queue int
	// It begins with firstCells, and may grow to mostCells.
	firstCells, mostCells int
	// bytes is what it has taken from the card's budget.
	bytes int
}

// firstShare is the part of a card's budget that a line is given for data before it knows how many of its runs share theirs.
const firstShare = 64

// A cell is one replicate's data on the card. It does not keep the host's copy alive.
type cell struct {
	of    weak.Pointer[kernels.Data]
	at    driver.Address
	users int
}

// A flight is a run between being given a cell and leaving its result.
type flight struct {
	cell   *cell
	resume driver.Address
	// saved is when it was last checkpointed, or first seen in a slot.
	saved time.Time
}

// Train runs a kernel until the supply is used up. It waits until the card has the memory for it.
func (c *Card) Train(ctx context.Context, kernel *build.Kernel, supply *Supply) error {
	return c.context.Do(func() error {
		function, done, err := c.load(kernel)
		if err != nil {
			return err
		}
		defer done()
		l := &line{
			Layout: kernel.Layout, card: c, kernel: kernel, function: function, supply: supply, lease: lease{stock: c.device},
			outgoing: buffer{stock: c.pinned}, incoming: buffer{stock: c.pinned},
			staging: buffer{stock: c.pinned}, staged: buffer{stock: c.pinned},
			data: map[weak.Pointer[kernels.Data]]*cell{}, flights: map[int32]flight{},
		}
		if err := l.plan(); err != nil {
			return err
		}
		if err := c.memory.Acquire(ctx, int64(l.bytes)); err != nil {
			return err
		}
		defer func() { c.memory.Release(int64(l.bytes)) }()
		if err = l.open(); err == nil {
			err = l.run(ctx)
		}
		return cmp.Or(err, l.close())
	})
}

// plan sizes the line: as many slots as the card can run at once, if half its memory holds them. Runs for whose
// data there is no room wait for others to end.
func (l *line) plan() error {
	m, cellSize := l.kernel.Mapping, l.Lines()*l.LineSize()
	fixed := record.LaunchSize + len(l.Constants)*l.Vector*l.Size + 4*len(l.Shuffles)
	perSlot := l.SlotSize() + l.kernel.Scratch + l.StateSize() + queuePerSlot*l.JobSize() + (1+queuePerSlot)*l.ResultSize()
	unit := m.RunsPerBlock()
	if least := fixed + cellSize + unit*perSlot; least > l.card.budget {
		return fmt.Errorf("a run and its data need %d MiB, and %v has %d MiB free", least>>20+1, l.card, l.card.budget>>20)
	}
	resident := l.function.Resident * l.card.Multiprocessors / m.Blocks
	if resident == 0 {
		return fmt.Errorf("the kernel (%v) does not fit on %v", m, l.card)
	}
	wanted := (l.supply.share(l.supply.Runs) + unit - 1) / unit
	l.slots = unit * max(min(resident, wanted, (l.card.budget-fixed-cellSize)/2/(unit*perSlot)), 1)
	l.queue = min(queuePerSlot*l.slots, l.supply.Runs)
	l.bytes = fixed + l.slots*perSlot
	room := (l.card.budget - l.bytes) / cellSize
	l.mostCells = min(l.slots+2*l.queue, l.supply.Runs, max(room/2, min(room, l.slots)))
	l.firstCells = min(max(l.card.budget/firstShare/cellSize, 1), l.mostCells)
	l.bytes += l.firstCells * cellSize
	return nil
}

// findCell reports whether there is room for more data. It takes up to as much again from the budget if it must.
func (l *line) findCell() bool {
	for more := min(l.cells.capacity, l.mostCells-l.cells.capacity); more > 0 && l.cells.available() == 0; more /= 2 {
		if l.card.memory.TryAcquire(int64(more * l.cells.size)) {
			l.cells.capacity, l.bytes = l.cells.capacity+more, l.bytes+more*l.cells.size
		}
	}
	return l.cells.available() > 0
}

func (l *line) open() (err error) {
	if l.launches, err = driver.NewStream(); err != nil {
		return err
	}
	if l.copies, err = driver.NewStream(); err != nil {
		return err
	}
	l.cells = pool{lease: &l.lease, size: l.Lines() * l.LineSize(), capacity: l.firstCells}
	l.saves = pool{lease: &l.lease, size: l.StateSize(), capacity: l.slots}
	constants := l.EncodeConstants()
	take := func(size int) uint64 {
		var at driver.Address
		if err == nil {
			at, err = l.lease.take(size)
		}
		return uint64(at)
	}
	l.launchAt = driver.Address(take(record.LaunchSize))
	l.launch = record.Launch{
		Slots: take(l.slots * l.SlotSize()), Scratch: take(l.slots * l.kernel.Scratch), Constants: take(len(constants)),
		Jobs: take(l.queue * l.JobSize()), Results: take((l.slots + l.queue) * l.ResultSize()),
		Ticks: 1, LastEpoch: int32(l.supply.LastEpoch),
	}
	if err != nil {
		return err
	}
	l.launches.Clear(driver.Address(l.launch.Slots), l.slots*l.SlotSize())
	return l.upload([]piece{{driver.Address(l.launch.Constants), len(constants), func(to []byte) { copy(to, constants) }}})
}

func (l *line) close() (err error) {
	for _, stream := range []*driver.Stream{l.launches, l.copies} {
		if stream != nil {
			err = cmp.Or(err, stream.Close())
		}
	}
	return cmp.Or(err, l.lease.end(), l.outgoing.release(), l.incoming.release(), l.staging.release(), l.staged.release())
}
