package grid

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
)

// A Point is one method with one value for each of the keys that the spec gives.
type Point struct {
	// Method indexes [Grid.Methods], or is 0 where there are none. Name is the method's name in records.
	Method int
	Name   string
	// Choices holds float64, string and bool values. It is valid until the next point.
	Choices Table

	preset Table // the choices that came from a preset
}

// methodValues is the keys of one method, after it has overridden the defaults.
type methodValues struct {
	fixed   Table
	axes    []axis
	sampled map[*declarations]*sampler
}

type axis struct {
	key    string
	values []any
}

func (g *Grid) valuesOf(method int) methodValues {
	values := methodValues{fixed: Table{}, sampled: map[*declarations]*sampler{}}
	for _, declared := range g.keys() {
		value, table := g.choice(method, declared.name)
		if items, listed := Elements(value); listed {
			for i, item := range items {
				items[i] = declared.normal(item)
			}
			values.axes = append(values.axes, axis{declared.name, items})
		} else if distribution, sampled := value.(Table); sampled {
			values.sampled[declared], _ = newSampler(distribution)
		} else if table != "" {
			values.fixed[declared.name] = declared.normal(value)
		}
	}
	return values
}

// count is the number of points, as a float so that it cannot overflow.
func (v methodValues) count(samples int) float64 {
	count := 1.0
	if len(v.sampled) > 0 {
		count = float64(samples)
	}
	for _, axis := range v.axes {
		count *= float64(len(axis.values))
	}
	return count
}

// Axes lists the keys that any method has a list or a distribution for.
func (g *Grid) Axes() []string {
	axes := []string{}
	for _, declared := range g.keys() {
		for method := range g.methods() {
			value, table := g.choice(method, declared.name)
			if table != "" && key.Scalar(value) == nil {
				axes = append(axes, declared.name)
				break
			}
		}
	}
	return axes
}

// Points yields every point of the methods that apply to the problem of a name. The last axis changes fastest, and
// samples faster still. Points that differ only in keys that their method ignores are all yielded.
func (g *Grid) Points(problem string) iter.Seq[Point] {
	return func(yield func(Point) bool) {
		methodOfName := map[string]int{}
		for method, table := range g.methods() {
			if name, named := key.Scalar(table["name"]).(string); named && appliesTo(table, problem) {
				methodOfName[name] = method
			}
		}
		for method, table := range g.methods() {
			if !appliesTo(table, problem) {
				continue
			}
			values := g.valuesOf(method)
			choices, presets := maps.Clone(values.fixed), g.presetChoices(method)
			for index := range int(values.count(g.Samples)) {
				if len(values.sampled) > 0 {
					for declared, sampler := range values.sampled {
						choices[declared.name] = declared.normal(sampler.draw(g.SampleSeed, declared.name, index%g.Samples))
					}
					index /= g.Samples
				}
				for _, axis := range slices.Backward(values.axes) {
					choices[axis.key], index = axis.values[index%len(axis.values)], index/len(axis.values)
				}
				point := Point{Method: method, Name: g.methodName(method, choices, methodOfName), Choices: choices}
				if name, given := choices[Preset.Name].(string); given {
					point.Choices, point.preset = maps.Clone(choices), presets[name]
					maps.Copy(point.Choices, point.preset)
				}
				if !yield(point) {
					return
				}
			}
		}
	}
}

// NameKeys are where a method's name comes from, the first that it has.
var NameKeys = []string{"name", "preset", "optimizer"}

// methodName adds the method's number to a default name that another method has already taken.
func (g *Grid) methodName(method int, choices Table, methodOfName map[string]int) string {
	if name, named := key.Scalar(g.methods()[method]["name"]).(string); named {
		return name
	}
	name := methods.DefaultOptimizer
	for _, source := range slices.Backward(NameKeys) {
		if value, given := choices[source].(string); given {
			name = value
		}
	}
	for {
		if other, taken := methodOfName[name]; !taken || other == method {
			methodOfName[name] = method
			return name
		}
		name = fmt.Sprintf("%s-%d", name, method+1)
	}
}
