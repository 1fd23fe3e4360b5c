package program

import (
	"cmp"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// Schedule replaces each Assign by as few maps and passes as its sums allow.
//
// A reduction, such as a dot product or a sum over rows, must be complete before anything uses it, so it ends a loop.
// Everything else can be fused. The scheduler therefore:
//
//  1. puts each reduction in the earliest level in which its operands are ready;
//  2. puts elementwise work in the latest level that it can, so that it fuses into its consumer and needs no memory;
//  3. makes a task of each node that must be stored, and chooses its variable;
//  4. turns the tasks of one level and phase into one statement.
func (p *Program) Schedule() {
	p.Setup, p.Epoch, p.Finish = schedule(p.Setup), schedule(p.Epoch), schedule(p.Finish)
	p.shareMatrices()
}

func schedule(statements []Statement) []Statement {
	var result []Statement
	for _, statement := range statements {
		replacement := []Statement{statement}
		if assign, ok := statement.(*Assign); ok {
			replacement = newScheduler(assign).statements()
		} else if body := bodyOf(statement); body != nil {
			*body = schedule(*body)
		}
		for _, next := range replacement {
			if previous := lastScalarMap(result); previous != nil && lastScalarMap([]Statement{next}) != nil {
				previous.Assignments = append(previous.Assignments, next.(*Map).Assignments...)
			} else {
				result = append(result, next)
			}
		}
	}
	return result
}

func lastScalarMap(statements []Statement) *Map {
	if len(statements) > 0 {
		if m, ok := statements[len(statements)-1].(*Map); ok && m.Domain == expr.Scalar {
			return m
		}
	}
	return nil
}

// Each level has these phases, in this order. The result of a reduction can be used from the next level on.
const (
	scalarPhase = iota
	drawPhase
	vectorPhase
	smallestPhase
	matrixPhase
	keepPhase // stores Rows variables, which hold the kept products
	passPhase // passPhase + p is the pass over the rows of part p
)

// A position is when a task is executed. Index orders the tasks within the statement of one level and phase.
type position struct{ level, phase, index int }

func (p position) compare(q position) int {
	return cmp.Or(p.level-q.level, p.phase-q.phase, p.index-q.index)
}

// statement is the position of the start of p's statement.
func (p position) statement() position { return position{p.level, p.phase, -1} }

// A task computes a node and stores it.
type task struct {
	position
	node   *expr.Node
	domain expr.Domain
	isCopy bool // it computes nothing, and only copies a leaf or another task's result
	into   *expr.Var
}

type scheduler struct {
	tasks    []*task
	byNode   map[*expr.Node]*task
	lastRead map[*expr.Var]position
}

func newScheduler(assign *Assign) *scheduler {
	s := &scheduler{byNode: map[*expr.Node]*task{}, lastRead: map[*expr.Var]position{}}
	stores := s.makeTasks(assign.Assignments)
	for _, t := range s.tasks {
		s.inputs(t, func(n *expr.Node) {
			if last, ok := s.lastRead[n.Var]; n.Op == expr.Load && (!ok || last.compare(t.position) < 0) {
				s.lastRead[n.Var] = t.position
			}
		})
	}
	s.chooseVariables(stores)
	slices.SortFunc(s.tasks, func(a, b *task) int { return a.compare(b.position) })
	return s
}

// A store is one assignment of the Assign: the task's value must be in the variable by the deadline.
type store struct {
	task     *task
	into     *expr.Var
	deadline position
}

// makeTasks decides which nodes are stored, and in which level.
func (s *scheduler) makeTasks(assignments []Assignment) []store {
	order := expr.Order(Values(assignments)...)
	ready, levels := earliestLevels(order)
	// The final stores go to Rows variables and matrices first, then to vectors, then to scalars,
	// because each of these may be computed from the old values of those after it.
	end := func(domain expr.Domain) int { return levels + int(expr.Rows-min(domain, expr.Rows)) }
	due, stored := map[*expr.Node]int{}, map[*expr.Node]bool{}
	// A node is due in the earliest level that uses it. One with several consumers is stored, so that it is computed once.
	need := func(n *expr.Node, level int, inMemory bool) {
		if earlier, ok := due[n]; ok {
			level, inMemory = min(level, earlier), true
		}
		due[n], stored[n] = level, inMemory
	}
	for _, a := range assignments {
		need(a.Value, end(a.Into.Domain), true)
	}
	for i, n := range slices.Backward(order) {
		if isReduction(n) {
			due[n] = ready[n] - 1
		}
		for _, arg := range n.Args {
			fuses := (n.Op.Elementwise() && n.Domain == arg.Domain) || (n.Op == expr.Sum && arg.Domain == expr.Vector)
			need(arg, due[n], !fuses)
		}
		if !isLeaf(n) && n.Domain != expr.Rows && (stored[n] || !n.Op.Elementwise()) {
			s.byNode[n] = s.add(&task{position: position{due[n], phaseOf(n), i}, node: n, domain: n.Domain})
		}
	}
	stores := make([]store, len(assignments))
	for i, a := range assignments {
		domain := a.Into.Domain
		at := position{end(domain), [...]int{scalarPhase, vectorPhase, keepPhase, matrixPhase}[domain], len(order) + i}
		t := s.byNode[a.Value]
		if t == nil || t.domain != domain {
			t = s.add(&task{position: at, node: a.Value, domain: domain, isCopy: domain != expr.Rows})
		}
		if domain == expr.Rows && !isLeaf(a.Value) && !s.needsOld(a, due[a.Value]) {
			// Store it before its first use, so that later passes read it and do not compute it again.
			t.level, t.index, s.byNode[a.Value] = due[a.Value], slices.Index(order, a.Value), t
		}
		at.index += len(assignments)
		stores[i] = store{t, a.Into, at}
	}
	return stores
}

// needsOld reports whether a pass in or after a level reads a Rows variable for anything but its new value.
func (s *scheduler) needsOld(a Assignment, level int) (needs bool) {
	for _, t := range s.tasks {
		(&expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
			needs = needs || (n.Var == a.Into && t.level >= level)
			if n == a.Value || (n != t.node && n.Domain != expr.Rows) {
				return n
			}
			return nil
		}}).Rewrite(t.node)
	}
	return needs
}

