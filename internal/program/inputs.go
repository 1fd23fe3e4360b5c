package program

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// ClipInputs makes the network begin by applying an elementwise function to its inputs. A nil function changes nothing.
func (m *Model) ClipInputs(clip func(*expr.Node) *expr.Node) error {
	if clip == nil {
		return nil
	}
	rewriter := &expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
		if n.Op == expr.Input {
			return clip(n)
		}
		return nil
	}}
	m.Clip, m.Net, m.Output, m.Loss = clip, rewriter.Rewrite(m.Net), rewriter.Rewrite(m.Output), rewriter.Rewrite(m.Loss)
	return m.Complete()
}

// InputNodes gives the set of the network's nodes in which feature j depends on input j alone, and on no weight.
func (m *Model) InputNodes() map[*expr.Node]bool {
	inputs := map[*expr.Node]bool{}
	mixes := func(arg *expr.Node) bool { return arg.Domain != expr.Scalar && !inputs[arg] }
	for _, n := range expr.Order(m.Net) {
		if n.Op == expr.Input || n.Op.Elementwise() && n.Domain == expr.Rows && !slices.ContainsFunc(n.Args, mixes) {
			inputs[n] = true
		}
	}
	return inputs
}
