package machine

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A descent is a [program.Descent] whose mask holds only 0 and 1. It halves the memory traffic of training row by row.
type descent struct{ decay, mask *expr.Var } // nil if there is none

// descend compiles the first statements as a descent if it can, and returns how many that took: a pass and a map,
// with perhaps some scalars for the map between them.
func (a *assembler) descend(statements []program.Statement) (count int) {
	pass, isPass := statements[0].(*program.Pass)
	if !a.RunsInLanes || !isPass || pass.Part != kernels.Batch || len(pass.Assignments) != 1 {
		return 0
	}
	var scalars []program.Assignment
	var update *program.Map
	for count = 1; update == nil; count++ {
		if count == len(statements) {
			return 0
		}
		next, isMap := statements[count].(*program.Map)
		switch {
		case isMap && next.Domain == expr.Vector && len(next.Assignments) == 1:
			update = next
		case isMap && next.Domain == expr.Scalar && !slices.ContainsFunc(next.Assignments, changesState):
			scalars = append(scalars, next.Assignments...)
		default:
			return 0
		}
	}
	gradient, into := pass.Assignments[0], update.Assignments[0].Into
	// A second tile would see the weights that the first has changed.
	if gradient.Value.Op != expr.Outer || len(a.tiles(a.batch.rows)) > 1 || !a.readOnlyBy(gradient.Into, update) {
		return 0
	}
	form := update.Assignments[0].AsDescent(gradient.Into)
	if form == nil || form.Mask != nil && form.Mask.Name != program.PrunedState ||
		expr.CoverOf(gradient.Value.Blocks, a.Recipe.Model.Weights) != expr.Exactly {
		return 0
	}
	a.mapVariables(&program.Map{Assignments: scalars})
	d, scale := &descent{mask: form.Mask}, a.scalar(form.Rate)
	if !form.Decay.Is(0) {
		d.decay = a.scalar(form.Decay)
	}
	terms, scaled := gradient.Value.Terms(), map[*expr.Node]*expr.Node{}
	for i, term := range terms {
		if scaled[term.Left] == nil {
			scaled[term.Left] = expr.Map(expr.Mul, term.Left, expr.Read(scale, 0))
		}
		terms[i].Left = scaled[term.Left]
	}
	a.pass(&program.Pass{Part: pass.Part, Assignments: []program.Assignment{{Into: into, Value: expr.SumOuter(terms)}}}, d)
	return count
}

func changesState(a program.Assignment) bool { return a.Into.Kind == expr.State }

// scalar computes a value into a new variable.
func (a *assembler) scalar(value *expr.Node) *expr.Var {
	v := &expr.Var{Kind: expr.Temp, Width: 1}
	a.place(v)
	a.mapVariables(&program.Map{Assignments: []program.Assignment{{Into: v, Value: value}}})
	return v
}

// readOnlyBy reports whether a variable is a temporary that no other statement reads.
func (m *Machine) readOnlyBy(v *expr.Var, reader program.Statement) bool {
	for statement := range program.All(m.Program.Epoch) {
		if reads, _ := program.Uses(statement); statement != reader && slices.Contains(reads, v) {
			return false
		}
	}
	return v.Kind == expr.Temp
}
