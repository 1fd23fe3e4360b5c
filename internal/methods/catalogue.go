// Package methods puts an optimizer together with a loss and the policies of package policy into a method that a backend
// can run. [Configure] goes from training keys to a method and its settings.
package methods

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/optimizer"
	"github.com/myriad/myriad/optim"
	builtin "github.com/myriad/myriad/optim/methods"
)

// A Catalogue holds the built-in optimizers and losses and a user's own, ready to configure the points of a sweep.
type Catalogue struct {
	// Err says what is wrong with the user's components, if anything.
	Err error

	optimizer, loss key.Of[string]
	kinds           map[string]*optimizer.Entry
	losses          map[string]graph.LossKind
	// firstMade holds the first result of an optimizer's New for each set of choices other than numbers.
	firstMade map[string]optim.Optimizer
}

// Optimizers lists the built-in optimizers.
func Optimizers() (names []string) {
	for _, entry := range builtin.All() {
		names = append(names, entry.Name)
	}
	return names
}

// NewCatalogue adds a user's components to the built-in ones. An own component replaces a built-in one of its name,
// so a program keeps working when myriad gains a component of that name.
func NewCatalogue(optimizers []optim.Kind, losses map[string]graph.Loss) *Catalogue {
	c := &Catalogue{kinds: map[string]*optimizer.Entry{}, firstMade: map[string]optim.Optimizer{}, losses: map[string]graph.LossKind{}}
	optimizerNames, lossNames := Optimizers(), graph.Losses()
	for _, kind := range builtin.All() {
		c.kinds[kind.Name] = kind
	}
	for _, own := range optimizers {
		kind := optimizer.NewEntry(own, true)
		switch earlier, taken := c.kinds[kind.Name]; {
		case kind.Name == "" || kind.New == nil && kind.Optimizer == nil:
			c.Err = errors.New("an optimizer of your own needs a Name and an Optimizer; optim.Define makes one")
		case taken && earlier.Own:
			c.Err = fmt.Errorf("two optimizers of your own are named %q", kind.Name)
		case !taken:
			optimizerNames = append(optimizerNames, kind.Name)
		}
		c.kinds[kind.Name] = kind
	}
	for _, name := range slices.Sorted(maps.Keys(losses)) {
		if name == "" || losses[name].Build == nil {
			c.Err = errors.New("a loss of your own needs a name and Build")
		}
		if name == "squared" || name == "cross-entropy" { // they are the defaults, and rank relies on their formulas
			c.Err = fmt.Errorf("a loss of your own cannot be named %q", name)
		}
		if !slices.Contains(lossNames, name) {
			lossNames = append(lossNames, name)
		}
	}

	group := &key.Group{Owner: generalKeys.Owner}
	c.optimizer = key.Word(group, "optimizer", DefaultOptimizer, optimizerNames, "how the weights move")
	c.loss = key.Word(group, "loss", "", lossNames, "the error function").NoDefault()
	for _, name := range optimizerNames {
		c.optimizer.Revised(name, c.kinds[name].Revision)
	}
	for _, name := range lossNames {
		c.losses[name] = graph.FindLoss(name, losses)
		c.loss.Revised(name, c.losses[name].Revision)
	}
	return c
}

// Keys lists every declaration of a training key, the user's last. A name's first declaration decides its order among a sweep's axes.
func (c *Catalogue) Keys() []*key.Key {
	groups := []*key.Group{generalKeys, optimizer.SharedKeys}
	for _, name := range c.optimizer.Options {
		groups = append(groups, c.kinds[name].Keys)
	}
	for _, name := range c.loss.Options {
		groups = append(groups, c.losses[name].Declared)
	}
	keys, own := []*key.Key{c.optimizer.Key, c.loss.Key}, []*key.Key{}
	for _, group := range append(groups, scheduleKeys, policyKeys) {
		if group.Own {
			own = append(own, group.Keys...)
		} else {
			keys = append(keys, group.Keys...)
		}
	}
	return append(keys, own...)
}
