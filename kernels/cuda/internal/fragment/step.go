// Package fragment distributes the weights of a run that trains row by row over the lanes of a team. Each lane keeps
// its fragment in registers: every n-th unit, or every n-th input, of each layer.
package fragment

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// A Step is what a program does with each row.
type Step struct {
	// Vectors are held whole, and Masks as a bit for each weight, since the step only asks where they are zero.
	Vectors, Masks []*expr.Var
	// Gradients are never stored: an element is one multiplication, made where it is used.
	Gradients []*expr.Var
	// Features is the length of the row and of all the step's buffers, each padded to whole quads.
	Features int

	matrices, products []expr.Block
}

// StepOf returns a program's step, or nil unless it trains row by row and its weights can be distributed.
func StepOf(layout *record.Layout) *Step {
	var body []program.Statement
	all := program.All(slices.Concat(layout.Program.Epoch, layout.Program.Finish))
	for statement := range all {
		if loop, ok := statement.(*program.Batches); ok {
			body = slices.AppendSeq(body, program.All(loop.Body))
		}
	}
	if body == nil || layout.Program.UsesMatrices() || layout.Recipe.BatchRows() != 1 {
		return nil
	}
	s := &Step{Features: layout.RowStride}
	for _, statement := range body {
		switch statement := statement.(type) {
		case *program.Draw, *program.Smallest:
			return nil
		case *program.Pass:
			if !s.addPass(statement) {
				return nil
			}
		}
	}
	for statement := range all {
		_, isMap := statement.(*program.Map)
		if reads, _ := program.Uses(statement); slices.ContainsFunc(reads, s.IsGradient) && (!isMap || !slices.Contains(body, statement)) {
			return nil
		}
	}
	if expr.CoverOf(s.matrices, layout.Recipe.Model.Weights) != expr.Exactly {
		return nil
	}
	s.sortVectors(body)
	return s
}

// IsGradient reports whether a vector is one of the step's gradients. A nil step has none.
func (s *Step) IsGradient(v *expr.Var) bool { return s != nil && slices.Contains(s.Gradients, v) }

// addPass notes what a pass multiplies and stores, and reports whether lanes that hold only fragments can execute it.
func (s *Step) addPass(pass *program.Pass) bool {
	for _, a := range pass.Assignments {
		if a.Value.Op == expr.Outer && a.Into.Kind == expr.Temp {
			s.Gradients = append(s.Gradients, a.Into)
		} else if a.Value.Op != expr.RowSum {
			return false
		}
	}
	for _, n := range expr.Order(program.Values(pass.Assignments)...) {
		// Outside a sum of products, a bias could be wanted by a lane that does not have it.
		if expr.Summands(n) == nil && slices.ContainsFunc(n.Args, onlyBiases) {
			return false
		}
		for _, block := range n.Blocks {
			if !slices.ContainsFunc(s.matrices, func(m expr.Block) bool { return m.Same(block) || m.Same(block.Transposed()) }) {
				s.matrices = append(s.matrices, block)
			}
			if n.Op == expr.Product {
				s.products = append(s.products, block)
			}
		}
	}
	for _, buffer := range stage.Cut(pass, 0).Buffers {
		s.Features += record.Pad(buffer.Width)
	}
	return pass.Part == expr.Batch
}

func onlyBiases(n *expr.Node) bool { return expr.Summands(n) != nil && !stage.Multiplies(n) }

func (s *Step) sortVectors(body []program.Statement) {
	var used []*expr.Var
	needed := map[*expr.Var]bool{} // as more than a condition
	for _, statement := range body {
		reads, writes := program.Uses(statement)
		used = slices.Concat(used, reads, writes)
		if m, isMap := statement.(*program.Map); isMap {
			reads = valuesRead(m)
		}
		for _, v := range slices.Concat(reads, writes) {
			needed[v] = true
		}
	}
	for i, v := range used {
		switch {
		case v.Domain != expr.Vector || v.Kind == expr.Local || s.IsGradient(v) || slices.Index(used, v) < i:
		case needed[v]:
			s.Vectors = append(s.Vectors, v)
		default:
			s.Masks = append(s.Masks, v)
		}
	}
}

// valuesRead lists the variables that a map reads other than as the condition of a Select.
func valuesRead(m *program.Map) []*expr.Var {
	operands := program.Values(m.Assignments)
	for _, n := range expr.Order(operands...) {
		if n.Op == expr.Select {
			operands = append(operands, n.Args[1:]...)
		} else {
			operands = append(operands, n.Args...)
		}
	}
	var read []*expr.Var
	for _, n := range operands {
		if n.Op == expr.Load {
			read = append(read, n.Var)
		}
	}
	return read
}
