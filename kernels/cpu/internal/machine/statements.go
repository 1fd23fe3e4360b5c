package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

func (m *Machine) compile(statements []program.Statement) actions {
	a := m.assembler(0)
	a.statements(statements)
	return a.finish()
}

func (a *assembler) statements(statements []program.Statement) {
	for len(statements) > 0 {
		if count := a.descend(statements); count > 0 {
			statements = statements[count:]
			continue
		}
		switch s := statements[0].(type) {
		case *program.Map:
			a.mapVariables(s)
		case *program.Pass:
			joined, count := joinPasses(statements)
			a.pass(joined, nil)
			statements = statements[count-1:]
		case *program.Combine:
			a.combine(s)
		case *program.Multiply:
			a.multiplyMatrices(s)
		case *program.Inner:
			a.inner(s)
		case *program.Solve:
			a.solve(s)
		case *program.InverseDiagonal:
			a.inverseDiagonal(s)
		case *program.When:
			a.when(s)
		case *program.Batches:
			a.batches(s)
		case *program.Draw:
			a.eachRun(a.draw(s))
		case *program.Smallest:
			a.eachRun(a.smallest(s))
		case *program.Log:
			a.eachRun(a.log(s))
		}
		statements = statements[1:]
	}
}

// mapVariables compiles a Map. Its locals borrow scratch space.
func (a *assembler) mapVariables(s *program.Map) {
	vectors, mask := 1, 0
	if s.Domain == expr.Vector {
		vectors, mask = a.weightVectors, a.mask(a.Recipe.Model.Weights)
	}
	e := a.elementwise(vectors)
	for _, assignment := range s.Assignments {
		into := assignment.Into
		if into.Kind == expr.Local {
			a.address[into] = a.scratch.take(vectors)
			defer a.scratch.release(a.address[into])
		}
		if value := assignment.Value; value.Op == expr.Sum {
			e.sum(sum{to: a.address[into], mask: mask, fresh: true, complete: true}, value.Args[0])
		} else {
			e.assign(fixed(a.address[into]), value)
		}
	}
	e.flush()
}

func (a *assembler) when(s *program.When) {
	inner := a.nested()
	inner.condition = s.Condition
	inner.statements(s.Body)
	m, body, condition := a.Machine, inner.finish(), a.address[s.Condition]
	a.do(func() {
		for slot := range m.slots {
			if m.holds(condition, slot) {
				body.run()
				return
			}
		}
	})
}

// holds reports whether a slot has a run for which the scalar at an address is not zero.
func (m *Machine) holds(condition, slot int) bool {
	return m.slots[slot].busy && m.arena.Get(condition+slot*m.Set.ElementBytes) != 0
}

// eachRun calls Go for each run that the enclosing When applies to.
func (a *assembler) eachRun(action func(slot int)) {
	m, condition := a.Machine, a.number(1)
	if a.condition != nil {
		condition = a.address[a.condition]
	}
	a.do(func() {
		for slot := range m.slots {
			if m.holds(condition, slot) {
				action(slot)
			}
		}
	})
}

func (m *Machine) draw(s *program.Draw) func(slot int) {
	return func(slot int) {
		key := program.DrawKey(m.slots[slot].seed, int(m.get(s.Stream, slot)))
		first, stride, count := m.elements(m.placed(s.Into), slot)
		for i := range count {
			m.arena.Put(first+i*stride, program.Uniform(key, i))
		}
	}
}

func (m *Machine) smallest(s *program.Smallest) func(slot int) {
	return func(slot int) {
		m.sorting = m.read(m.sorting[:0], m.placed(s.From), slot)
		m.putScalar(m.address[s.Into], slot, program.KthSmallest(m.sorting, m.get(s.Rank, slot)))
	}
}

func (m *Machine) log(s *program.Log) func(slot int) {
	return func(slot int) {
		if log := &m.slots[slot].log; len(*log)+len(s.Values) <= m.Program.LogLimit {
			for _, v := range s.Values {
				*log = append(*log, m.get(v, slot))
			}
		}
	}
}
