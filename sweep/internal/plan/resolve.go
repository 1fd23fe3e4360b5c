package plan

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/grid"
	"github.com/myriad/myriad/sweep/internal/network"
	"github.com/myriad/myriad/sweep/spec"
)

// A resolvedPoint is a point of the grid on one problem, with its defaults filled in.
type resolvedPoint struct {
	problem, method int
	// given is the point's values on the axes.
	given []any
	names names

	// choices holds the values of the keys in use, and keys their declarations, sorted by name.
	choices   map[string]any
	keys      []*key.Key
	revisions map[string]int
	settings  program.Settings

	group          int32
	family, epochs int
	// compilesNumbers is true if a number, and not only text, may change the program.
	compilesNumbers bool
}

func (b *builder) resolve(problem int, point grid.Point) (*resolvedPoint, error) {
	resolver := key.NewResolver(point.Choices)
	n, training, err := b.configure(problem, resolver)
	if fault, ok := errors.AsType[*key.Error](err); ok {
		return nil, b.grid.Errorf(b.grid.Locate(point.Method, fault.Key), "%w", fault.Err)
	}
	r := &resolvedPoint{
		problem: problem, method: point.Method, choices: training.Choices, revisions: resolver.Revisions,
		settings: training.Settings, epochs: training.Epochs, compilesNumbers: training.CompilesNumbers,
	}
	if r.group, err = b.group(problem, point.Method, n, training); err != nil {
		return nil, err
	}
	if b.groups[r.group].training == training { // the template keeps these maps, and adjust would change them
		r.choices, r.settings = maps.Clone(r.choices), maps.Clone(r.settings)
	}
	b.usage.Add(point, r.choices)
	for _, axis := range b.Plan.Axes {
		r.given = append(r.given, point.Choices[axis])
	}
	for _, name := range slices.Sorted(maps.Keys(r.choices)) {
		r.keys = append(r.keys, resolver.Keys[name])
	}
	preset, _ := r.choices[grid.Preset.Name].(string)
	r.names = names{b.Problems[problem].Name, point.Name, preset}
	r.family = b.family(r)
	return r, nil
}

// configure reads every key of a point. Its errors are of type [*key.Error].
func (b *builder) configure(problem int, r *key.Resolver) (*problemNetwork, *methods.Configuration, error) {
	n, err := b.network(problem, r)
	if err != nil {
		return nil, nil, err
	}
	grid.Preset.Read(r)
	stored := &b.Plan.Problems[problem]
	training, err := b.grid.Training.Configure(r, methods.Context{
		Loss:          n.defaultLoss(stored.Task),
		Targets:       methods.Targets{Classes: stored.Task == dataset.Classification, Low: n.view.Low, High: n.view.High},
		HasValidation: stored.Rows[kernels.Validation] > 0,
		Init:          network.Init.Read(r),
		Start:         n.start,
		ErrorUnit:     b.Problems[problem].ErrorUnit(),
		Curve:         b.spec.Keep.Curves != spec.None,
	})
	return n, training, err
}

// adjust turns r into another point, if the two differ only in fractions. Text and whole numbers (a batch size,
// a decay of 0) can change the program, but a fraction is only ever a setting. In a fine grid or a random search
// this spares nearly every point the cost of resolving. If it returns false, r is no longer valid.
func (r *resolvedPoint) adjust(problem int, point grid.Point, axes []string) bool {
	if problem != r.problem || point.Method != r.method || r.compilesNumbers {
		return false
	}
	for i, axis := range axes {
		value := point.Choices[axis]
		if value == r.given[i] {
			continue
		}
		if !isFraction(value) || !isFraction(r.given[i]) {
			return false
		}
		r.given[i] = value
		if k := slices.IndexFunc(r.keys, func(k *key.Key) bool { return k.Name == axis }); k >= 0 {
			if r.keys[k].Check(value) != nil {
				return false
			}
			r.choices[axis], r.settings[axis] = value, value.(float64)
		}
	}
	return true
}

func isFraction(value any) bool {
	number, ok := value.(float64)
	return ok && number != math.Trunc(number)
}
