package program

import "github.com/myriad/myriad/internal/expr"

// Weights of rows travel as one more target column, scaled so that their mean over the training rows is 1.
// A mean loss Σ weight·loss / rows is then the weighted mean for a full batch, and an unbiased estimate of it for a smaller one.

// Targets is the number of target columns that the model's data has.
func (m *Model) Targets() int {
	if m.Weighted {
		return m.Outputs + 1
	}
	return m.Outputs
}

// RowWeight is each row's scaled weight, which is 1 in a model without weights.
func (m *Model) RowWeight() *expr.Node { return m.weightColumn(expr.Target) }

// RowWeightUnit is, in every row, the mean of the training rows' weights before scaling.
func (m *Model) RowWeightUnit() *expr.Node { return m.weightColumn(expr.Unit) }

func (m *Model) weightColumn(op expr.Op) *expr.Node {
	if !m.Weighted {
		return expr.Number(1)
	}
	return expr.Features(expr.Columns(op, m.Targets()), m.Outputs, 1)
}

// IsRowWeight reports whether a node is [Model.RowWeight] in a model with weights.
func (m *Model) IsRowWeight(n *expr.Node) bool {
	return n.Op == expr.Slice && n.Args[0].Op == expr.Target && n.Offset == m.Outputs
}

// WeighRows makes every sum over rows in the loss a weighted one.
func (m *Model) WeighRows() error {
	m.Weighted = true
	// A loss that is not linear in its means, such as a variance, needs true means in every batch.
	couplesRows := expr.Contains(expr.SumOuter(expr.Differentiate(m.Loss).Terms), func(n *expr.Node) bool { return n.Op == expr.RowSum })
	m.Loss = (&expr.Rewriter{After: func(n *expr.Node) *expr.Node {
		switch {
		case n.Op == expr.RowSum:
			return expr.SumRows(expr.Map(expr.Mul, m.RowWeight(), n.Args[0]))
		case couplesRows && n.Name == expr.RowsPlaceholder:
			return expr.SumRows(m.RowWeight())
		}
		return n
	}}).Rewrite(m.Loss)
	return m.Complete()
}
