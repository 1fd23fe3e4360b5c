// Package methods holds the built-in optimizers, and puts an optimizer together with a loss and the policies of
// package policy into a method that a backend can run. [Configure] goes from training keys to a method and its settings.
//
// A built-in optimizer is one file, which registers it and declares its keys. rprop.go is a short example.
package methods

import (
	"slices"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// DefaultOptimizer is the optimizer of a spec that names none.
const DefaultOptimizer = "scg"

// A kind is an optimizer in a catalogue.
type kind struct {
	optim.Kind
	keys *key.Group
	own  bool
	// firstMade holds the first result of New for each set of choices other than numbers.
	firstMade map[string]optim.Optimizer

	// configure, if not nil, makes a built-in optimizer, and reads those of its keys that apply.
	configure func(r *key.Resolver) optim.Optimizer
	// position orders the optimizers, and with them their keys among a sweep's axes.
	position int
	// revision counts the corrections to the optimizer. Raise it whenever results change by more than rounding:
	// its runs then get new ids, and never mix with the old ones.
	revision int
}

// declared returns the keys in Defaults. Those that several optimizers share keep their ranges, and any number may be a fraction.
func (k *kind) declared() *key.Group {
	group, others := &key.Group{Owner: k.Name, Own: k.own}, optim.Choices{}
	for name, fallback := range k.Defaults {
		others[name] = key.Scalar(fallback)
	}
	if _, given := others[shuffle.Name]; !given && others[batch.Name] != nil {
		others[shuffle.Name] = true
	}
	for _, shared := range sharedKeys.Keys {
		if fallback, given := others[shared.Name]; given {
			group.Share(shared, fallback)
			delete(others, shared.Name)
		}
	}
	group.Infer(others)
	return group
}

// builtIn is filled by each optimizer's file as the program starts, and never changes after.
var builtIn []*kind

// register adds a built-in optimizer, which must be comparable. The defaults are for the shared keys, such as rate;
// it declares any others in the kind's group.
func register(position int, name string, optimizer optim.Optimizer, defaults optim.Choices) *kind {
	k := &kind{Kind: optim.Define(name, optimizer, defaults), position: position}
	k.keys = k.declared()
	builtIn = append(builtIn, k)
	slices.SortStableFunc(builtIn, func(a, b *kind) int { return a.position - b.position })
	return k
}

// Optimizers lists the built-in optimizers.
func Optimizers() []string {
	names := make([]string, len(builtIn))
	for i, kind := range builtIn {
		names[i] = kind.Name
	}
	return names
}

var (
	number    = kernels.Number
	zero, one = number(0), number(1)
)

// fall is how far the objective fell, from before to after, in a step of length t along a line whose slopes at the two
// ends are given. Near a minimum that difference is lost in rounding; the slopes then give it, exactly for a quadratic.
func fall(s *kernels.Step, before, after, t, slopeBefore, slopeAfter kernels.Value) kernels.Value {
	const noiseInUlps = 8
	ulp := 0x1p-52
	if s.Precision() == kernels.Float32 {
		ulp = 0x1p-23
	}
	measured, noise := before.Sub(after), before.Abs().Scale(noiseInUlps*ulp)
	// A long step can also end level with its start, by overshooting.
	lost := measured.Abs().Max(slopeBefore.Mul(t).Abs().Scale(0.25)).AtMost(noise)
	return lost.Select(slopeBefore.Add(slopeAfter).Mul(t).Scale(-0.5), measured)
}
