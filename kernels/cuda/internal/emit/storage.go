package emit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// A storage is the memory of a vector or matrix, or of several temporaries in turn.
type storage struct {
	address          string
	inSlot, inShared bool

	length   int
	state    *expr.Var // the State variable that it holds, if any
	accesses float64   // about how often it is read or written in an epoch
	free     int       // the moment from which another temporary may have it
}

// A liveRange spans a temporary's first write and last read. Statement i reads at moment 2i; a Map writes
// at 2i + 1, after it has read, and any other statement at 2i.
type liveRange struct {
	first, last int
	accesses    float64
}

const (
	forever = 1 << 30
	rarely  = 0.1  // how often a When's body is assumed to run, as a share of the code around it
	once    = 1e-3 // the same for Setup and Finish
)

// liveness finds the live range of each vector.
type liveness struct {
	*printer
	of    map[*expr.Var]*liveRange
	order []*expr.Var
	now   int
	// inRegisters says that the statements being followed do not touch the vectors' memory.
	inRegisters bool
}

func (l *liveness) touch(v *expr.Var, moment int, accesses float64) {
	if (v.Domain != expr.Vector && v.Domain != expr.Matrix) || v.Kind == expr.Local {
		return
	}
	if l.of[v] == nil {
		l.of[v], l.order = &liveRange{first: moment}, append(l.order, v)
	}
	l.of[v].last = max(l.of[v].last, moment)
	if !l.inRegisters {
		l.of[v].accesses += accesses
	}
}

func (l *liveness) follow(statements []program.Statement, accesses float64) {
	for _, statement := range statements {
		l.now += 2
		reads, writes := program.Uses(statement)
		written, readCount := l.now, accesses
		switch s := statement.(type) {
		case *program.Map:
			written++
		case *program.Pass:
			readCount *= float64(rowsIn(l.Recipe, s.Part))
		case *program.Multiply:
			readCount *= float64(min(s.A.Out, s.B.In))
		case *program.When:
			l.follow(s.Body, accesses*rarely)
		case *program.Batches:
			l.loop(s, accesses*float64(ceilDiv(l.Recipe.Counts[kernels.Train], l.Recipe.BatchRows())))
		}
		for _, v := range reads {
			l.touch(v, l.now, readCount)
		}
		for _, v := range writes {
			l.touch(v, written, accesses)
		}
	}
}

// loop follows a loop's body. What comes from before the loop must last to its end.
func (l *liveness) loop(loop *program.Batches, accesses float64) {
	start := l.now
	l.inRegisters = l.step != nil
	l.follow(loop.Body, accesses)
	l.inRegisters = false
	for _, live := range l.of {
		if live.first <= start && live.last > start {
			live.last = max(live.last, l.now+1)
		}
	}
}

// rowsIn is the most rows that a pass over a part visits.
func rowsIn(recipe kernels.Recipe, part kernels.Part) int {
	if part == kernels.Batch {
		return recipe.BatchRows()
	}
	return recipe.Counts[part]
}

// allocateVectors gives the most used vectors and matrices the fastest memory that the mapping allows.
func (p *printer) allocateVectors() {
	l := liveness{printer: p, of: map[*expr.Var]*liveRange{}}
	l.touch(p.Program.Weights, 0, float64(p.Recipe.Counts[kernels.Train]))
	l.follow(p.Program.Setup, once)
	for _, live := range l.of {
		live.first, live.last = 0, forever
	}
	l.follow(p.Program.Epoch, 1)
	l.follow(p.Program.Finish, once)

	p.storage = map[*expr.Var]*storage{}
	all := p.shareStorage(&l)
	slices.SortStableFunc(all, func(a, b *storage) int { return cmp.Compare(b.accesses, a.accesses) })
	often := 0.5     // the fewest accesses that are worth shared memory
	if p.Team == 1 { // there every vector in shared memory costs resident warps
		often = float64(p.Recipe.Counts[kernels.Train]) * rarely / 2
	}
	for _, memory := range all {
		switch {
		case memory.accesses >= often && p.Blocks == 1 && (p.shared+memory.length)*p.Size <= p.Shared:
			memory.address, memory.inShared = p.takeShared(memory.length), true
		case memory.state != nil:
			memory.address, memory.inSlot = fmt.Sprintf("team.slot->state.arrays + %d", p.ArrayAt(memory.state)), true
		default:
			memory.address = p.takeScratch(memory.length)
		}
	}
	for i, constant := range p.Constants {
		p.storage[constant] = &storage{address: fmt.Sprintf("global(launch->constants) + %d", i*p.Vector)}
	}
	for _, v := range p.Program.Variables() {
		if v.Domain == expr.Rows {
			p.storage[v] = &storage{address: p.takeScratch(v.Width * p.keptPitch())}
		}
	}
}

// shareStorage gives each State variable memory of its own, and lets temporaries whose live ranges do not overlap share theirs.
func (p *printer) shareStorage(l *liveness) []*storage {
	var all []*storage
	for _, v := range l.order {
		if p.step.IsGradient(v) || v.Kind == expr.Constant {
			continue
		}
		live := *l.of[v]
		if v.Kind == expr.State {
			live.first, live.last = 0, forever
		}
		i := slices.IndexFunc(all, func(memory *storage) bool { return memory.free <= live.first && memory.length == p.Length(v) })
		if i < 0 {
			i, all = len(all), append(all, &storage{length: p.Length(v)})
		}
		if v.Kind == expr.State {
			all[i].state = v
		}
		all[i].free = live.last + 1
		all[i].accesses += live.accesses
		p.storage[v] = all[i]
	}
	return all
}

// keptPitch is the distance between the features of a Rows variable.
func (p *printer) keptPitch() int { return ceilDiv(p.Recipe.Counts[kernels.Train], p.Rows) * p.Rows }

func (p *printer) takeShared(numbers int) string {
	p.shared += record.Pad(numbers)
	return fmt.Sprintf("Team::shared() + %d", p.shared-record.Pad(numbers))
}

func (p *printer) takeScratch(numbers int) string {
	p.scratch += record.Pad(numbers)
	return fmt.Sprintf("team.scratch + %d", p.scratch-record.Pad(numbers))
}
