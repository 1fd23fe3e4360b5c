package emit

import (
	"fmt"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// planPasses cuts every pass into stages, and takes the memory that their buffers and the team's sums need.
func (p *printer) planPasses() {
	features := 0
	for _, statement := range p.statements() {
		if pass, ok := statement.(*program.Pass); ok {
			columns := p.RowStride
			if p.Kind == mapping.Grid && (pass.Part != kernels.Batch || !p.Shuffled()) {
				columns = 0 // rows that lie in order are multiplied where they are
			}
			p.plans[pass] = stage.Cut(pass, columns)
			features = max(features, p.plans[pass].Features)
		}
	}
	if p.Team > mapping.Warp {
		p.takeShared(mapping.SumSpace / p.Size)
	}
	switch space := features * p.Pitch(); p.Kind {
	case mapping.Tile:
		if p.step != nil {
			space = max(space, p.step.Features)
		}
		for _, workspace := range p.workspaces() { // it is used between passes, so it can overlay their buffers
			if (p.shared+workspace+2*p.Vector)*p.Size <= p.Shared {
				space = max(space, workspace)
			}
		}
		p.buffers, p.bufferSpace = p.takeShared(space), space
	case mapping.Grid:
		p.takeShared(p.panelSpace())
		p.takeScratch(2 * p.Blocks * 8 / p.Size)
		p.buffers, p.bufferSpace = p.takeScratch(space), space
	}
}

// A pass is one being printed. In its code `start` is the first row of the current chunk, and `left` the chunk's rows.
type pass struct {
	*printer
	*program.Pass
	*stage.Plan
	prefix string               // of its buffers' names
	totals map[*expr.Var]string // each thread's share of the row sums
}

func (p *printer) pass(statement *program.Pass) {
	s := &pass{p, statement, p.plans[statement], p.fresh("b") + "_", map[*expr.Var]string{}}
	p.line("// a pass over the %v rows", s.Part)
	accumulator := "real"
	if s.rows() > 64 { // a loss inShared its minimum changes by less than a long float32 sum rounds
		accumulator = "double"
	}
	for _, a := range s.Assignments {
		if a.Value.Op == expr.RowSum {
			s.totals[a.Into] = p.fresh("total")
			p.line("%s %s = 0;", accumulator, s.totals[a.Into])
		}
	}
	switch {
	case p.rowLoop != nil:
		s.overOneRow()
	case p.Kind == mapping.Lane:
		s.inLanes()
	default:
		s.inBlocks()
	}
	for _, a := range s.Assignments {
		if a.Value.Op == expr.RowSum {
			p.setShared(a.Into, "team.sum("+s.totals[a.Into]+")")
		}
	}
}

func (s *pass) rows() int { return rowsIn(s.Recipe, s.Part) }

// chunkRows is how many rows the team takes at a time.
func (s *pass) chunkRows() int {
	if s.Kind == mapping.Lane {
		return s.Rows * s.Team
	}
	return s.Rows
}

// full reports whether every chunk has all its rows.
func (s *pass) full() bool {
	return s.rows()%s.chunkRows() == 0 && (s.Part != kernels.Batch || s.Recipe.Counts[kernels.Train]%s.chunkRows() == 0)
}

// eachChunk prints the loop over the rows.
func (s *pass) eachChunk(body func()) {
	count := fmt.Sprint(s.rows())
	if s.Part == kernels.Batch {
		count = "batch_rows"
	}
	s.line("#pragma unroll 1")
	s.block(fmt.Sprintf("for (int start = 0; start < %s; start += %d)", count, s.chunkRows()), func() {
		s.line("[[maybe_unused]] const int left = min(%s - start, %d);", count, s.chunkRows())
		body()
	})
}

// position is the index in the chunk of a thread's row r.
func (s *pass) position(r string) string {
	if s.Kind == mapping.Lane {
		return r + " * TEAM + Team::rank()"
	}
	return r
}

// clamped is the position of row r, or of the last row if r is past it.
func (s *pass) clamped(r string) string {
	if s.full() {
		return "(" + s.position(r) + ")"
	}
	return "min(" + s.position(r) + ", left - 1)"
}

// masked is a value, or zero past the last row.
func (s *pass) masked(value string) string {
	if s.full() {
		return value
	}
	return fmt.Sprintf("%s < left ? %s : 0", s.position("r"), value)
}

// rowOf is the address of the data of the row at a position in the part.
func (s *pass) rowOf(position string) string {
	if s.Part == kernels.Batch {
		position = "batch + " + position
	}
	return s.rowAt(s.Part, position)
}
