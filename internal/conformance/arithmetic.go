package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

type value = kernels.Value

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func choose(condition bool, yes, no float64) float64 {
	return map[bool]float64{true: yes, false: no}[condition]
}

var operations = []struct {
	name   string
	traced func(a, b value) value
	want   func(a, b float64) float64
	ulps   float64
}{
	{"add", value.Add, func(a, b float64) float64 { return a + b }, 0.5},
	{"sub", value.Sub, func(a, b float64) float64 { return a - b }, 0.5},
	{"mul", value.Mul, func(a, b float64) float64 { return a * b }, 0.5},
	{"div", value.Div, func(a, b float64) float64 { return a / b }, 0.5},
	{"min", value.Min, func(a, b float64) float64 { return choose(a < b, a, b) }, 0},
	{"max", value.Max, func(a, b float64) float64 { return choose(a > b, a, b) }, 0},
	{"less", value.Less, func(a, b float64) float64 { return indicator(a < b) }, 0},
	{"at most", value.AtMost, func(a, b float64) float64 { return indicator(a <= b) }, 0},
	{"equal", value.Equal, func(a, b float64) float64 { return indicator(a == b) }, 0},
	{"select", func(a, b value) value { return a.Select(b, a.Neg()) }, func(a, b float64) float64 { return choose(a != 0, b, 0) }, 0},
	{"finite", func(a, _ value) value { return a.Finite() }, func(a, _ float64) float64 { return indicator(math.Abs(a) < math.Inf(1)) }, 0},
	{"abs", func(a, _ value) value { return a.Abs() }, func(a, _ float64) float64 { return math.Abs(a) }, 0},
	{"floor", func(a, _ value) value { return a.Floor() }, func(a, _ float64) float64 { return math.Floor(a) }, 0},
	{"sqrt", func(a, _ value) value { return a.Sqrt() }, func(a, _ float64) float64 { return math.Sqrt(a) }, 0.5},
	{"tanh", func(a, _ value) value { return a.Tanh() }, func(a, _ float64) float64 { return math.Tanh(a) }, 6.5},
	{"exp", func(a, _ value) value { return a.Exp() }, func(a, _ float64) float64 { return math.Exp(a) }, 3},
	{"log", func(a, _ value) value { return a.Log() }, func(a, _ float64) float64 { return math.Log(a) }, 3},
}

// vectorModel is a model with so many weights, and its data, for methods that use no rows.
func vectorModel(t *testing.T, weights int) (*program.Model, *engine.Data) {
	p := Problem{Layers: mlp.Layers{Inputs: weights - 1, Outputs: 1, Output: "linear"}, Counts: [3]int{1}}
	return lower(t, p.Definition("squared")), p.Data(0)
}

// arithmetic checks each elementwise operation against the standard library, on ordinary and special values.
func (s *suite) arithmetic(t *testing.T) {
	special := []float64{0, 1, -1, 0.5, 7.9, -20, 60, 1e-12, -1e12, math.Inf(1), math.Inf(-1), math.NaN()}
	var a, b []float64
	for _, x := range special {
		for _, y := range special {
			a, b = append(a, float64(float32(x))), append(b, float64(float32(y)))
		}
	}
	random := rand.New(rand.NewPCG(s.Seed, 4))
	draw := func() float64 { return float64(float32(random.NormFloat64() * math.Pow(10, 1-3*random.Float64()))) }
	for len(a) < 333 {
		a, b = append(a, draw()), append(b, draw())
	}
	method := Method(func(s *kernels.Step) func() {
		x, y := s.Constant("a", a), s.Constant("b", b)
		for i, operation := range operations {
			s.Weights().SetIf(s.Setting("which").Equal(kernels.Number(float64(i))), operation.traced(x, y))
		}
		s.Halt(kernels.Finished, kernels.Number(1))
		return nil
	})
	model, data := vectorModel(t, len(a))
	var runs []engine.Run
	for i := range operations {
		runs = append(runs, engine.Run{Data: data, Settings: program.Settings{"which": float64(i)}})
	}
	for _, precision := range []kernels.Precision{kernels.Float32, kernels.Float64} {
		results := Train(t, s.backend, kernels.Recipe{Model: model, Method: method, Precision: precision, Counts: data.Counts()}, runs...)
		for i, operation := range operations {
			for j, got := range results[i].Weights {
				want := operation.want(a[j], b[j])
				_, exponent := math.Frexp(want)
				ulp := math.Ldexp(pick(precision, 0x1p-24, 0x1p-53), exponent)
				if got != want && !(math.IsNaN(got) && math.IsNaN(want)) && !(math.Abs(got-want) <= operation.ulps*ulp) {
					t.Errorf("%s: %s(%v, %v) = %v, want %v within %v ulp", precision, operation.name, a[j], b[j], got, want, operation.ulps)
					break
				}
			}
		}
	}
}

