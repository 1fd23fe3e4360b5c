package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// A batch is the one that is being compiled.
//
// A step on a row or two is a chain of short dependent operations that leaves the processor idle. Such steps take turns
// between two buffers of columns, and each gathers the rows of the next while it waits for its own derivatives.
type batch struct {
	rows          int
	columns, next int       // the buffers, or 0 if each pass gathers for itself
	condition     *expr.Var // of the When around the loop
}

const mostRowsGatheredAhead = 2

func (a *assembler) batches(s *program.Batches) {
	rows, size := a.Recipe.Counts[kernels.Train], a.Recipe.BatchRows()
	a.do(a.beginBatches)
	count := rows / size
	if a.RunsInLanes && size <= mostRowsGatheredAhead && count > 2 {
		// The last batch is left out, since it has none after it to gather.
		pairs := (count - 1) / 2
		even, odd := a.allocate(a.gatheredColumns()*size), a.allocate(a.gatheredColumns()*size)
		a.gatherBatch(0, size, even)
		a.repeatSteps(s.Body, pairs, batch{rows: size, columns: even, next: odd}, batch{rows: size, columns: odd, next: even})
		count -= 2 * pairs
	}
	a.repeatSteps(s.Body, count, batch{rows: size})
	if rows%size > 0 {
		a.repeatSteps(s.Body, 1, batch{rows: rows % size})
	}
}

func (a *assembler) gatherBatch(position, rows, to int) {
	a.gather(kernels.Batch, fixed(position), rows, a.Recipe.Model.Inputs+a.Recipe.Model.Targets(), fixed(to))
}

// gatherAhead gathers the next batch, unless that is not wanted or has been done.
func (a *assembler) gatherAhead() {
	if b := a.batch; b != nil && b.next != 0 && a.condition == b.condition {
		a.gatherBatch(b.rows, b.rows, b.next)
		b.next = 0
	}
}

// workPerCall bounds the multiplications in one call of the vector machine, which cannot be interrupted.
const workPerCall = 1 << 24

// repeatSteps runs the body on each of some batches of one size in turn, and that count times.
func (a *assembler) repeatSteps(body []program.Statement, count int, batches ...batch) {
	m, size := a.Machine, batches[0].rows
	a.fill(a.address[a.Program.BatchRows], 1, float64(size))
	inner := a.nested()
	for _, b := range batches {
		b.condition, inner.batch = a.condition, &b
		inner.statements(body)
		inner.gatherAhead()
		inner.emit(opcode.Instruction{Op: opcode.Advance}, fixed(int(kernels.Batch)), fixed(size))
	}
	if len(inner.actions) > 0 {
		steps := inner.finish()
		a.do(func() {
			for i := 0; i < count && !m.Stop.Load(); i++ {
				steps.run()
			}
		})
		return
	}
	code, _ := inner.seal()
	perCall := max(1, workPerCall/(m.vectorsOf(size)*m.Set.Lanes()*m.Recipe.Model.Weights))
	a.do(func() {
		for left := count; left > 0 && !m.Stop.Load(); left -= perCall {
			m.arena.Run(code, &m.sources, min(left, perCall))
		}
	})
}
