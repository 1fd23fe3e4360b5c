// Package optimizer joins an optimizer, built in or a user's own, to the declarations of its keys.
package optimizer

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/optim"
)

// An Entry is an optimizer in a catalogue.
type Entry struct {
	optim.Kind
	Keys *key.Group
	Own  bool

	// Configure, if not nil, makes a built-in optimizer, and reads those of its keys that apply.
	Configure func(r *key.Resolver) optim.Optimizer
	// Position orders the built-in optimizers, and with them their keys among a sweep's axes.
	Position int
	// Revision counts the corrections to the optimizer. Raise it whenever results change by more than rounding:
	// its runs then get new ids, and never mix with the old ones.
	Revision int
}

// The keys that mean the same to every optimizer that has them. Each optimizer gives them its own defaults.
var (
	SharedKeys = &key.Group{}

	Rate    = SharedKeys.Number("rate", 0, 0, key.Huge, "the learning rate").NoDefault()
	Batch   = SharedKeys.Whole("batch", 0, 1, 1<<31-1, "rows in a step").NoDefault()
	Shuffle = SharedKeys.Flag("shuffle", false, "a new order of rows in each epoch").NoDefault()
	_       = SharedKeys.Number("momentum", 0, 0, 1, "the share of the last velocity that stays").NoDefault()
)

// NewEntry declares the keys in a kind's Defaults. The shared ones keep their ranges, and any other number may be a fraction.
func NewEntry(kind optim.Kind, own bool) *Entry {
	group, others := &key.Group{Owner: kind.Name, Own: own}, optim.Choices{}
	for name, fallback := range kind.Defaults {
		others[name] = key.Scalar(fallback)
	}
	if _, given := others[Shuffle.Name]; !given && others[Batch.Name] != nil {
		others[Shuffle.Name] = true
	}
	for _, shared := range SharedKeys.Keys {
		if fallback, given := others[shared.Name]; given {
			group.Share(shared, fallback)
			delete(others, shared.Name)
		}
	}
	group.Infer(others)
	return &Entry{Kind: kind, Keys: group, Own: own}
}
