package graph

import (
	"fmt"

	G "gorgonia.org/gorgonia"
)

// Keys gives the keys of a network or a loss of your own, with their defaults. A spec sets and sweeps them like any other.
//
// A default's type decides how the key is read. A float64 is a [Builder.Setting], so runs with different values share
// a program. An int, string or bool is read with [Builder.Int], [Builder.Text] or [Builder.Bool], and may shape the graph.
type Keys map[string]any

// Tunable is a network that has keys.
type Tunable struct {
	Network
	Keys Keys
}

// Build builds the network with its keys in reach.
func (t Tunable) Build(b *Builder, x *G.Node) *G.Node { return t.Network.Build(b.withKeys(t.Keys), x) }

func (b *Builder) withKeys(keys Keys) *Builder {
	scoped := *b
	scoped.keys = keys
	return &scoped
}

// Setting is the scalar that holds the run's value of a key whose default is a float64.
func (b *Builder) Setting(name string) *G.Node {
	choice[float64](b, name)
	return b.setting(name)
}

// Int is the value of a key whose default is an int.
func (b *Builder) Int(name string) int { return choice[int](b, name) }

// Text is the value of a key whose default is a string.
func (b *Builder) Text(name string) string { return choice[string](b, name) }

// Bool is the value of a key whose default is a bool.
func (b *Builder) Bool(name string) bool { return choice[bool](b, name) }

func choice[T any](b *Builder, name string) T {
	value, declared := b.keys[name].(T)
	if !declared {
		panic(fmt.Sprintf("the key %q is read as a %T, so the Keys of its network or loss must give it a default of that type", name, value))
	}
	given := b.definition.Choices[name]
	if number, ok := given.(float64); ok {
		if _, whole := any(value).(int); whole { // a spec holds every number as a float64
			given = int(number)
		}
	}
	if typed, ok := given.(T); ok {
		return typed
	}
	return value
}
