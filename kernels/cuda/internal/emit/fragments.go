package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda/internal/fragment"
)

// overFragments prints a vector map on the lane's fragments. In its code i is an index in a fragment, and (j, k) that element's in its matrix.
func (p *printer) overFragments(m *program.Map, sums map[*expr.Var]string) {
	for index, part := range p.rowLoop.Matrices {
		p.nest(fmt.Sprintf("Matrix%d(lane).each([&](int i, int j, int k, bool own) {", index), "});", func() {
			locals := map[*expr.Var]string{}
			leaf := func(n *expr.Node, _ string) string {
				switch {
				case n.Op != expr.Load:
					return ""
				case p.step.IsGradient(n.Var):
					return p.gradientIn(part, n.Var)
				case n.Var.Kind == expr.Local:
					return locals[n.Var]
				}
				return p.name(n.Var) + "()[i]"
			}
			for _, a := range m.Assignments {
				switch {
				case a.Value.Op == expr.Sum:
					p.line("if (own) %s += %s;", sums[a.Into], p.evaluate(a.Value.Args[0], "0", leaf))
				case a.Into.Kind == expr.Local:
					locals[a.Into] = p.evaluate(a.Value, "0", leaf)
				case p.on == p.rowLoop.entered: // a fragment is stored only if that holds
					p.line("%s()[i] = %s;", p.name(a.Into), p.update(part, a, leaf))
				default:
					p.line("%s%s()[i] = %s;", p.guard(a.Into), p.name(a.Into), p.update(part, a, leaf))
				}
			}
		})
	}
}

// factorsIn lists the pairs of factors whose products add up to element (j, k) of a gradient in a matrix.
func (p *printer) factorsIn(part fragment.Matrix, gradient *expr.Var) (pairs [][2]string) {
	for _, t := range p.rowLoop.terms[gradient] {
		if !part.Same(t.block) {
			t = term{t.block.Transposed(), t.right, t.left}
		}
		if part.Same(t.block) {
			pairs = append(pairs, [2]string{t.left.String() + ".at(j, 0)", t.right.String() + ".at(k, 0)"})
		}
	}
	return pairs
}

func (p *printer) gradientIn(part fragment.Matrix, gradient *expr.Var) string {
	products := []string{"real(-0.)"}
	for _, pair := range p.factorsIn(part, gradient) {
		products = append(products, pair[0]+" * "+pair[1])
	}
	return p.define(strings.Join(products, " + "))
}

// update prints an element's new value. In a descent the rate goes into the factor that has fewer values,
// which leaves one multiply-add for each weight.
func (p *printer) update(part fragment.Matrix, a program.Assignment, leaf func(*expr.Node, string) string) string {
	for _, gradient := range p.step.Gradients {
		descent := a.AsDescent(gradient)
		if descent == nil || descent.Rate.Is(0) {
			continue
		}
		value, rate := p.name(a.Into)+"()[i]", p.evaluate(descent.Rate, "0", leaf)
		if !descent.Decay.Is(0) {
			value = fmt.Sprintf("fma(-%s, %s, %[2]s)", p.evaluate(descent.Decay, "0", leaf), value)
		}
		for _, pair := range p.factorsIn(part, gradient) {
			if part.RowsPerLane > part.In {
				slices.Reverse(pair[:])
			}
			value = fmt.Sprintf("fma(%s * %s, %s, %s)", rate, pair[0], pair[1], value)
		}
		if descent.Mask != nil { // inside the condition, the factors would be computed again for each weight
			value = fmt.Sprintf("%s != 0 ? 0 : %s", p.evaluate(expr.Read(descent.Mask, 0), "0", leaf), p.define(value))
		}
		return value
	}
	return p.evaluate(a.Value, "0", leaf)
}
