package methods

import (
	"math"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// muon is Jordan and others' orthogonalised momentum, as optax has it. In step t, with β = momentum:
//
//	m = βm + (1 − β)g    u = βm/(1 − βᵗ⁺¹) + (1 − β)g/(1 − βᵗ)
//	each layer:  W −= rate·(√max(1, units/inputs)·orthogonalise(U) + weight_decay·W)
//
// The biases follow AdamW, with the same u for β = 0.9 in place of its mean gradient, β₂ = 0.999 and ε = 1e-8.
// Settings: rate, momentum and weight_decay.
type muon struct{}

func init() {
	keys := register(8, "muon", muon{}, optim.Choices{"rate": 0.01, "batch": 32, "momentum": 0.95}).Keys
	keys.Number("weight_decay", 0, 0, key.Huge, weightDecayHelp)
}

const muonEpsilon = 1e-8

// Step moves each layer by about the rate along each of its momentum's singular directions.
func (muon) Step(s *kernels.Step) {
	w := s.Weights()
	_, g := s.Gradient(w)
	nesterov := func(name string, beta kernels.Value) kernels.Value {
		sum, count := accumulate(s, name, beta, g)
		return sum.Mul(beta.Div(beta.Mul(count).Add(one))).Add(g.Mul(one.Div(count)))
	}
	squares, count := accumulate(s, "squares", number(0.999), g.Square())
	step := nesterov("bias gradients", number(0.9)).Div(squares.Mul(one.Div(count)).Sqrt().Add(number(muonEpsilon)))
	u := nesterov("gradients", s.Setting("momentum"))
	for _, layer := range s.Layers() {
		widening := math.Sqrt(max(1, float64(layer.Units)/float64(layer.Inputs)))
		step = layer.Replace(step, orthogonalise(layer.Of(u)).Scale(widening))
	}
	w.Set(w.Sub(step.Mul(s.Setting("rate")).Add(decoupledDecay(s))))
}

// orthogonalise takes the singular values of x to near 1, by five of Newton and Schulz's iterations from x/‖x‖:
//
//	A = XXᵀ    X = aX + (bA + cA²)X
func orthogonalise(x kernels.Matrix) kernels.Matrix {
	const a, b, c = 3.4445, -4.7750, 2.0315
	if rows, columns := x.Shape(); rows > columns { // the same result, with a smaller A
		return orthogonalise(x.T()).T()
	}
	x = x.Times(one.Div(x.Dot(x).Sqrt().Add(number(muonEpsilon))))
	for range 5 {
		square := x.Mul(x.T())
		x = x.Scale(a).Add(square.Scale(b).Add(square.Mul(square).Scale(c)).Mul(x))
	}
	return x
}
