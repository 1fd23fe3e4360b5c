package mapping

import (
	"slices"

	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// The functions here each make one mapping, and report whether the card's registers and shared memory hold it.
// Limits on registers are in 32-bit words.
const (
	busyThreads      = 256     // threads that keep a multiprocessor busy when each has plenty of registers
	laneTwoRows      = 144     // weights whose gradient fits in registers beside two rows
	laneOneRow       = 169     // the same beside one row
	laneFeatures     = 128     // features of one row
	laneSharedBlocks = 3       // warps that a multiprocessor must hold where each thread's weights are in shared memory
	vectorRegisters  = 172     // what a thread can spare for whole vectors
	stepRegisters    = 208     // the same, with the features that it keeps and the row that it prefetches
	gridBuffers      = 1 << 26 // numbers in a Grid run's buffers
	// SumSpace is the shared memory in which a block adds up its warps' sums.
	SumSpace = 128
)

// oneThread gives each run a thread, for batches of very few rows. Its vectors are in registers, or else in shared memory.
func (s shape) oneThread(inRegisters bool) (Mapping, bool) {
	m := Mapping{
		Kind: Lane, Team: 1, Blocks: 1, Rows: 1, Shared: s.sharedEach(laneSharedBlocks)/Warp - 16,
		Accumulators: record.Pad((vectorRegisters - s.words(s.features)) * 4 / s.size),
	}
	fits := 2*s.vector() <= m.Shared // the weights and their gradient
	if inRegisters {
		m = s.inRegisters(m)
		fits = m.InRegisters
	}
	return m, fits && !s.matrices && s.batch < 4 && s.words(s.features) <= laneFeatures
}

// lane gives each run a team within a warp, each of whose threads takes one or two rows at a time.
func (s shape) lane(team, rows int) (Mapping, bool) {
	m := Mapping{Kind: Lane, Team: team, Blocks: 1, Rows: rows, Accumulators: record.Pad(s.weights)}
	// A quarter of the memory is left to the L1 cache, through which the rows come.
	m.Shared = s.sharedEach(busyThreads/Warp) * 3 / 4 / m.RunsPerBlock()
	fits := !s.matrices && s.batch >= 4 && s.words(s.features) <= laneFeatures && s.words(s.weights) <= laneOneRow
	return m, fits && (rows == 1 || s.words(s.weights) <= laneTwoRows && s.batch >= 2*team)
}

func (s shape) unit(team int) (Mapping, bool) {
	m := s.inRegisters(Mapping{Kind: Unit, Team: team, Blocks: 1, Rows: 8})
	if !m.InRegisters {
		return m, false
	}
	// Leave room for the padding that the printer adds to each run's memory against bank conflicts: up to two of the team's reads.
	m.Shared = s.sharedEach(busyThreads/Warp)/m.RunsPerBlock() - 2*max(16, team*s.size)
	buffers := func() int { return record.Pad(max(s.features*m.Pitch(), s.step.Features)) * s.size }
	for m.Rows > 1 && buffers()+s.vector() > m.Shared {
		m.Rows /= 2
	}
	return m, buffers() <= m.Shared
}

// fragmentRegisters is the registers that the vectors of a step take in each lane of a team.
func (s shape) fragmentRegisters(team int) int {
	return s.words(len(s.step.Vectors) * s.step.Distribute(team).Size)
}

// inRegisters keeps a mapping's vectors in registers while it trains row by row, if they fit.
func (s shape) inRegisters(m Mapping) Mapping {
	if s.step == nil {
		return m
	}
	vectors, features := s.fragmentRegisters(m.Team), 0
	if m.Team == 1 {
		features = s.words(s.step.Features)
	}
	m.InRegisters = vectors <= vectorRegisters && vectors+features <= stepRegisters
	m.Prefetch = m.InRegisters && vectors+features+s.words(record.Pad(ceilDiv(s.rowStride, m.Team))) <= stepRegisters
	return m
}

// tileBuffers is the bytes of shared memory that a Tile needs for some rows, before any vector.
func (s shape) tileBuffers(rows int) int {
	return SumSpace + record.Pad(s.features*Mapping{Kind: Tile, Rows: rows}.Pitch())*s.size
}

func (s shape) tile(team, rows int) (Mapping, bool) {
	operands := 2 // a point and a direction
	if s.batch < s.train {
		operands = 1
	}
	shared := max(s.sharedEach(max(busyThreads/team, 2)), s.tileBuffers(rows)+operands*s.vector())
	m := Mapping{Kind: Tile, Team: team, Blocks: 1, Rows: rows, Shared: min(shared, s.SharedPerBlock)}
	return m, s.tileBuffers(rows) <= s.SharedPerBlock
}

// grid always fits. It gives a run as many of the blocks as can be resident together.
func (s shape) grid(blocks int) Mapping {
	if blocks = max(min(blocks, s.Multiprocessors), 1); !s.Cooperative {
		blocks = 1
	}
	// Chunks of equal length, each a multiple of the longest tile.
	room := max(min(gridBuffers, int(s.Memory)/s.size/16*blocks/s.Multiprocessors)/s.features, 1)
	rows := ceilDiv(s.batch, ceilDiv(s.batch, room))
	unit := min(max(ceilPower(rows), 4), 256)
	kept := 2 * s.widest * (s.train + rows + unit)
	return Mapping{
		Kind: Grid, Team: busyThreads, Blocks: blocks, Rows: ceilDiv(rows, unit) * unit, Shared: s.SharedPerBlock,
		KeepProducts: s.inputs >= 32 && s.batch == s.train && kept < 1<<30 &&
			int64(kept*s.size) <= s.Memory/4*int64(blocks)/int64(s.Multiprocessors),
	}
}

// A list collects the mappings that fit, each once.
type list []Mapping

func (l *list) add(m Mapping, fits bool) {
	if fits && !slices.Contains(*l, m) {
		*l = append(*l, m)
	}
}

// fitting lists every mapping that holds a run, for each width of team that is a power of two.
func (s shape) fitting() (all list) {
	all.add(s.oneThread(true))
	all.add(s.oneThread(false))
	for team := 2; team <= Warp; team *= 2 {
		all.add(s.unit(team))
	}
	for team := 2; team <= min(Warp, s.batch); team *= 2 {
		all.add(s.lane(team, 2))
		all.add(s.lane(team, 1))
	}
	for team := Warp; team <= busyThreads; team *= 2 {
		rows := s.tileRows(team)
		for _, rows := range []int{max(rows/2, 1), rows, min(2*rows, ceilPower(s.batch))} {
			all.add(s.tile(team, rows))
		}
	}
	for _, blocks := range []int{1, s.gridBlocks() / 2, s.gridBlocks(), 2 * s.gridBlocks()} {
		all.add(s.grid(blocks), true)
	}
	return all
}
