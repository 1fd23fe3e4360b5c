package grid

import (
	"maps"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/sweep/internal/network"
)

// Preset is the key that stands for a set of others. A run's id covers those, and not the preset's name.
var Preset = key.Word(&key.Group{Owner: "myriad"}, "preset", "", presetNames(), "one of the sixteen ways to select a model").NoDefault().NotInID()

// The declarations of one name. There are several where components share it, as sgd and adam do "rate".
type declarations struct {
	name, table string
	keys        []*key.Key
}

// keys lists the keys of [network] and [train], in the order that they have as axes.
func (g *Grid) keys() []*declarations {
	if g.declared == nil {
		g.declare("network", network.Keys()...)
		g.declare("train", Preset.Key)
		g.declare("network", g.Networks.Keys()...)
		g.declare("train", g.Training.Keys()...)
	}
	return g.declared
}

func (g *Grid) declare(table string, keys ...*key.Key) {
	for _, k := range keys {
		if i := slices.IndexFunc(g.declared, func(d *declarations) bool { return d.name == k.Name }); i >= 0 {
			g.declared[i].keys = append(g.declared[i].keys, k)
		} else {
			g.declared = append(g.declared, &declarations{k.Name, table, []*key.Key{k}})
		}
	}
}

// find returns nil for an unknown key.
func (g *Grid) find(name string) *declarations {
	if i := slices.IndexFunc(g.keys(), func(d *declarations) bool { return d.name == name }); i >= 0 {
		return g.declared[i]
	}
	return nil
}

// normal is one value of the key as a point holds it, or nil.
func (d *declarations) normal(value any) any {
	if spell := d.keys[0].Spell; spell != nil {
		return spell(key.Scalar(value))
	}
	return key.Scalar(value)
}

// check accepts a value that any of the declarations does. The one that a configuration uses checks it again.
func (d *declarations) check(value any) (err error) {
	for _, k := range d.keys {
		if err = k.Check(value); err == nil {
			break
		}
	}
	return err
}

// checkOwnKeys refuses a key of the user's that a spec could not set, or could not tell from another.
func (g *Grid) checkOwnKeys() error {
	for _, d := range g.keys() {
		for _, k := range d.keys {
			rival := slices.IndexFunc(d.keys, func(other *key.Key) bool { return other != k && !g.mayShareName(k, other) })
			switch {
			case !k.Own:
			case k.Default == nil:
				return g.Errorf("", "the default of %s's key %q must be a finite number, text or a bool", k.Owner, k.Name)
			case k.Name == "" || strings.ContainsAny(k.Name, "().=\n"):
				return g.Errorf("", "the name of %s's key %q must not be empty, or have a dot, an equals sign or parentheses", k.Owner, k.Name)
			case slices.Contains(methodKeys, k.Name):
				return g.Errorf("", "%q is a key of both [[method]] and %s; give your own key another name", k.Name, k.Owner)
			case rival >= 0:
				return g.Errorf("", "%q is a key of both %s and %s; give your own key another name", k.Name, d.keys[rival].Owner, k.Owner)
			}
		}
	}
	return nil
}

// mayShareName holds for two keys of the user's networks, and for two training keys.
// The resolver refuses a configuration that would use both.
func (g *Grid) mayShareName(a, b *key.Key) bool {
	ownNetworks := g.Networks.Keys()
	isTraining := func(k *key.Key) bool {
		return k != Preset.Key && !slices.Contains(network.Keys(), k) && !slices.Contains(ownNetworks, k)
	}
	return isTraining(a) == isTraining(b) && (isTraining(a) || a.Own && b.Own)
}

// CheckComponents refuses the name of an optimizer, a loss or a network that the catalogues lack.
func (g *Grid) CheckComponents() error {
	for i, table := range append([]Table{g.Network, g.Train}, g.Methods...) {
		path := []string{"network", "train", EntryPath("method", i-2)}[min(i, 2)]
		for _, name := range []string{"optimizer", "loss", network.GraphKey} {
			items, listed := Elements(table[name])
			if distribution, sampled := table[name].(Table); sampled {
				items, _ = Elements(distribution["choice"])
			} else if !listed {
				items = []any{table[name]}
			}
			for _, item := range items {
				if _, isText := item.(string); !isText {
					continue
				}
				if err := g.find(name).check(item); err != nil {
					return g.Errorf(Join(path, name), "%w", err)
				}
			}
		}
	}
	return nil
}

func presetNames() []string {
	var names []string
	for _, preset := range methods.AllPresets() {
		names = append(names, preset.Name)
	}
	return names
}

// presetChoices gives each preset's keys, without those that are also given in the preset's own table or in a [[method]].
func (g *Grid) presetChoices(method int) map[string]Table {
	_, home := g.choice(method, Preset.Name)
	presets := map[string]Table{}
	for _, preset := range methods.AllPresets() {
		choices := Table{}
		maps.Copy(choices, preset.Choices)
		if preset.Hidden != "" {
			choices["hidden"] = preset.Hidden
		}
		maps.DeleteFunc(choices, func(key string, _ any) bool {
			_, table := g.choice(method, key)
			return table == home || strings.HasPrefix(table, "method")
		})
		presets[preset.Name] = choices
	}
	return presets
}
