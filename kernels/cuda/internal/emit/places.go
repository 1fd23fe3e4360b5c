package emit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/expr"
	"github.com/myriad/myriad/kernels/program"
)

// A place holds a vector, or several temporary ones in turn.
type place struct {
	address      string
	inSlot, near bool // near is shared memory

	state int     // the index of its State vector, or −1
	heat  float64 // about how often it is read or written in an epoch
	free  int     // the moment from which another temporary may have it
}

// A life is the moments between which a temporary matters. Statement i reads at moment 2i; a Map writes
// at 2i + 1, after it has read, and any other statement at 2i.
type life struct {
	first, last int
	heat        float64
}

const (
	forever  = 1 << 30
	rareHeat = 0.1  // of a When's body, to what is around it
	onceHeat = 1e-3 // of Setup and Finish
)

// lives follows the vectors through a program.
type lives struct {
	*printer
	of    map[*expr.Var]*life
	order []*expr.Var
	now   int
	// inRegisters says that the statements being followed do not touch the vectors' places.
	inRegisters bool
}

func (l *lives) touch(v *expr.Var, moment int, heat float64) {
	if v.Domain != expr.Vector || v.Kind == expr.Local {
		return
	}
	if l.of[v] == nil {
		l.of[v], l.order = &life{first: moment}, append(l.order, v)
	}
	l.of[v].last = max(l.of[v].last, moment)
	if !l.inRegisters {
		l.of[v].heat += heat
	}
}

func (l *lives) follow(statements []program.Statement, heat float64) {
	for _, statement := range statements {
		l.now += 2
		reads, writes := program.Uses(statement)
		written, readHeat := l.now, heat
		switch s := statement.(type) {
		case *program.Map:
			written++
		case *program.Pass:
			readHeat *= float64(rowsIn(l.Recipe, s.Part))
		case *program.When:
			l.follow(s.Body, heat*rareHeat)
		case *program.Batches:
			l.loop(s, heat*float64(ceilDiv(l.Recipe.Counts[kernels.Train], l.Recipe.BatchRows())))
		}
		for _, v := range reads {
			l.touch(v, l.now, readHeat)
		}
		for _, v := range writes {
			l.touch(v, written, heat)
		}
	}
}

// loop follows a loop's body. What comes from before the loop must last to its end.
func (l *lives) loop(loop *program.Batches, heat float64) {
	start := l.now
	l.inRegisters = l.step != nil
	l.follow(loop.Body, heat)
	l.inRegisters = false
	for _, life := range l.of {
		if life.first <= start && life.last > start {
			life.last = max(life.last, l.now+1)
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

// placeVectors gives the most used vectors the fastest memory that the mapping allows.
func (p *printer) placeVectors() {
	l := lives{printer: p, of: map[*expr.Var]*life{}}
	l.touch(p.Program.Weights, 0, float64(p.Recipe.Counts[kernels.Train]))
	l.follow(p.Program.Setup, onceHeat)
	for _, life := range l.of {
		life.first, life.last = 0, forever
	}
	l.follow(p.Program.Epoch, 1)
	l.follow(p.Program.Finish, onceHeat)

	p.places = map[*expr.Var]*place{}
	places := p.sharePlaces(&l)
	slices.SortStableFunc(places, func(a, b *place) int { return cmp.Compare(b.heat, a.heat) })
	warm := 0.5      // the least heat that is worth fast memory
	if p.Team == 1 { // there every vector in shared memory costs resident warps
		warm = float64(p.Recipe.Counts[kernels.Train]) * rareHeat / 2
	}
	for _, place := range places {
		switch {
		case place.heat >= warm && p.Blocks == 1 && (p.shared+p.Vector)*p.Size <= p.Shared:
			place.address, place.near = p.takeShared(p.Vector), true
		case place.state >= 0:
			place.address, place.inSlot = fmt.Sprintf("team.slot->state.vectors[%d]", place.state), true
		default:
			place.address = p.takeScratch(p.Vector)
		}
	}
	for i, constant := range p.Constants {
		p.places[constant] = &place{address: fmt.Sprintf("global(launch->constants) + %d", i*p.Vector)}
	}
	for _, v := range p.Program.Variables() {
		if v.Domain == expr.Rows {
			p.places[v] = &place{address: p.takeScratch(v.Width * p.keptPitch())}
		}
	}
}

// sharePlaces gives each State vector a place, and lets temporaries whose lives do not overlap share one.
func (p *printer) sharePlaces(l *lives) []*place {
	var places []*place
	for _, v := range l.order {
		if p.step.IsGradient(v) || v.Kind == expr.Constant {
			continue
		}
		life := *l.of[v]
		if v.Kind == expr.State {
			life.first, life.last = 0, forever
		}
		i := slices.IndexFunc(places, func(place *place) bool { return place.free <= life.first })
		if i < 0 {
			i, places = len(places), append(places, &place{state: slices.Index(p.Vectors, v)})
		}
		places[i].free = life.last + 1
		places[i].heat += life.heat
		p.places[v] = places[i]
	}
	return places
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