func (s *scheduler) add(t *task) *task {
	s.tasks = append(s.tasks, t)
	return t
}

// earliestLevels gives the first level in which each node can be used, and the greatest of those.
func earliestLevels(order []*expr.Node) (ready map[*expr.Node]int, last int) {
	ready = map[*expr.Node]int{}
	for _, n := range order {
		for _, arg := range n.Args {
			ready[n] = max(ready[n], ready[arg])
		}
		if isReduction(n) {
			ready[n]++
		}
		last = max(last, ready[n])
	}
	return ready, last
}

func isLeaf(n *expr.Node) bool { return n.Op == expr.Const || n.Op == expr.Load }

func isReduction(n *expr.Node) bool { return phaseOf(n) >= smallestPhase || n.Op == expr.Sum }

func phaseOf(n *expr.Node) int {
	switch {
	case n.Op == expr.RowSum || n.Op == expr.Outer || n.Op == expr.Gram:
		return passPhase + int(n.Part)
	case n.Op.OnMatrices():
		return matrixPhase
	case n.Op == expr.Smallest:
		return smallestPhase
	case n.Op == expr.Draw:
		return drawPhase
	case n.Op == expr.Sum || n.Domain == expr.Vector:
		return vectorPhase
	}
	return scalarPhase
}

// inputs visits the leaves and the stored nodes that a task reads.
func (s *scheduler) inputs(t *task, visit func(*expr.Node)) {
	(&expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
		if isLeaf(n) || s.fetched(t, n) {
			visit(n)
			return n
		}
		return nil
	}}).Rewrite(t.node)
}

// fetched reports whether t reads n from another task's variable, and does not compute it.
func (s *scheduler) fetched(t *task, n *expr.Node) bool {
	return s.byNode[n] != nil && s.byNode[n] != t
}

