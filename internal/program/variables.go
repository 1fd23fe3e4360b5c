package program

import (
	"iter"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// All yields the statements and those nested in them, in order.
func All(statements []Statement) iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		for _, statement := range statements {
			if !yield(statement) {
				return
			}
			if body := bodyOf(statement); body != nil {
				for nested := range All(*body) {
					if !yield(nested) {
						return
					}
				}
			}
		}
	}
}

func bodyOf(statement Statement) *[]Statement {
	switch s := statement.(type) {
	case *When:
		return &s.Body
	case *Batches:
		return &s.Body
	}
	return nil
}

func (p *Program) all() iter.Seq[Statement] { return All(slices.Concat(p.Setup, p.Epoch, p.Finish)) }

// Uses returns the variables that a statement reads and writes, its body apart.
func Uses(statement Statement) (reads, writes []*expr.Var) {
	if into, matrices, others := matrixOperands(statement); into != nil {
		for _, m := range matrices {
			reads = append(reads, m.Var)
		}
		return append(reads, loads(others...)...), []*expr.Var{*into}
	}
	var assignments []Assignment
	switch s := statement.(type) {
	case *Assign:
		assignments = s.Assignments
	case *Map:
		assignments = s.Assignments
	case *Pass:
		assignments = s.Assignments
	case *Draw:
		return []*expr.Var{s.Stream}, []*expr.Var{s.Into}
	case *Smallest:
		return []*expr.Var{s.From, s.Rank}, []*expr.Var{s.Into}
	case *When:
		return []*expr.Var{s.Condition}, nil
	case *Log:
		return s.Values, nil
	}
	for _, a := range assignments {
		writes = append(writes, a.Into)
	}
	return loads(Values(assignments)...), writes
}

// Values returns the assignments' values.
func Values(assignments []Assignment) []*expr.Node {
	values := make([]*expr.Node, len(assignments))
	for i, a := range assignments {
		values[i] = a.Value
	}
	return values
}

// Multiplications counts those of a pass's matrix products, for one row.
func (s *Pass) Multiplications() (total int) {
	for _, n := range expr.Order(Values(s.Assignments)...) {
		total += n.Multiplications()
	}
	return total
}

func loads(roots ...*expr.Node) []*expr.Var {
	var vars []*expr.Var
	for _, n := range expr.Order(roots...) {
		if n.Op == expr.Load {
			vars = append(vars, n.Var)
		}
	}
	return vars
}

// results lists the variables that a backend reads.
func (p *Program) results() []*expr.Var {
	return append([]*expr.Var{p.Weights, p.Status, p.Epochs}, p.Outputs...)
}

// Variables lists every variable once, in an order that depends only on the program.
func (p *Program) Variables() []*expr.Var {
	vars := append(p.results(), p.BatchRows)
	for statement := range p.all() {
		reads, writes := Uses(statement)
		vars = append(append(vars, reads...), writes...)
	}
	seen := map[*expr.Var]bool{}
	return slices.DeleteFunc(vars, func(v *expr.Var) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

// State lists the State variables, in the order of Variables.
func (p *Program) State() []*expr.Var {
	return slices.DeleteFunc(p.Variables(), func(v *expr.Var) bool { return v.Kind != expr.State })
}

// RemoveDeadCode removes from a traced program the assignments that cannot affect a result.
func (p *Program) RemoveDeadCode() {
	for p.removeDeadOnce() {
	}
}

// removeDeadOnce reports whether it removed a When, which can make the code that computes its condition dead too.
func (p *Program) removeDeadOnce() (again bool) {
	needs := map[*expr.Var][]*expr.Var{}
	pending := p.results()
	for statement := range p.all() {
		if assign, ok := statement.(*Assign); ok {
			for _, a := range assign.Assignments {
				needs[a.Into] = append(needs[a.Into], loads(a.Value)...)
				if a.Into.Domain == expr.Rows { // it is a cache for later passes
					pending = append(pending, a.Into)
				}
			}
		} else {
			reads, _ := Uses(statement)
			pending = append(pending, reads...)
		}
	}
	live := map[*expr.Var]bool{}
	for i := 0; i < len(pending); i++ {
		if v := pending[i]; !live[v] {
			live[v] = true
			pending = append(pending, needs[v]...)
		}
	}
	var keep func([]Statement) []Statement
	keep = func(statements []Statement) []Statement {
		return slices.DeleteFunc(statements, func(statement Statement) bool {
			if assign, ok := statement.(*Assign); ok {
				assign.Assignments = slices.DeleteFunc(assign.Assignments, func(a Assignment) bool { return !live[a.Into] })
				return len(assign.Assignments) == 0
			}
			body := bodyOf(statement)
			if body == nil {
				return false
			}
			*body = keep(*body)
			again = again || len(*body) == 0
			return len(*body) == 0
		})
	}
	p.Setup, p.Epoch, p.Finish = keep(p.Setup), keep(p.Epoch), keep(p.Finish)
	return again
}
