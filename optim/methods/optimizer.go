// Package methods holds the built-in optimizers. A spec chooses one with the key optimizer.
//
// Each is one file, which registers it and declares its keys. rprop.go is a short example.
package methods

import (
	"slices"

	"github.com/myriad/myriad/internal/optimizer"
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// builtIn is filled by each optimizer's file as the program starts, and never changes after.
var builtIn []*optimizer.Entry

// register adds a built-in optimizer, which must be comparable. The defaults are for the shared keys, such as rate;
// it declares any others in the entry's Keys.
func register(position int, name string, step optim.Optimizer, defaults optim.Choices) *optimizer.Entry {
	entry := optimizer.NewEntry(optim.Define(name, step, defaults), false)
	entry.Position = position
	builtIn = append(builtIn, entry)
	slices.SortStableFunc(builtIn, func(a, b *optimizer.Entry) int { return a.Position - b.Position })
	return entry
}

// All lists the built-in optimizers, for myriad's own packages.
func All() []*optimizer.Entry { return builtIn }

var (
	number    = kernels.Number
	zero, one = number(0), number(1)
)

// fall is how far the objective fell, from before to after, in a step of length t along a line whose slopes at the two
// ends are given. Near a minimum that difference is lost in rounding; the slopes then give it, exactly for a quadratic.
func fall(s *kernels.Step, before, after, t, slopeBefore, slopeAfter kernels.Value) kernels.Value {
	measured, noise := before.Sub(after), policy.RoundingNoise(s, before)
	// A long step can also end level with its start, by overshooting.
	lost := measured.Abs().Max(slopeBefore.Mul(t).Abs().Scale(0.25)).AtMost(noise)
	return lost.Select(slopeBefore.Add(slopeAfter).Mul(t).Scale(-0.5), measured)
}
