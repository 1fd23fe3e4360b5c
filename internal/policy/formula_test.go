package policy_test

import (
	"math"
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
)

// The second hidden unit is cut off from the output, so no row's loss depends on weights 1 and 4.
var weights = []float64{0.9, -0.4, 1.3, 0.2, 0.6, -0.7, -1.1, 0, 0.5, 0.1}

// evaluate leaves a vector that is computed at those weights in a result.
func evaluate(t *testing.T, data *engine.Data, settings program.Settings, vector func(*kernels.Step) kernels.Value) []float64 {
	t.Helper()
	return execute(t, data, func(s *kernels.Step) func() {
		s.Weights().Set(s.Constant("start", weights))
		s.Weights().Set(vector(s))
		s.Halt(kernels.Finished, number(1))
		return nil
	}, settings).Weights
}

// differences gives the first and second derivatives of f in each weight.
func differences(f func(w []float64) float64) (first, second []float64) {
	const h = 1e-4
	for i := range weights {
		up, down := slices.Clone(weights), slices.Clone(weights)
		up[i], down[i] = up[i]+h, down[i]-h
		first, second = append(first, (f(up)-f(down))/(2*h)), append(second, (f(up)-2*f(weights)+f(down))/(h*h))
	}
	return first, second
}

func lossOf(t *testing.T, data *engine.Data, rows []int32) func(w []float64) float64 {
	oracle := reference.NewOracle(problem.Definition("squared"), kernels.Float64)
	return func(w []float64) float64 {
		values, err := oracle.At(data, rows, w, nil)
		if err != nil {
			t.Fatal(err)
		}
		return values.Loss
	}
}

func TestPenaltyGradients(t *testing.T) {
	const strength, scale = 0.3, 0.8
	data := problem.Data(0)
	loss := lossOf(t, data, data.Rows[kernels.Train])
	for term, cost := range map[policy.Term]func(float64) float64{
		policy.Decay:       func(w float64) float64 { return w * w / 2 },
		policy.Elimination: func(w float64) float64 { u := w * w / (scale * scale); return u / (1 + u) },
	} {
		want, _ := differences(func(w []float64) float64 {
			total := loss(w)
			for _, x := range w {
				total += strength * cost(x)
			}
			return total
		})
		got := evaluate(t, data, program.Settings{"penalty_strength": strength, "penalty_scale": scale}, func(s *kernels.Step) kernels.Value {
			policy.Policy{Penalty: policy.Penalty{Term: term, Schedule: policy.Constant}}.Install(s)
			_, gradient := s.Gradient(s.Weights())
			return gradient
		})
		conformance.Near(t, string(term), got, want, 1e-7)
	}
}

func TestSaliencies(t *testing.T) {
	const rate = 0.025
	data := problem.Data(0)
	rows := data.Rows[kernels.Train]
	sum, squares := make([]float64, len(weights)), make([]float64, len(weights))
	for row := range slices.Chunk(rows, 1) {
		gradient, _ := differences(lossOf(t, data, row))
		for i, g := range gradient {
			sum[i], squares[i] = sum[i]+g, squares[i]+g*g
		}
	}
	_, diagonal := differences(lossOf(t, data, rows))
	count := float64(len(rows))
	for by, formula := range map[policy.Saliency]func(i int, w float64) float64{
		policy.Magnitude: func(_ int, w float64) float64 { return math.Abs(w) },
		policy.OBD:       func(i int, w float64) float64 { return math.Abs(diagonal[i]) * w * w / 2 },
		policy.Statistical: func(i int, w float64) float64 {
			if i == 1 || i == 4 {
				return 0
			}
			return math.Abs(count*w-rate*sum[i]) / (rate * math.Sqrt(squares[i]-sum[i]*sum[i]/count))
		},
	} {
		var want []float64
		for i, w := range weights {
			want = append(want, formula(i, w))
		}
		got := evaluate(t, data, nil, func(s *kernels.Step) kernels.Value { return by.Of(s, number(rate)) })
		conformance.Near(t, string(by), got, want, 1e-6)
	}
}