// chooseVariables lets a task write straight into its destination, if the old value there is no longer live.
// Otherwise the task writes a temporary, which is copied at the deadline. A temporary vector that is
// used only within its own statement is Local, so a backend can keep it in a register.
func (s *scheduler) chooseVariables(stores []store) {
	var viaTemporary []store
	for _, st := range stores {
		written := st.task.position
		if !st.task.isCopy && !st.task.node.Op.Elementwise() && st.task.domain != expr.Rows {
			written = written.statement() // it may write at any point of its statement
		}
		if last, read := s.lastRead[st.into]; st.task.into == nil && (!read || last.compare(written) <= 0) {
			st.task.into = st.into
		} else {
			viaTemporary = append(viaTemporary, st)
		}
	}
	escapes := map[*task]bool{}
	for _, t := range s.tasks {
		s.inputs(t, func(n *expr.Node) {
			if source := s.byNode[n]; source != nil && source.statement() != t.statement() {
				escapes[source] = true
			}
		})
	}
	for _, st := range viaTemporary {
		escapes[st.task] = escapes[st.task] || st.task.statement() != st.deadline.statement()
	}
	for _, t := range s.tasks {
		if t.into == nil {
			t.into = &expr.Var{Kind: expr.Temp, Domain: t.domain, Width: 1}
			if t.domain == expr.Matrix {
				t.into.Height, t.into.Width = t.node.Height, t.node.Width
			}
			if t.domain == expr.Vector && t.phase == vectorPhase && !escapes[t] {
				t.into.Kind = expr.Local
			}
		}
	}
	for _, st := range viaTemporary {
		s.add(&task{position: st.deadline, node: expr.Read(st.task.into, 0), domain: st.into.Domain, isCopy: true, into: st.into})
	}
}

func (s *scheduler) statements() []Statement {
	var statements []Statement
	for start := 0; start < len(s.tasks); {
		end := start + 1
		for end < len(s.tasks) && s.tasks[end].statement() == s.tasks[start].statement() {
			end++
		}
		statements = append(statements, s.statement(s.tasks[start:end])...)
		start = end
	}
	return statements
}

// statement turns the tasks of one level and phase into statements.
func (s *scheduler) statement(tasks []*task) []Statement {
	fetch := &expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
		if source := s.byNode[n]; source != nil {
			return expr.Read(source.into, 0)
		}
		return nil
	}}
	assignments := make([]Assignment, len(tasks))
	for i, t := range tasks {
		args := make([]*expr.Node, len(t.node.Args))
		for j, arg := range t.node.Args {
			args[j] = fetch.Rewrite(arg)
		}
		if assignments[i] = (Assignment{t.into, t.node.With(args)}); s.fetched(t, t.node) {
			assignments[i].Value = fetch.Rewrite(t.node)
		}
	}
	switch phase := tasks[0].phase; {
	case phase == scalarPhase:
		return []Statement{&Map{expr.Scalar, assignments}}
	case phase == vectorPhase:
		return []Statement{&Map{expr.Vector, assignments}}
	case phase >= passPhase:
		return passes(expr.Part(phase-passPhase), assignments)
	}
	var statements []Statement
	for _, a := range assignments {
		switch args := a.Value.Args; tasks[0].phase {
		case drawPhase:
			statements = append(statements, &Draw{a.Into, args[0].Var})
		case smallestPhase:
			statements = append(statements, &Smallest{a.Into, args[0].Var, args[1].Var})
		case matrixPhase:
			statements = append(statements, matrixStatements(a)...)
		default:
			statements = append(statements, &Pass{expr.Train, []Assignment{a}})
		}
	}
	return statements
}

// passes makes one pass of some sums over rows, but for each Gram, which gets its own.
func passes(part expr.Part, assignments []Assignment) (statements []Statement) {
	shared := &Pass{Part: part}
	for _, a := range assignments {
		if a.Value.Op == expr.Gram {
			statements = append(statements, &Pass{part, []Assignment{a}})
		} else if shared.Assignments = append(shared.Assignments, a); len(shared.Assignments) == 1 {
			statements = append(statements, shared)
		}
	}
	return statements
}
