package kernels

import "github.com/myriad/myriad/internal/expr"

// RowWeight is each row's weight, scaled so that the mean over the training rows is 1.
func (s internals) RowWeight() Value { return Value{node: s.Model().RowWeight()}.as("row weight") }

// TotalWeight is what a mean over a part divides by: its number of rows, or the sum of their [internals.RowWeight].
func (s internals) TotalWeight(part Part) Value {
	if !s.Model().Weighted || part == Train || part == Batch {
		return Value{node: s.rowCount(part)}.as("total weight", part)
	}
	return Value{node: s.overRows(part, expr.SumRows(s.Model().RowWeight()))}.as("total weight", part)
}

// SampleSize is the number of observations that the training rows stand for: the sum of their weights before scaling.
func (s internals) SampleSize() Value {
	if !s.Model().Weighted {
		return Number(float64(s.Count(Train)))
	}
	return Value{node: s.overRows(Train, expr.SumRows(s.Model().RowWeightUnit()))}.as("sample size")
}

// weighOnce divides terms that hold the square of a row's weight by that weight, as if the row were repeated.
func (s *Step) weighOnce(squares []expr.Term) []expr.Term {
	weight := s.Model().RowWeight()
	for i, term := range squares {
		squares[i].Left = expr.Map(expr.Select, weight, expr.Map(expr.Div, term.Left, weight), expr.Number(0))
	}
	return squares
}
