package graph

import (
	"maps"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/program"
)

// A Loss is an error function.
type Loss struct {
	// Build makes the loss from the network's outputs and the scaled targets, which both have a row for each example.
	// It returns a scalar, or else values whose mean is the loss.
	Build func(b *Builder, output, target *G.Node) *G.Node
	Keys  Keys
}

// A LossKind is a loss with what training must know of it.
type LossKind struct {
	Loss
	// Declared holds its keys. Revision counts the corrections to it, each of which gives its runs new ids.
	Declared *key.Group
	Revision int
	// OfDifference is true if the loss can be reported in the targets' own units, by multiplying output − target by their scale.
	OfDifference bool
	// NeedsClasses refuses a regression, and NeedsRows a batch of one row.
	NeedsClasses, NeedsRows bool
	// HasBand is true if training narrows the setting [program.BandSetting].
	HasBand bool
	// Smooths is true if the setting [program.SmoothingSetting] softens the targets.
	Smooths bool
}

var losses = map[string]LossKind{
	"squared":          {Loss: Loss{Build: squared}, OfDifference: true},
	"cross-entropy":    {Loss: Loss{Build: crossEntropy}, NeedsClasses: true, Smooths: true},
	"huber":            {Loss: Loss{Build: huber}, Declared: huberKeys},
	"exponential":      {Loss: Loss{Build: exponential}, Declared: exponentialKeys, HasBand: true},
	"minimum-variance": {Loss: Loss{Build: minimumVariance}, Declared: minimumVarianceKeys, OfDifference: true, NeedsRows: true},
}

// The settings of the built-in losses.
const (
	alphaSetting    = "alpha"
	varianceSetting = "variance_weight"
	deltaSetting    = "huber_delta"
)

var (
	exponentialKeys     = &key.Group{Owner: "the exponential loss"}
	_                   = exponentialKeys.Number(alphaSetting, 0.5, 1e-6, 30, "the steepness of the exponential loss")
	minimumVarianceKeys = &key.Group{Owner: "the minimum-variance loss"}
	_                   = minimumVarianceKeys.Number(varianceSetting, 1, 0, 1e6, "the weight of the variance in the minimum-variance loss")
	huberKeys           = &key.Group{Owner: "the Huber loss"}
	_                   = huberKeys.Number(deltaSetting, 1, 1e-12, 1e12, "the scaled error beyond which the Huber loss is a straight line")
)

// Losses lists the built-in error functions.
func Losses() []string { return slices.Sorted(maps.Keys(losses)) }

// FindLoss returns the own loss of a name, or else the built-in one. If there is none, its Build is nil.
func FindLoss(name string, own map[string]Loss) LossKind {
	kind := losses[name]
	loss, isOwn := own[name]
	if isOwn {
		kind = LossKind{Loss: loss}
	}
	if kind.Declared == nil {
		kind.Declared = &key.Group{Owner: "the loss " + name, Own: isOwn}
		kind.Declared.Infer(kind.Keys)
	}
	return kind
}

// squared is the mean of e² over rows and outputs, where e = output − target.
func squared(_ *Builder, output, target *G.Node) *G.Node { return mean(square(minus(output, target))) }

// crossEntropy is the mean over rows of −Σ target·log(probability). It is taken from the logits, so it is finite for any.
func crossEntropy(b *Builder, _, target *G.Node) *G.Node {
	logits := b.Logits()
	smooth := func(target *G.Node) *G.Node {
		share, classes := b.setting(program.SmoothingSetting), max(b.Outputs(), 2)
		return plus(times(target, minus(b.Number(1), share)), times(share, b.Number(1/float64(classes))))
	}
	switch b.definition.Output {
	case "softmax":
		shifted := belowRowMaximum(logits)
		normaliser := G.Must(G.Log(G.Must(G.Sum(G.Must(G.Exp(shifted)), 1))))
		return mean(minus(normaliser, G.Must(G.Sum(times(smooth(target), shifted), 1))))
	case "tanh": // (1 + tanh z)/2 is the sigmoid of 2z
		logits, target = times(logits, b.Number(2)), times(plus(target, b.Number(1)), b.Number(0.5))
	case "linear":
		panic("cross-entropy needs softmax, sigmoid or tanh outputs, not linear ones")
	}
	return mean(G.Must(G.Sum(minus(softplus(b, logits), times(smooth(target), logits)), 1)))
}

// softplus is log(1 + eˣ) = (x + |x|)/2 + log(1 + e^−|x|), with |x| written so that its slope at 0 is 1.
func softplus(b *Builder, x *G.Node) *G.Node {
	sign := minus(times(G.Must(G.Gte(x, b.Number(0), true)), b.Number(2)), b.Number(1))
	size := times(x, sign)
	return plus(times(plus(x, size), b.Number(0.5)), G.Must(G.Log1p(G.Must(G.Exp(G.Must(G.Neg(size)))))))
}

// huber is the mean of e²/2 where |e| ≤ δ, and of δ·(|e| − δ/2) elsewhere.
func huber(b *Builder, output, target *G.Node) *G.Node {
	e, delta, half := minus(output, target), b.setting(deltaSetting), b.Number(0.5)
	size := G.Must(G.Abs(e))
	within, beyond := G.Must(G.Lte(size, delta, true)), G.Must(G.Gt(size, delta, true))
	return mean(plus(times(half, square(times(e, within))), times(times(minus(size, times(half, delta)), beyond), delta)))
}

// steepest is the exponent past which the exponential loss goes on as a straight line, so that a squared gradient
// stays within float32.
const steepest = 20

// exponential is Møller and Fahlman's mean of exp(α(e² − β²)), less its minimum: exp(−αβ²)·mean(expm1(αe²)).
func exponential(b *Builder, output, target *G.Node) *G.Node {
	alpha, limit := b.setting(alphaSetting), b.Number(steepest)
	exponent := times(square(minus(output, target)), alpha)
	beyond, within := G.Must(G.Gt(exponent, limit, true)), G.Must(G.Lte(exponent, limit, true))
	curve := G.Must(G.Expm1(plus(times(exponent, within), times(beyond, limit))))
	line := times(times(minus(exponent, limit), beyond), b.Number(math.Exp(steepest)))
	return times(mean(plus(curve, line)), G.Must(G.Exp(G.Must(G.Neg(times(alpha, square(b.setting(program.BandSetting))))))))
}

// minimumVariance is mean(e²) + η·variance(|e|).
func minimumVariance(b *Builder, output, target *G.Node) *G.Node {
	meanSquare := squared(b, output, target)
	variance := minus(meanSquare, square(mean(G.Must(G.Abs(minus(output, target))))))
	return plus(meanSquare, times(variance, b.setting(varianceSetting)))
}
