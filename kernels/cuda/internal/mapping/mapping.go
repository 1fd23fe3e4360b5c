// Package mapping chooses how runs are laid onto a GPU's threads, from their shape and the card's limits.
package mapping

import (
	"fmt"
	"time"
)

// A Kind is a family of mappings.
type Kind string

// The kinds.
const (
	// Lane gives a run some lanes of a warp. Each takes its own rows through the whole network, in registers.
	Lane Kind = "lane"
	// Unit trains row by row, with each layer's units distributed over some lanes of a warp. Other passes are as in Tile.
	Unit Kind = "unit"
	// Tile gives a run a block, which multiplies tiles of rows in shared memory.
	Tile Kind = "tile"
	// Grid gives a run any number of blocks, with its activations in global memory. It suits every size.
	Grid Kind = "grid"
)

// Kinds lists them all.
var Kinds = []Kind{Lane, Unit, Tile, Grid}

// Warp is the threads in a warp.
const Warp = 32

// A Mapping is all that decides how a program is printed. The threads that train one run are its team.
type Mapping struct {
	Kind Kind
	// Team is the threads that a run has in a block, and Blocks the blocks that it has.
	Team, Blocks int
	// Rows is how many rows are processed together: by each thread in Lane, and otherwise by the team.
	Rows int
	// Accumulators is how many elements of a gradient a thread of Lane may hold in registers at a time.
	Accumulators int
	// InRegisters says that training row by row keeps the vectors in registers, and Prefetch that it fetches each row a step early.
	InRegisters, Prefetch bool
	// Shared is the bytes of shared memory that a run may take.
	Shared int
	// KeepProducts is the option of that name for [kernels.Compile].
	KeepProducts bool
	// MaxEpochs, if not zero, is the most epochs that a launch may last before a watchdog could end it.
	MaxEpochs int
}

// Threads is the threads in a block.
func (m Mapping) Threads() int { return max(m.Team, Warp) }

// RunsPerBlock is how many runs share a block.
func (m Mapping) RunsPerBlock() int { return m.Threads() / m.Team }

// Lockstep reports whether runs share a warp's shuffles and barriers, and so must take every branch together.
func (m Mapping) Lockstep() bool { return 1 < m.Team && m.Team < Warp }

// Pitch is the distance between the features of a buffer. The padding avoids shared-memory bank conflicts.
func (m Mapping) Pitch() int {
	if (m.Kind == Tile || m.Kind == Unit) && m.Rows > 4 {
		return m.Rows + 4
	}
	return m.Rows
}

// String names a mapping by its kind and the threads of a run, and by its rows where those can be chosen: "unit:4", "tile:128x64".
func (m Mapping) String() string {
	if m.Kind == Tile || m.Kind == Lane && !m.InRegisters {
		return fmt.Sprintf("%s:%dx%d", m.Kind, m.Team, m.Rows)
	}
	return fmt.Sprintf("%s:%d", m.Kind, m.Team*m.Blocks)
}

// A Card is the limits of a GPU.
type Card struct {
	// Arch is the compute capability, as 10·major + minor.
	Arch, Multiprocessors int
	// SharedReserved is what the driver adds to each block's shared memory.
	SharedPerBlock, SharedPerMultiprocessor, SharedReserved int
	Memory                                                  int64
	// Cooperative says that a launch's blocks may wait for one another.
	Cooperative bool
	// Watchdog, if not zero, is how long a launch may last before the driver ends it.
	Watchdog time.Duration
}

// H100 is the limits of an H100 SXM5.
var H100 = Card{
	Arch: 90, Multiprocessors: 132, Cooperative: true,
	SharedPerBlock: 227 << 10, SharedPerMultiprocessor: 228 << 10, SharedReserved: 1 << 10, Memory: 80 << 30,
}

// sharedEach is the shared memory for each of some blocks on one multiprocessor.
func (c Card) sharedEach(blocks int) int {
	return min(c.SharedPerMultiprocessor/blocks-c.SharedReserved, c.SharedPerBlock) &^ 127
}
