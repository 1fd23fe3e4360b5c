package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A large pass is cut into segments that idle threads can take. Each has sums of its own, which are added in order,
// and their number depends on the pass alone, so the result is the same on any number of threads.
const (
	segmentWork  = 1 << 22 // the fewest multiplications in a segment
	segmentTiles = 4       // and the fewest tiles, so that its own sums are a small part of the work
	maxSegments  = 16
	// Each segment has code in proportion to the features of the pass, and a gradient. These bound their totals.
	segmentFeatures, segmentWeights = 1 << 18, 1 << 26
	// A Gram's segment has code, and sums, in proportion to its elements.
	segmentElements = 1 << 23
)

// joinPasses joins passes that store Rows variables to the next pass, so that each tile is used while it is in the cache.
// It returns how many statements that makes one.
func joinPasses(statements []program.Statement) (joined *program.Pass, count int) {
	joined = &program.Pass{Part: statements[0].(*program.Pass).Part}
	for _, statement := range statements {
		pass, ok := statement.(*program.Pass)
		if !ok || pass.Part != joined.Part {
			break
		}
		joined.Assignments, count = append(joined.Assignments, pass.Assignments...), count+1
		if pass.Assignments[0].Into.Domain != expr.Rows {
			break
		}
	}
	return joined, count
}

// pass compiles a pass. With a descent, its one Outer is applied to its variable in place.
func (a *assembler) pass(s *program.Pass, d *descent) {
	var count int
	if s.Part == kernels.Batch {
		count = a.batch.rows
	} else {
		count = a.Recipe.Counts[s.Part]
	}
	tiles := a.tiles(count)
	results := make([]int, len(s.Assignments))
	for i, assignment := range s.Assignments {
		results[i] = a.address[assignment.Into]
		if n := assignment.Value; n.Op == expr.Gram {
			results[i] = a.scratch.take(a.vectorsIn(assignment) + 1)
			defer a.scratch.release(results[i])
			defer a.grams[n].unpack(a, results[i], assignment.Into)
		}
	}
	segments := a.segments(s, count, len(tiles))
	if segments == 1 {
		a.segment(s, tiles, results, d)
		return
	}
	// A thread does several segments with the same scratch space, which stays in its cache.
	helpers, partial := make([]*assembler, min(segments, a.Threads)), make([][]int, segments)
	for i := range helpers {
		helpers[i] = a.assembler(i + 1)
	}
	for i := range segments {
		helper := helpers[i*len(helpers)/segments]
		for j, assignment := range s.Assignments {
			partial[i] = append(partial[i], results[j])
			if assignment.Into.Domain != expr.Rows {
				partial[i][j] = a.scratch.take(a.vectorsIn(assignment) + 1)
				defer a.scratch.release(partial[i][j])
			}
		}
		first, size := cut(len(tiles), segments, i)
		helper.segment(s, tiles[first:first+size], partial[i], nil)
	}
	m, parts := a.Machine, make([]func(), len(helpers))
	for i, helper := range helpers {
		parts[i] = helper.finish().run
	}
	a.do(func() { m.Parallel(parts) })
	for j, assignment := range s.Assignments {
		if assignment.Into.Domain != expr.Rows {
			e := a.elementwise(a.vectorsIn(assignment))
			total := expr.Number(0)
			for i := range partial {
				total = expr.Map(expr.Add, total, e.array(fixed(partial[i][j])))
			}
			e.assign(fixed(results[j]), total)
			e.flush()
		}
	}
}

// vectorsIn is the size of a sum over rows.
func (m *Machine) vectorsIn(a program.Assignment) int {
	switch a.Into.Domain {
	case expr.Scalar:
		return 1
	case expr.Matrix:
		return m.grams[a.Value].vectors
	}
	return m.weightVectors
}

// segments is a power of two.
func (m *Machine) segments(s *program.Pass, rows, tiles int) int {
	features, multiplications := 0, s.Multiplications()
	for _, n := range expr.Order(program.Values(s.Assignments)...) {
		features += n.Width
	}
	affordable := min(segmentFeatures/features, segmentWeights/m.Recipe.Model.Weights)
	if last := s.Assignments[len(s.Assignments)-1].Into; last.Domain == expr.Matrix {
		affordable = min(affordable, segmentElements/(last.Height*last.Width))
	}
	affordable = max(2, affordable)
	segments := 1
	for 2*segments <= min(maxSegments, affordable, tiles/segmentTiles, rows*(features+multiplications)/segmentWork) {
		segments *= 2
	}
	return segments
}

// segment compiles a pass over some tiles. The first tile begins the sums and the last may be short, so each has
// code of its own; those between share theirs.
func (a *assembler) segment(s *program.Pass, tiles []tile, results []int, d *descent) {
	outers, sums := map[int]*outer{}, map[int]*rowSum{}
	for i, assignment := range s.Assignments {
		switch assignment.Value.Op {
		case expr.Outer:
			outers[i] = a.beginOuter(assignment.Value, i, results[i], tiles, d)
		case expr.RowSum:
			sums[i] = a.beginRowSum(results[i], len(tiles))
		}
	}
	compile := func(index, step int) {
		r := a.rowsOf(s.Part, tiles[index], step, program.Values(s.Assignments))
		for i, assignment := range s.Assignments {
			if n := assignment.Value; sums[i] != nil {
				sums[i].add(r, n.Args[0], index == 0)
			} else if n.Op == expr.Gram {
				a.grams[n].add(r, results[i], index == 0)
			} else if outers[i] == nil {
				r.compute(n, func() moving { return r.stored(results[i], n.Width) })
			}
		}
		for i := range s.Assignments {
			if outers[i] != nil {
				outers[i].add(r, index == 0)
			}
		}
		r.close()
	}
	compile(0, 0)
	last := len(tiles) - 1
	alike := last
	if tiles[last].rows != tiles[0].rows {
		alike--
	}
	if alike > 0 {
		a.forTiles(alike, func() { compile(1, tiles[0].rows) })
	}
	if alike < last {
		compile(last, 0)
	}
	for i := range s.Assignments {
		if outers[i] != nil {
			outers[i].end(a)
		} else if sums[i] != nil {
			sums[i].end(a)
		}
	}
}
