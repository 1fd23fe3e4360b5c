// Package optim is what your own optimizer is declared with.
//
// An optimizer is ordinary Go that describes one step on the symbolic values of package kernels. It is traced once, and
// every backend executes that trace. The built-in ones, in the folder methods, are written in the same way.
package optim

import "github.com/myriad/myriad/kernels"

// An Optimizer moves the weights once for each batch.
type Optimizer interface {
	Step(s *kernels.Step)
}

// A Starter is an optimizer that remembers the objective or its gradient from step to step.
// Start comes before the first step, and again whenever the weights, mask, penalty or loss have been changed under it.
type Starter interface {
	Start(s *kernels.Step)
}

// Choices maps keys to their values: numbers, strings and bools.
type Choices map[string]any

// A Kind is an optimizer as a spec knows it. [Define] makes one.
type Kind struct {
	Name string
	// Defaults holds the keys that the optimizer uses. With "batch" among them it trains on mini-batches,
	// and with "rate" it takes part in rate schedules.
	Defaults  Choices
	Optimizer Optimizer
	// New, if not nil, takes the place of Optimizer, and makes one from the values of those keys. It suits keys
	// that change what a step does, since optimizers that differ are compiled apart. Numbers reach [kernels.Step.Setting] without it.
	New func(Choices) Optimizer
}

// Define makes a kind of an optimizer.
func Define(name string, optimizer Optimizer, defaults Choices) Kind {
	return Kind{Name: name, Optimizer: optimizer, Defaults: defaults}
}
