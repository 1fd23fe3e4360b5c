package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// The thresholds of the choice. `myriad bench --mappings` times what lies on each side of them.
const (
	smallFragment = 48      // registers of vectors that more lanes would not work through much sooner
	blockWork     = 1 << 19 // multiply-adds in a pass that repay a further block's barriers
	launchWork    = 1 << 33 // multiply-adds in an epoch that take a block about a fifth of a second
	gridBlocks    = 4       // blocks that beat one with its activations in shared memory
)

// Fitting lists the names of all the mappings that can hold a run.
func Fitting(layout *record.Layout, runs int, card Card) (names []string) {
	s := measure(layout, runs, card)
	for _, m := range s.withinWatchdog(s.fitting()) {
		names = append(names, m.String())
	}
	return names
}

// Candidates lists the mappings for a number of runs, the best first. Take the first that compiles without spills,
// or else the last. only may be a [Kind], which is then used wherever it can hold the run, or a name from [Fitting].
func Candidates(layout *record.Layout, runs int, card Card, only string) ([]Mapping, error) {
	s := measure(layout, runs, card)
	wanted := s.preferred(Kind(only))
	if strings.Contains(only, ":") {
		if wanted = slices.DeleteFunc(s.fitting(), func(m Mapping) bool { return m.String() != only }); len(wanted) == 0 {
			return nil, fmt.Errorf("the mapping %s cannot hold this run; these can: %v", only, Fitting(layout, runs, card))
		}
	}
	if safe := s.withinWatchdog(wanted); len(safe) > 0 {
		return safe, nil
	}
	return s.widenForWatchdog()
}

func (s shape) preferred(only Kind) []Mapping {
	lanes, units, tiles, grid := s.lanes(), s.units(), s.tiles(), s.grid(s.gridBlocks())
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
	if len(lanes) > 0 && lanes[0].InRegisters {
		return slices.Concat(lanes[:1], units, tiles)
	}
	return slices.Concat(units, lanes, tiles)
}

// idle reports whether teams of some threads would leave part of the card without work.
func (s shape) idle(team int) bool { return s.runs*team*2 <= s.Multiprocessors*busyThreads }

// lanes lists the narrowest team whose shared memory holds four vectors, or a wider one if that would leave the card idle.
func (s shape) lanes() (all list) {
	all.add(s.oneThread(true))
	all.add(s.oneThread(false))
	team := 4
	for ; team < Warp; team *= 2 {
		widens := s.idle(team) && 4*team <= s.batch
		if m, _ := s.lane(team, 1); m.Shared >= 4*s.vector() && !widens {
			break
		}
	}
	all.add(s.lane(team, 2))
	all.add(s.lane(team, 1))
	return all
}

// units lists the two narrowest teams whose registers hold a run, or wider ones if those would leave the card idle.
func (s shape) units() (all list) {
	for team := 2; team <= Warp && len(all) < 2; team *= 2 {
		m, fits := s.unit(team)
		widens := fits && team < Warp && s.idle(team) &&
			s.fragmentRegisters(team) > smallFragment && 4*s.fragmentRegisters(2*team) <= 3*s.fragmentRegisters(team)
		all.add(m, fits && !widens)
	}
	return all
}

func (s shape) tiles() (all list) {
	// Each thread gets 8 × 4 outputs of the widest layer, and about a hundred weights at most.
	team := min(max(ceilPower(s.words(s.widest*s.tileRows(0))/32), ceilPower(s.weights/128), Warp), busyThreads)
	if s.gram { // and two or three 8 × 8 tiles of a Gram matrix
		team = min(max(team, ceilPower(s.words(s.weights*s.weights)/256)), busyThreads)
	}
	for team < busyThreads && s.idle(team) && team*256 <= s.rowWork()*s.batch {
		team *= 2
	}
	all.add(s.tile(team, s.tileRows(team)))
	return all
}

// tileRows is 64 rows, or fewer if shared memory is short, or more if the team's threads would have under four outputs each.
func (s shape) tileRows(team int) int {
	rows := min(64, ceilPower(s.batch))
	for rows > 1 && (s.tileBuffers(rows) > s.SharedPerBlock || rows > 16 && s.tileBuffers(rows)+s.vector() > s.SharedPerBlock) {
		rows /= 2
	}
	for 4*team > s.widest*rows && 2*rows <= min(s.batch, 256) && 2*s.tileBuffers(rows) <= s.sharedEach(2) {
		rows *= 2
	}
	return rows
}

// outgrowsBlock reports whether Grid is better because a run is too large for a block's shared memory: either that holds
// fewer than 16 rows of activations, or the batch is long and the weights would be read from global memory for every chunk of it.
func (s shape) outgrowsBlock(tile Mapping) bool {
	return tile.Rows < min(16, s.batch) || s.batch >= 128 && s.vector() > s.SharedPerBlock/2
}

// gridBlocks is a run's share of the card, or more to keep launches short, as far as its passes have work for them.
func (s shape) gridBlocks() int {
	return min(max(s.Multiprocessors/s.runs, s.rowWork()*s.train/launchWork), s.rowWork()*max(s.batch, 8)/blockWork)
}
