// Package network declares the keys of a spec's [network] table, and turns their values into a network.
package network

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/mlp"
)

// Limits on a network of layers.
const (
	maxLayers = 64
	maxUnits  = 1_000_000
)

// The keys of the built-in networks. A file of starting weights replaces the defaults of the first five.
var (
	keys = &key.Group{Owner: "myriad"}

	hidden     = keys.Text("hidden", "10", checkHidden, "the units of each hidden layer")
	activation = key.Word(keys, "activation", "tanh", graph.Activations(), "the kind of hidden unit")
	output     = key.Word(keys, "output", "", graph.OutputUnits(), "the kind of output unit").NoDefault()
	shortcuts  = keys.Flag("shortcuts", false, "feed each layer from all earlier ones")
	Inputs     = key.Word(keys, "inputs", dataset.Standard, dataset.Encodings, "how numbers enter the network").Neutral(dataset.Standard)
	Init       = keys.Number("init", 0, 1e-30, 1e6, "the range of the first weights").NoDefault()
	Start      = keys.Text("start", "", checkPath, "a file of first weights").NoDefault().NotInID()
)

// GraphKey is the key that names a network of the user's own.
const GraphKey = "graph"

func init() {
	hidden.Spell = func(value any) any {
		value = key.NumberAsText(value)
		if text, ok := value.(string); ok {
			if units, err := parseHidden(text); err == nil {
				return FormatHidden(units)
			}
		}
		return value
	}
	for _, unit := range []key.Of[string]{activation, output} {
		for _, name := range unit.Options {
			unit.Revised(name, graph.UnitRevision(name))
		}
	}
}

// A Catalogue holds the keys of the built-in networks and of a user's own.
type Catalogue struct {
	graphs map[string]graph.Network
	graph  key.Of[string]
	keysOf map[string]*key.Group
}

// NewCatalogue takes the user's own networks by name.
func NewCatalogue(graphs map[string]graph.Network) *Catalogue {
	c := &Catalogue{graphs: graphs, keysOf: map[string]*key.Group{}}
	c.graph = key.Word(&key.Group{Owner: keys.Owner}, GraphKey, "", slices.Sorted(maps.Keys(graphs)), "a network of your own").NoDefault()
	if len(graphs) == 0 {
		c.graph.Check = func(any) error {
			return errors.New("names a network that a Go program puts in Spec.Graphs, and there is none")
		}
	}
	for name, network := range graphs {
		c.keysOf[name] = &key.Group{Owner: "the network " + name, Own: true}
		c.keysOf[name].Infer(ownKeys(network))
	}
	return c
}

// ownKeys returns the keys of a network, if it has any.
func ownKeys(network graph.Network) graph.Keys {
	switch t := network.(type) {
	case graph.Tunable:
		return t.Keys
	case *graph.Tunable:
		return t.Keys
	}
	return nil
}

// Keys lists the keys of the built-in networks.
func Keys() []*key.Key { return keys.Keys }

// Keys lists the key that names a user's network, and the keys of those networks.
func (c *Catalogue) Keys() []*key.Key {
	own := []*key.Key{c.graph.Key}
	for _, name := range c.graph.Options {
		own = append(own, c.keysOf[name].Keys...)
	}
	return own
}

// A Shape is equal for choices that give the same network on one problem. It leaves out a network's settings.
type Shape struct {
	Hidden, Activation, Output string
	Shortcuts                  bool
	Inputs                     dataset.Encoding
	// Graph names a user's own network, in place of Hidden, Activation and Shortcuts. Variant lists its keys that are not settings.
	Graph, Variant string
}

// DefaultShape holds the declared defaults, and the task's output unit.
func DefaultShape(output string) Shape {
	return Shape{Hidden: hidden.Default.(string), Activation: activation.Default.(string), Output: output, Inputs: dataset.Standard}
}

// ReadLayers reads the keys that decide the shape of a built-in network.
func ReadLayers(r *key.Resolver, defaults Shape) Shape {
	return Shape{
		Hidden: hidden.ReadOr(r, defaults.Hidden), Activation: activation.ReadOr(r, defaults.Activation),
		Output: output.ReadOr(r, defaults.Output), Shortcuts: shortcuts.ReadOr(r, defaults.Shortcuts), Inputs: Inputs.ReadOr(r, defaults.Inputs),
	}
}

// Read reads the keys that decide a network's shape.
func (c *Catalogue) Read(r *key.Resolver, defaults Shape) Shape {
	name := c.graph.Read(r)
	if name == "" {
		return ReadLayers(r, defaults)
	}
	return Shape{
		Graph: name, Output: output.ReadOr(r, defaults.Output), Inputs: Inputs.ReadOr(r, defaults.Inputs),
		Variant: c.keysOf[name].Variant(r.ReadAll(c.keysOf[name])),
	}
}

// Layers is the network of a shape that has no Graph.
func (s Shape) Layers(inputs, outputs int) mlp.Layers {
	units, _ := parseHidden(s.Hidden) // reading the key has checked it
	return mlp.Layers{Inputs: inputs, Hidden: units, Outputs: outputs, Activation: s.Activation, Output: s.Output, Shortcuts: s.Shortcuts}
}

// Definition is the network of a shape, without a loss.
func (c *Catalogue) Definition(s Shape, inputs, outputs int) graph.Definition {
	if s.Graph == "" {
		return s.Layers(inputs, outputs).Definition("")
	}
	return graph.Definition{Network: c.graphs[s.Graph], Inputs: inputs, Outputs: outputs, Output: s.Output}
}

// Describe is text like "30-8-4-2 tanh, softmax".
func (s Shape) Describe(inputs, outputs int) string {
	if s.Inputs != dataset.Standard {
		return s.describeLayers(inputs, outputs) + ", " + string(s.Inputs) + " inputs"
	}
	return s.describeLayers(inputs, outputs)
}

func (s Shape) describeLayers(inputs, outputs int) string {
	if s.Graph != "" {
		return fmt.Sprintf("%d-%s-%d %s%s", inputs, s.Graph, outputs, s.Output, strings.ReplaceAll(s.Variant, "\n", ", "))
	}
	sizes := FormatHidden(slices.Concat([]int{inputs}, s.Layers(inputs, outputs).Hidden, []int{outputs}))
	text := strings.ReplaceAll(sizes, "x", "-") + " " + s.Activation + ", " + s.Output
	if s.Shortcuts {
		text += ", shortcuts"
	}
	return text
}

func checkPath(path string) error {
	if path == "" {
		return errors.New(`must be the name of a file, not ""`)
	}
	return nil
}

func checkHidden(text string) error {
	_, err := parseHidden(text)
	return err
}

// parseHidden reads the units of each hidden layer from text like "8x4". The empty text is no hidden layer.
func parseHidden(text string) ([]int, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var layers []int
	for layer := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(text), "×", "x"), "x") {
		units, err := strconv.Atoi(strings.TrimSpace(layer))
		if err != nil || units < 1 || units > maxUnits || len(layers) == maxLayers {
			return nil, fmt.Errorf(`must be like "10", "8x4", or "" for none, with at most %d layers of 1 to %d units, not %s`,
				maxLayers, maxUnits, key.Show(text))
		}
		layers = append(layers, units)
	}
	return layers, nil
}

// FormatHidden writes the units of each layer as the key hidden takes them.
func FormatHidden(layers []int) string {
	units := make([]string, len(layers))
	for i, count := range layers {
		units[i] = strconv.Itoa(count)
	}
	return strings.Join(units, "x")
}
