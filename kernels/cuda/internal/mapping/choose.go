package mapping

import (
	"math/bits"
	"slices"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/deal"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
	"github.com/myriad/myriad/kernels/program"
)

// Limits, in 32-bit words where they count registers.
const (
	busyThreads      = 256 // threads that keep a multiprocessor busy when each has plenty of registers
	laneTwoRows      = 144 // weights whose gradient fits in registers beside two rows
	laneOneRow       = 169
	laneRegisters    = 172     // what a thread can spare for whole vectors
	stepRegisters    = 208     // the same, with the features that it keeps and the row that it fetches ahead
	narrowHand       = 48      // a hand that more lanes would not work through much sooner
	laneFeatures     = 128     // features of one row
	laneSharedBlocks = 3       // warps that a multiprocessor must hold where each thread's weights are in shared memory
	blockWork        = 1 << 19 // multiply-adds in a pass that repay a further block's barriers
	launchWork       = 1 << 33 // multiply-adds in an epoch that take a block about a fifth of a second
	gridBlocks       = 4       // blocks that should beat one with its activations in shared memory
	gridBuffers      = 1 << 26 // numbers in a Grid run's buffers
	// SumSpace is the shared memory in which a block adds up its warps' sums.
	SumSpace = 128
)

// shape is what the choice depends on.
type shape struct {
	Card
	runs, weights, inputs int
	size                  int // of a number
	batch, train          int // rows in a step and in an epoch
	features, widest      int // of the buffers in a pass, and of its widest product
	line                  int // numbers in a row of data
	step                  *deal.Step
}

// Candidates lists the mappings for a number of runs, the best first. Take the first that compiles without spills,
// or else the last. If only is not empty, they are all of that kind where it can hold the run at all.
func Candidates(layout *record.Layout, runs int, card Card, only Kind) []Mapping {
	s := measure(layout, max(runs, 1), card)
	lanes, units, tiles, grid := s.lanes(), s.units(), s.tiles(), s.grid()
	switch {
	case only == Lane && len(lanes) > 0:
		return lanes
	case only == Unit && len(units) > 0:
		return units
	case only == Tile && len(tiles) > 0:
		return tiles
	case only == Grid, len(tiles) == 0, grid.Blocks >= gridBlocks, s.outgrowsBlock(tiles[0]):
		return []Mapping{grid}
	case s.batch >= 1024 && s.runs < 2*s.Multiprocessors: // a warp for each run would leave the card idle
		return tiles
	}
	if len(lanes) > 0 && lanes[0].Dealt {
		return slices.Concat(lanes[:1], units, tiles)
	}
	return slices.Concat(units, lanes, tiles)
}

func measure(layout *record.Layout, runs int, card Card) shape {
	recipe, p := layout.Recipe, layout.Program
	s := shape{
		Card: card, runs: runs, weights: recipe.Model.Weights, inputs: recipe.Model.Inputs, size: layout.Size,
		features: 1, widest: 1, line: layout.Line, step: deal.StepOf(layout),
		batch: recipe.Counts[kernels.Train], train: recipe.Counts[kernels.Train],
	}
	for statement := range program.All(slices.Concat(p.Epoch, p.Finish)) {
		switch statement := statement.(type) {
		case *program.Batches:
			s.batch = recipe.BatchRows()
		case *program.Pass:
			plan := stage.Cut(statement, layout.Line)
			s.features = max(s.features, plan.Features)
			for _, st := range plan.Stages {
				if st.Sum != nil {
					s.widest = max(s.widest, st.Sum.Width)
				}
			}
		}
	}
	return s
}

func (s shape) words(numbers int) int { return numbers * s.size / 4 }
func (s shape) vector() int           { return record.Pad(s.weights) * s.size }

// idle reports whether teams of some threads would leave part of the card without work.
func (s shape) idle(team int) bool { return s.runs*team*2 <= s.Multiprocessors*busyThreads }

func (s shape) lanes() []Mapping {
	switch {
	case s.words(s.features) > laneFeatures:
		return nil
	case s.batch < 4:
		return s.alone()
	case s.words(s.weights) > laneOneRow:
		return nil
	}
	m := Mapping{Kind: Lane, Team: 4, Blocks: 1, Rows: 1, Sums: record.Pad(s.weights)}
	// A quarter of the memory is left to the cache, through which the rows come.
	room := func() int { return s.sharedEach(busyThreads/Warp) * 3 / 4 / m.RunsPerBlock() }
	for m.Team < Warp && (room() < 4*s.vector() || s.idle(m.Team) && 4*m.Team <= s.batch) {
		m.Team *= 2
	}
	m.Shared = room()
	if two := m; s.words(s.weights) <= laneTwoRows && s.batch >= 2*m.Team {
		two.Rows = 2
		return []Mapping{two, m}
	}
	return []Mapping{m}
}

func (s shape) tiles() []Mapping {
	m := Mapping{Kind: Tile, Blocks: 1, Rows: min(64, ceilPower(s.batch))}
	buffers := func() int { return SumSpace + record.Pad(s.features*m.Pitch())*s.size }
	for m.Rows > 1 && (buffers() > s.SharedPerBlock || m.Rows > 16 && buffers()+s.vector() > s.SharedPerBlock) {
		m.Rows /= 2
	}
	if buffers() > s.SharedPerBlock {
		return nil
	}
	// Each thread gets 8 × 4 outputs of the widest layer, and about a hundred weights at most.
	m.Team = min(max(ceilPower(s.words(s.widest*m.Rows)/32), ceilPower(s.weights/128), Warp), busyThreads)
	for m.Team < busyThreads && s.idle(m.Team) && m.Team*256 <= s.weights*s.batch {
		m.Team *= 2
	}
	for 4*m.Team > s.widest*m.Rows && 2*m.Rows <= min(s.batch, 256) && 2*buffers() <= s.sharedEach(2) {
		m.Rows *= 2
	}
	operands := 2 // a point and a direction
	if s.batch < s.train {
		operands = 1
	}
	m.Shared = min(max(s.sharedEach(max(busyThreads/m.Team, 2)), buffers()+operands*s.vector()), s.SharedPerBlock)
	return []Mapping{m}
}

// outgrowsBlock reports whether a Tile would have too few rows in hand, or fetch its weights from afar for many rows.
func (s shape) outgrowsBlock(tile Mapping) bool {
	return tile.Rows < min(16, s.batch) || s.batch >= 128 && s.vector() > s.SharedPerBlock/2
}

func (s shape) grid() Mapping {
	blocks := max(s.Multiprocessors/s.runs, s.weights*s.train/launchWork)
	blocks = max(min(blocks, s.weights*max(s.batch, 8)/blockWork, s.Multiprocessors), 1)
	if !s.Cooperative {
		blocks = 1
	}
	// Chunks of equal length, each a multiple of the longest tile.
	room := max(min(gridBuffers, int(s.Memory)/s.size/16*blocks/s.Multiprocessors)/s.features, 1)
	chunks := (s.batch + room - 1) / room
	rows := (s.batch + chunks - 1) / chunks
	unit := min(max(ceilPower(rows), 4), 256)
	kept := 2 * s.widest * (s.train + rows + unit)
	return Mapping{
		Kind: Grid, Team: busyThreads, Blocks: blocks, Rows: (rows + unit - 1) / unit * unit, Shared: s.SharedPerBlock,
		KeepProducts: s.inputs >= 32 && s.batch == s.train && kept < 1<<30 &&
			int64(kept*s.size) <= s.Memory/4*int64(blocks)/int64(s.Multiprocessors),
	}
}

// ceilPower is the least power of two that is at least n.
func ceilPower(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }
