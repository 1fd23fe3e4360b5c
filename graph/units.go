package graph

import (
	"hash"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"
)

// A unit maps net inputs to outputs. Its revision counts the corrections to it, each of which gives its runs new ids.
type unit struct {
	apply    func(b *Builder, net *G.Node) *G.Node
	revision int
}

var (
	activations = map[string]unit{
		"tanh": {tanh, 0}, "sigmoid": {sigmoid, 0}, "relu": {relu, 0}, "softsign": {softsign, 0}, "gelu": {gelu, 0}, "silu": {silu, 0},
	}
	outputUnits = map[string]unit{"tanh": {tanh, 0}, "sigmoid": {sigmoid, 0}, "linear": {linear, 0}, "softmax": {softmax, 0}}
)

// Activations lists the kinds of hidden unit.
func Activations() []string { return slices.Sorted(maps.Keys(activations)) }

// OutputUnits lists the kinds of output unit.
func OutputUnits() []string { return slices.Sorted(maps.Keys(outputUnits)) }

// UnitRevision counts the corrections to a kind of hidden or output unit.
func UnitRevision(name string) int {
	return max(activations[name].revision, outputUnits[name].revision)
}

func linear(_ *Builder, net *G.Node) *G.Node  { return net }
func tanh(_ *Builder, net *G.Node) *G.Node    { return G.Must(G.Tanh(net)) }
func sigmoid(_ *Builder, net *G.Node) *G.Node { return G.Must(G.Sigmoid(net)) }

// relu is x·(x > 0), whose slope at 0 is 0, so that a unit with all its weights pruned stays silent.
func relu(b *Builder, net *G.Node) *G.Node { return times(net, G.Must(G.Gt(net, b.Number(0), true))) }

func softsign(b *Builder, net *G.Node) *G.Node {
	return G.Must(G.HadamardDiv(net, plus(G.Must(G.Abs(net)), b.Number(1))))
}

// gelu is Hendrycks and Gimpel's x·Φ(x) in its tanh form, x/2·(1 + tanh(√(2/π)·(x + 0.044715x³))), which is within 5e-4 of the other.
func gelu(b *Builder, net *G.Node) *G.Node {
	scale := math.Sqrt(2 / math.Pi)
	return gated(b, net, times(net, plus(times(b.Number(0.044715*scale), square(net)), b.Number(scale))))
}

// silu is x·sigmoid(x).
func silu(b *Builder, net *G.Node) *G.Node { return gated(b, net, times(b.Number(0.5), net)) }

// gated is x/2·(1 + tanh u).
func gated(b *Builder, x, u *G.Node) *G.Node {
	half := times(b.Number(0.5), x)
	return plus(times(half, tanh(b, u)), half)
}

// softmax replaces Gorgonia's, which overflows on large logits.
func softmax(_ *Builder, net *G.Node) *G.Node {
	powers := G.Must(G.Exp(belowRowMaximum(net)))
	return G.Must(G.BroadcastHadamardDiv(powers, G.Must(G.Sum(powers, 1)), nil, []byte{1}))
}

// belowRowMaximum shifts each row so that its greatest element is 0. Softmax does not depend on the shift,
// so no gradient flows into it.
func belowRowMaximum(net *G.Node) *G.Node {
	scratch := G.NewMatrix(G.NewGraph(), net.Dtype(), G.WithShape(net.Shape()...))
	maximum := G.Must(G.ApplyOp(heldMaximum{G.Must(G.Max(scratch, 1)).Op()}, net))
	return G.Must(G.BroadcastSub(net, maximum, nil, []byte{1}))
}

// heldMaximum is Gorgonia's maximum along a row, declared constant.
type heldMaximum struct{ G.Op }

const heldMaximumName = "held maximum"

func (heldMaximum) String() string                                     { return heldMaximumName }
func (heldMaximum) DiffWRT(int) []bool                                 { return []bool{false} }
func (heldMaximum) SymDiff(G.Nodes, *G.Node, *G.Node) (G.Nodes, error) { return G.Nodes{nil}, nil }
func (heldMaximum) WriteHash(h hash.Hash)                              { h.Write([]byte(heldMaximumName)) }

func (op heldMaximum) Hashcode() uint32 {
	h := fnv.New32a()
	op.WriteHash(h)
	return h.Sum32()
}

func plus(a, b *G.Node) *G.Node  { return G.Must(G.Add(a, b)) }
func minus(a, b *G.Node) *G.Node { return G.Must(G.Sub(a, b)) }
func times(a, b *G.Node) *G.Node { return G.Must(G.HadamardProd(a, b)) }
func square(a *G.Node) *G.Node   { return G.Must(G.Square(a)) }
func mean(a *G.Node) *G.Node     { return G.Must(G.Mean(a)) }
