package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/memory"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/grid"
	"github.com/myriad/myriad/sweep/spec"
)

// A builder adds configurations to a sweep. Its maps let it make each network, model, template, group and family once.
type builder struct {
	*Sweep
	spec  *spec.Spec
	grid  *grid.Grid
	usage *grid.Usage

	starts   map[startKey]*start
	networks map[networkKey]*problemNetwork
	models   map[modelKey]loweredModel
	// allWeights adds up the weights of the different networks, and mostWeights is the largest one's.
	allWeights, mostWeights int
	templates               map[templateKey]*template
	groupOf                 map[groupKey]int32
	families                map[string]int
	// namesOfHash gives the names that each hash was made for. It holds their number, which takes less memory.
	namesOfHash   map[store.Key]int
	numberOfNames map[names]int

	last *resolvedPoint
	text []byte // a buffer
}

func newBuilder(sweep *Sweep, s *spec.Spec, g *grid.Grid) *builder {
	return &builder{
		Sweep: sweep, spec: s, grid: g, usage: g.NewUsage(),
		starts: map[startKey]*start{}, networks: map[networkKey]*problemNetwork{}, models: map[modelKey]loweredModel{},
		templates: map[templateKey]*template{}, groupOf: map[groupKey]int32{}, families: map[string]int{},
		namesOfHash: map[store.Key]int{}, numberOfNames: map[names]int{},
	}
}

// add makes a point a configuration, unless its method already has one that is the same.
func (b *builder) add(problem int, point grid.Point) (err error) {
	if b.last == nil || !b.last.adjust(problem, point, b.Plan.Axes) {
		if b.last, err = b.resolve(problem, point); err != nil {
			return err
		}
	}
	r := b.last
	hash, isNew := b.identify(r)
	if !isNew {
		return nil
	}
	values := make([]any, len(b.Plan.Axes))
	for i, axis := range b.Plan.Axes {
		values[i] = r.choices[axis]
	}
	g := b.groups[r.group]
	b.memberships = append(b.memberships, membership{r.group, int32(len(g.members))})
	g.add(len(b.Plan.Configurations), r.settings, r.epochs)
	b.Plan.Configurations = append(b.Plan.Configurations, store.Configuration{Key: hash, Family: r.family, Seeds: b.seeds, Values: values})
	return nil
}

// family returns the index of a point's [store.Family], which holds its choices other than those on the axes.
func (b *builder) family(r *resolvedPoint) int {
	isShared := func(k *key.Key) bool { return !slices.Contains(b.Plan.Axes, k.Name) && !k.IsNeutral(r.choices[k.Name]) }
	b.text = strconv.AppendQuote(strconv.AppendInt(b.text[:0], int64(r.group), 10), r.names.method)
	for _, k := range r.keys {
		if isShared(k) {
			b.text = key.Append(b.text, k.Name, r.choices[k.Name])
		}
	}
	if index, known := b.families[string(b.text)]; known {
		return index
	}
	g, index := b.groups[r.group], len(b.Plan.Families)
	family := store.Family{
		Problem: g.problem, Method: r.names.method, Choices: map[string]any{}, Coding: g.view.Coding,
		OwnCode: g.ownCode, Revisions: r.revisions,
	}
	for _, k := range r.keys {
		if isShared(k) {
			family.Choices[k.Name] = r.choices[k.Name]
		}
	}
	for _, k := range g.training.LossKeys.Keys {
		family.LossKeys = append(family.LossKeys, k.Name)
	}
	b.families[string(b.text)], g.families = index, append(g.families, index)
	b.Plan.Families = append(b.Plan.Families, family)
	return index
}

// finish makes the checks that need every point, and then the slow ones.
func (b *builder) finish() error {
	if err := b.usage.Check(); err != nil {
		return err
	}
	// Every model keeps a number for each weight, and tracing makes a few more.
	if err := memory.Check("planning these networks", 8*int64(b.allWeights+4*b.mostWeights)); err != nil {
		return err
	}
	for _, g := range b.groups {
		if err := b.trace(g.template); err != nil {
			return err
		}
		if err := b.limitEpochs(g); err != nil {
			return err
		}
		graphName, err := b.Plan.AddGraph(g.recipe.Model)
		if err != nil {
			return err
		}
		for _, family := range g.families {
			b.Plan.Families[family].Graph, b.Plan.Families[family].Weights = graphName, g.recipe.Model.Weights
		}
	}
	return nil
}

// unusedComponents warns where a spec has own components of some kind and trains none of them, since it then trains the default.
func (b *builder) unusedComponents() (warnings []string) {
	for _, component := range []struct {
		key, field string
		count      int
	}{{"optimizer", "Optimizers", len(b.spec.Optimizers)}, {"loss", "Losses", len(b.spec.Losses)}, {"graph", "Graphs", len(b.spec.Graphs)}} {
		if component.count > 0 && !slices.ContainsFunc(b.groups, func(g *group) bool { _, own := g.ownCode[component.key]; return own }) {
			warnings = append(warnings, fmt.Sprintf("none of the spec's %s is trained, because no method names one with the key %s", component.field, component.key))
		}
	}
	return warnings
}
