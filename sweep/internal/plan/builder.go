package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep/spec"
	"github.com/myriad/myriad/sweep/store"
)

// A builder adds configurations to a sweep, and makes each network, model, program, group and family once.
type builder struct {
	*Sweep
	spec  *spec.Spec
	usage *spec.Usage

	networks   map[networkKeys]*network
	models     map[[2]string]*kernels.Model
	allWeights int
	programs   map[programKey]*program
	groupOf    map[groupKey]int32
	families   map[string]int
	// owners gives, for each key taken, the number in labels of the problem and method that took it.
	owners map[store.Key]int
	labels map[label]int

	last     *resolution
	training optim.Choices
	text     []byte
}

// A label is what tells apart two configurations that have the same settings and data.
type label struct{ problem, method, preset string }

func newBuilder(sweep *Sweep, s *spec.Spec) *builder {
	return &builder{
		Sweep: sweep, spec: s, usage: s.NewUsage(), training: optim.Choices{},
		networks: map[networkKeys]*network{}, models: map[[2]string]*kernels.Model{}, programs: map[programKey]*program{},
		groupOf: map[groupKey]int32{}, families: map[string]int{}, owners: map[store.Key]int{}, labels: map[label]int{},
	}
}

// add makes a point a configuration, unless its method already has one that is the same.
func (b *builder) add(problem int, point spec.Point) (err error) {
	if b.last == nil || !b.last.adjust(problem, point, b.Plan.Axes) {
		if b.last, err = b.resolve(problem, point); err != nil {
			return err
		}
	}
	r := b.last
	key, isNew := b.key(r)
	if !isNew {
		return nil
	}
	values := make([]any, len(b.Plan.Axes))
	for i, axis := range b.Plan.Axes {
		values[i] = r.choices[axis]
	}
	g := b.groups[r.group]
	b.places = append(b.places, place{r.group, int32(len(g.members))})
	g.add(len(b.Plan.Configurations), r.settings, r.epochs)
	b.Plan.Configurations = append(b.Plan.Configurations, store.Configuration{Key: key, Family: r.family, Seeds: b.seeds, Values: values})
	return nil
}

// key hashes all that decides a run's result, apart from its seed. Names play no part, except that a second method
// or problem with the very same settings gets runs of its own.
func (b *builder) key(r *resolution) (key store.Key, isNew bool) {
	g := b.groups[r.group]
	b.text = append(append(b.text[:0], b.Problems[g.problem].Hash...), g.network.startHash...)
	if g.own {
		b.text = append(b.text, g.fingerprint...)
	}
	for _, name := range r.keys {
		if name != "preset" && name != "start" {
			b.text = appendChoice(b.text, name, r.choices[name])
		}
	}
	number, known := b.labels[r.label]
	if !known {
		number = len(b.labels)
		b.labels[r.label] = number
	}
	for {
		sum := sha256.Sum256(b.text)
		key = store.Key(binary.BigEndian.Uint64(sum[:]))
		if earlier, taken := b.owners[key]; !taken || earlier == number {
			b.owners[key] = number
			return key, !taken
		}
		b.text = strconv.AppendQuote(strconv.AppendQuote(strconv.AppendQuote(b.text, r.label.problem), r.label.method), r.label.preset)
	}
}

func appendChoice(text []byte, key string, value any) []byte {
	text = append(append(append(text, '\n'), key...), '=')
	switch value := value.(type) {
	case float64:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case bool:
		return strconv.AppendBool(text, value)
	case string:
		return strconv.AppendQuote(text, value)
	}
	return text
}

// family returns the index of the family of a resolved point.
func (b *builder) family(r *resolution) int {
	b.text = strconv.AppendQuote(strconv.AppendInt(b.text[:0], int64(r.group), 10), r.label.method)
	for _, key := range r.keys {
		if !slices.Contains(b.Plan.Axes, key) {
			b.text = appendChoice(b.text, key, r.choices[key])
		}
	}
	if index, known := b.families[string(b.text)]; known {
		return index
	}
	g, index, shared := b.groups[r.group], len(b.Plan.Families), maps.Clone(r.choices)
	for _, axis := range b.Plan.Axes {
		delete(shared, axis)
	}
	b.families[string(b.text)], g.families = index, append(g.families, index)
	b.Plan.Families = append(b.Plan.Families, store.Family{
		Problem: g.problem, Method: r.label.method, Choices: shared, Coding: g.view.Coding, Gradients: g.training.Gradients,
	})
	return index
}

// finish makes the checks that need every point, and then the slow ones.
func (b *builder) finish() error {
	if err := b.usage.Check(); err != nil {
		return err
	}
	for _, g := range b.groups {
		if err := b.trace(g.program); err != nil {
			return err
		}
		model := g.recipe.Model
		lossKeys := slices.DeleteFunc(slices.Clone(model.Settings), func(key string) bool { return !slices.Contains(g.names, key) })
		graphName, err := b.Plan.AddGraph(model)
		if err != nil {
			return err
		}
		for _, family := range g.families {
			b.Plan.Families[family].Graph = graphName
			b.Plan.Families[family].Weights, b.Plan.Families[family].LossKeys = model.Weights, lossKeys
		}
	}
	return nil
}
