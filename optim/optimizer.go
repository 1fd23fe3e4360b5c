// Package optim holds the optimizers, and puts one together with a loss and the policies of package policy into a
// method that a backend can run.
//
// An optimizer is ordinary Go that describes one step on symbolic values. It is traced once, and every backend
// executes that trace. [Configure] goes from the training keys of a spec to a method and its settings.
//
// A built-in optimizer is one file, which registers it and declares its keys. rprop.go is a short example.
package optim

import (
	"slices"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
)

// An Optimizer moves the weights once for each batch.
type Optimizer interface {
	Step(s *kernels.Step)
}

// A Starter is an optimizer that remembers the objective or its gradient from step to step.
// Start comes before the first step, and again whenever the weights, mask, penalty or loss have been changed under it.
type Starter interface {
	Start(s *kernels.Step)
}

// DefaultOptimizer is the optimizer of a spec that names none.
const DefaultOptimizer = "scg"

// A Kind is an optimizer as a spec knows it. [Define] makes one.
type Kind struct {
	Name string
	// Defaults holds the keys that the optimizer uses. With "batch" among them it trains on mini-batches,
	// and with "rate" it takes part in rate schedules.
	Defaults Choices
	// New, if not nil, makes the optimizer from the values of those keys. It suits keys that change what a step does,
	// since optimizers that differ are compiled apart. Numbers reach [kernels.Step.Setting] without it.
	New func(Choices) Optimizer
	// Gradients is the nominal number of full gradients in an epoch.
	Gradients int

	optimizer Optimizer
	keys      *key.Group
	own       bool
	// firstMade holds the first result of New for each set of choices other than numbers.
	firstMade map[string]Optimizer

	// The rest is for the built-in optimizers.

	// configure, if not nil, takes the place of optimizer, and reads those of the keys that apply.
	configure func(r *key.Resolver) Optimizer
	// position orders the optimizers, and with them their keys among a sweep's axes.
	position int
	// revision counts the corrections to the optimizer. Raise it whenever results change by more than rounding:
	// its runs then get new ids, and never mix with the old ones.
	revision int
}

// Define makes a kind of an optimizer that takes one gradient in each step.
func Define(name string, optimizer Optimizer, defaults Choices) Kind {
	return Kind{Name: name, optimizer: optimizer, Defaults: defaults, Gradients: 1}
}

// declared returns the keys in Defaults. Those that several optimizers share keep their ranges, and any number may be a fraction.
func (k Kind) declared() *key.Group {
	group, others := &key.Group{Owner: k.Name, Own: k.own}, Choices{}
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
var builtIn []Kind

// register adds a built-in optimizer, which must be comparable. Its Defaults are for the shared keys;
// it declares any others in the group that is returned.
func register(kind Kind) *key.Group {
	kind.keys = kind.declared()
	builtIn = append(builtIn, kind)
	slices.SortStableFunc(builtIn, func(a, b Kind) int { return a.position - b.position })
	return kind.keys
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