// control checks nested conditions, swaps, draws, ranks, sums and the log against the same logic in plain Go,
// on runs that take different branches and end at different times.
func (s *suite) control(t *testing.T) {
	const weights, logged = 37, 4
	number := kernels.Number
	method := Method(func(s *kernels.Step) func() {
		w, other, count := s.Weights(), s.Vector("other"), s.Scalar("count")
		s.When(s.Epoch().Equal(number(1)), func() { w.Set(s.Draw(number(0))) })
		before := w.Sum()
		s.When(s.Every(2), func() {
			old := w.Now()
			w.Set(other.Add(s.Draw(s.Epoch())))
			other.Set(old)
			s.When(before.Greater(number(0)), func() {
				count.Set(count.Add(s.Smallest(w.Abs(), s.Epoch().Scale(3))))
				s.Log(logged, s.Epoch(), count)
			})
		})
		s.Halt(kernels.Stopped, s.Epoch().AtLeast(s.Setting("epochs")))
		return func() { s.Output(count, other.Sum()) }
	})
	model, data := vectorModel(t, weights)
	var runs []engine.Run
	for i := range 40 {
		runs = append(runs, engine.Run{Seed: uint64(i) << 30, Data: data, Settings: program.Settings{"epochs": float64(1 + i*7%23)}})
	}
	s.each(t, "mixed", func(t *testing.T, precision kernels.Precision) {
		recipe := kernels.Recipe{Model: model, Method: method, Precision: precision, Counts: data.Counts()}
		for i, got := range Train(t, s.backend, recipe, runs...) {
			want := controlInGo(runs[i], weights, logged)
			if got.Status != kernels.Stopped || got.Epochs != want.Epochs {
				t.Fatalf("run %d is %v after %d epochs, want stopped after %d", i, got.Status, got.Epochs, want.Epochs)
			}
			Near(t, "run", slices.Concat(got.Weights, got.Outputs, got.Log), slices.Concat(want.Weights, want.Outputs, want.Log), pick(precision, 1e-5, 1e-13))
		}
	})
}

func controlInGo(run engine.Run, weights, logged int) engine.Result {
	draw := func(stream int, onto []float64) []float64 {
		for i := range onto {
			onto[i] += program.Uniform(program.DrawKey(run.Seed, stream), i)
		}
		return onto
	}
	sum := func(values []float64) (total float64) {
		for _, x := range values {
			total += x
		}
		return total
	}
	r := engine.Result{Epochs: int(run.Settings["epochs"]), Weights: draw(0, make([]float64, weights))}
	other, count := make([]float64, weights), 0.0
	for epoch := 2; epoch <= r.Epochs; epoch += 2 {
		if r.Weights, other = draw(epoch, other), r.Weights; sum(other) <= 0 {
			continue
		}
		var sizes []float64
		for _, w := range r.Weights {
			sizes = append(sizes, math.Abs(w))
		}
		slices.Sort(sizes)
		if count += sizes[min(3*epoch, weights)-1]; len(r.Log) < 2*logged {
			r.Log = append(r.Log, float64(epoch), count)
		}
	}
	r.Outputs = []float64{count, sum(other)}
	return r
}
