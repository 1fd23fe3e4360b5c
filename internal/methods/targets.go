package methods

import "github.com/myriad/myriad/kernels"

// Targets says what the target columns mean.
type Targets struct {
	// Classes is false for a regression. Otherwise the columns hold Low and High: one column for two classes,
	// or one for each class.
	Classes   bool
	Low, High float64
}

// solvedMargin is Fahlman's 40-20-40 rule: an output in the middle fifth of the targets' range is on neither side.
const solvedMargin = 0.1

// side is how far each output lies on its target's side of the middle, as a share of the targets' range.
func (t Targets) side(s *kernels.Step, w kernels.Value) kernels.Value {
	middle, halfRange := number((t.Low+t.High)/2), (t.High-t.Low)/2
	outputs, targets := s.Internals().Outputs(w), s.Internals().Targets()
	return outputs.Sub(middle).Mul(targets.Sub(middle)).Scale(0.5 / (halfRange * halfRange))
}

// unsolved is 1 for each output that is not clearly on its target's side.
func (t Targets) unsolved(s *kernels.Step, w kernels.Value) kernels.Value {
	return t.side(s, w).AtLeast(number(solvedMargin)).Not()
}

// SummedError counts the rows of a part that are misclassified, or adds up the squared errors in the targets' own units.
// It also gives the number of terms in that sum. Both count each row by its weight.
func (t Targets) SummedError(s *kernels.Step, part kernels.Part) (sum, terms kernels.Value) {
	rows := s.Internals()
	if t.Classes {
		return rows.SumRows(part, t.misclassified(s, s.Weights()).Mul(rows.RowWeight())), rows.TotalWeight(part)
	}
	errors := rows.Outputs(s.Weights()).Sub(rows.Targets()).Mul(rows.Units())
	return rows.SumRows(part, errors.Square().Mul(rows.RowWeight())), rows.TotalWeight(part).Scale(float64(s.Model().Outputs))
}

// misclassified is 1 for each row whose class does not win outright. Net inputs decide, since squashed outputs can tie.
func (t Targets) misclassified(s *kernels.Step, w kernels.Value) kernels.Value {
	if s.Model().Outputs == 1 {
		return t.side(s, w).Greater(zero).Not()
	}
	net := s.Internals().Net(w)
	winners := net.Equal(net.MaxOutput())
	right := winners.Mul(s.Internals().Targets().Greater(number((t.Low + t.High) / 2)))
	return right.SumOutputs().And(winners.SumOutputs().Equal(one)).Not()
}
