package conformance

import (
	"fmt"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
)

// A shape is a network and loss whose passes are checked.
type shape struct {
	Problem
	definition graph.Definition
	batch      int
}

func (sh shape) String() string {
	return fmt.Sprintf("%d-%v-%d_%s_%s_%s_shortcuts=%t", sh.Inputs, sh.Hidden, sh.Outputs, sh.Activation, sh.Output, sh.definition.Loss, sh.Shortcuts)
}

var endings = []struct {
	output, loss string
	classes      bool
}{
	{"linear", "squared", false}, {"softmax", "cross-entropy", true}, {"tanh", "exponential", true},
	{"linear", "minimum-variance", false}, {"sigmoid", "cross-entropy", true}, {"softmax", "squared", true},
	{"tanh", "cross-entropy", true}, {"linear", "huber", false},
}

// randomShape takes units and losses in turn, and rows so that consecutive shapes cover every tail length of a vector.
func randomShape(i int, random *rand.Rand) shape {
	width := func() int { return []int{1, 2, 3, 5, 7, 10, 13, 17, 24, 35}[random.IntN(10)] }
	// Each round starts one further on, so that no choice always meets the same others.
	inTurn := func(choices int) int { return (i + i/choices) % choices }
	ending, activations := endings[inTurn(len(endings))], graph.Activations()
	p := Problem{Classes: ending.classes, Layers: mlp.Layers{
		Inputs: width(), Outputs: 1 + random.IntN(4), Output: ending.output,
		Activation: activations[len(activations)-1-inTurn(len(activations))], Shortcuts: random.IntN(3) == 0,
	}}
	if ending.output == "softmax" {
		p.Outputs++
	}
	for range []int{1, 1, 2, 1, 0, 3}[i%6] {
		p.Hidden = append(p.Hidden, width())
	}
	p.Counts[kernels.Train] = 16*[]int{2, 0, 5, 1, 14}[i%5] + 1 + (7*i+5)%16
	sh := shape{Problem: p, definition: p.Definition(ending.loss)}
	if i%4 == 3 {
		sh.batch = 1 + random.IntN(p.Counts[kernels.Train])
	}
	return sh
}

// unusual uses what layered networks do not: a matrix twice and transposed, slices, a join that feeds no product,
// trainable gains, a sum along each row, and further functions.
func unusual(b *graph.Builder, x *G.Node) *G.Node {
	must := G.Must
	tied := b.Weights(4, 4)
	h := must(G.Tanh(b.Dense(x, 4)))
	h = must(G.Softplus(must(G.Mul(must(G.Sigmoid(must(G.Mul(h, tied)))), must(G.Transpose(tied))))))
	h = must(G.BroadcastHadamardDiv(h, must(G.Sum(h, 1)), nil, []byte{1}))
	joined := must(G.Concat(1, must(G.Cube(h)), must(G.Sqrt(h)), x))
	gained := must(G.BroadcastHadamardProd(joined, b.Weights(1, joined.Shape()[1]), nil, []byte{0}))
	first, second := must(G.Slice(gained, nil, G.S(0, 5))), must(G.Slice(gained, nil, G.S(6, 11)))
	return b.Dense(must(G.Add(must(G.Expm1(first)), must(G.Log1p(must(G.Square(second)))))), b.Outputs())
}

// direction has no bias, and is 0/0 for a row of zeros, such as a backend might pad its rows with.
func direction(b *graph.Builder, x *G.Node) *G.Node {
	must := G.Must
	h := must(G.Mul(x, b.Weights(3, 5)))
	return b.Dense(must(G.BroadcastHadamardDiv(h, must(G.Sqrt(must(G.Sum(must(G.Square(h)), 1)))), nil, []byte{1})), b.Outputs())
}

// tiedTwice uses a matrix both ways round, and slices of a layer, but no weight outside a product.
func tiedTwice(b *graph.Builder, x *G.Node) *G.Node {
	must := G.Must
	tied := b.Weights(7, 5)
	h := must(G.Tanh(must(G.Mul(must(G.Tanh(b.Dense(x, 7))), tied))))
	h = must(G.Tanh(must(G.Mul(h, must(G.Transpose(tied))))))
	return b.Dense(must(G.HadamardProd(must(G.Slice(h, nil, G.S(0, 3))), must(G.Slice(h, nil, G.S(4, 7))))), b.Outputs())
}
