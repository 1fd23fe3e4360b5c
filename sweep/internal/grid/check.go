package grid

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/key"
)

// maxPoints is the most combinations of data set, method, axis values and sample that a spec may have.
const maxPoints = 1_000_000

// Check finds the faults in the keys and their values. The other methods, apart from CheckComponents and Unknown, need a grid that has passed it.
func (g *Grid) Check() error {
	if err := g.checkOwnKeys(); err != nil {
		return err
	}
	if err := g.CheckComponents(); err != nil { // first, since a missing component's keys would be taken for slips
		return err
	}
	if err := g.checkTable("network", g.Network); err != nil {
		return err
	}
	if err := g.checkTable("train", g.Train); err != nil {
		return err
	}
	return g.checkMethods()
}

// checkTable checks the keys and values of [network], [train] or a [[method]], which may hold the keys of both.
func (g *Grid) checkTable(path string, table Table) error {
	isMethod := strings.HasPrefix(path, "method")
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if isMethod && slices.Contains(methodKeys, name) {
			continue
		}
		declared := g.find(name)
		if declared == nil || !isMethod && declared.table != path {
			var candidates []string
			for _, d := range g.keys() {
				if isMethod || d.table == path {
					candidates = append(candidates, d.name)
				}
			}
			if isMethod {
				candidates = append(candidates, methodKeys...)
			}
			return g.Unknown(path, name, candidates)
		}
		if err := g.checkValue(declared, table[name]); err != nil {
			return g.Errorf(Join(path, name), "%w", err)
		}
	}
	return nil
}

func (g *Grid) checkValue(declared *declarations, value any) error {
	items, listed := Elements(value)
	if distribution, sampled := value.(Table); sampled {
		sampler, err := newSampler(distribution)
		if err != nil {
			return err
		}
		if g.Samples < 1 {
			return errors.New("say how many values to draw, with samples = N at the top of the spec")
		}
		items = append(sampler.values, sampler.draw(g.SampleSeed, declared.name, 0))
	} else if !listed {
		items = []any{value}
	}
	if len(items) == 0 {
		return errors.New("an axis needs at least one value")
	}
	for _, item := range items {
		normal := declared.normal(item)
		if normal == nil {
			return fmt.Errorf("%s must be a finite number, text in quotes, true or false", key.Show(item))
		}
		if err := declared.check(normal); err != nil {
			return err
		}
	}
	return nil
}

// Count is the number of points on all data sets. It refuses too many, and a number of samples that nothing uses.
func (g *Grid) Count() (int, error) {
	points, sampled := 0.0, false
	for method, table := range g.methods() {
		values, problems := g.valuesOf(method), cmp.Or(len(problemsOf(table)), g.DataSets)
		points, sampled = points+float64(problems)*values.count(g.Samples), sampled || len(values.sampled) > 0
		if points > maxPoints {
			return 0, g.Errorf("", "its axes make %.4g combinations or more, and the limit is %d", points, maxPoints)
		}
	}
	if g.Samples != 0 && !sampled {
		return 0, g.Errorf("samples", "no key is sampled; write one like rate = {log_uniform = [1e-4, 0.1]}")
	}
	return int(points), nil
}
