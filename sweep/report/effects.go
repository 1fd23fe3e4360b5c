package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/myriad/myriad/sweep/rank"
)

// An effect shows, for each value of an axis, how the configurations with that value did.
type effect struct {
	Axis, Score string
	Levels      []level
	Ticks       []tick
	// Omitted counts the values that have no level.
	Omitted int
}

// A level is a box plot of mean scores. Box has the places of the least, the quartiles and the greatest, or is nil
// if every run diverged.
type level struct {
	Name, Median             string
	Configurations, Diverged int
	Box                      []float64
}

const (
	effectWidth = 260
	// An axis with more numbers than mostLevels is cut into ranges that hold equally many configurations.
	mostLevels, ranges = 16, 8
)

// An observation is a configuration's value on an axis, with its score. The score is NaN if every run diverged.
type observation struct {
	value any
	score float64
}

// effects goes by the figure that chose the order, since settings must not be picked by test rows.
func (p *problem) effects() (effects []effect) {
	scores := make([]float64, len(p.all))
	for i, s := range p.all {
		if scores[i] = p.ChosenBy.Score(s.Loss, s.Error, s.ScaledLoss); s.Diverged == s.Runs {
			scores[i] = math.NaN()
		}
	}
	along := newScale(scores, 12, effectWidth-12)
	add := func(axis string, valueOf func(c int) any) {
		var seen []observation
		namesMethods := axis != "method"
		for i, s := range p.all {
			if value := valueOf(s.Configuration); value != nil {
				seen = append(seen, observation{value, scores[i]})
				namesMethods = namesMethods && value == p.folder.Method(s.Configuration)
			}
		}
		// Methods of one configuration each would only repeat the ranking.
		if groups := groupByValue(seen); len(groups) > 1 && !namesMethods && (axis != "method" || len(groups) < len(seen)) {
			e := effect{Axis: axis, Score: p.ChosenBy.String(), Ticks: along.ticks(p.ChosenBy.IsShare()), Omitted: max(0, len(groups)-mostLevels)}
			for _, group := range groups[:len(groups)-e.Omitted] {
				e.Levels = append(e.Levels, p.level(group, along))
			}
			effects = append(effects, e)
		}
	}
	add("method", func(c int) any { return p.folder.Method(c) })
	for i, axis := range p.stored.Axes {
		add(axis, func(c int) any { return p.stored.Configurations[c].Values[i] })
	}
	return effects
}

// groupByValue puts numbers in ascending order, and other values in the order in which they first come.
func groupByValue(seen []observation) (groups [][]observation) {
	number := func(o observation) float64 { x, _ := o.value.(float64); return x }
	slices.SortStableFunc(seen, func(a, b observation) int { return cmp.Compare(number(a), number(b)) })
	groupOf, numbers := map[any]int{}, true
	for _, o := range seen {
		if _, known := groupOf[o.value]; !known {
			groupOf[o.value], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[o.value]] = append(groups[groupOf[o.value]], o)
		_, isNumber := o.value.(float64)
		numbers = numbers && isNumber
	}
	if len(groups) <= mostLevels || !numbers {
		return groups
	}
	merged := make([][]observation, ranges)
	for i := range merged {
		merged[i] = slices.Concat(groups[i*len(groups)/ranges : (i+1)*len(groups)/ranges]...)
	}
	return merged
}

func (p *problem) level(group []observation, along scale) level {
	first, last := group[0].value, group[len(group)-1].value
	l := level{Name: fmt.Sprint(first), Median: "-", Configurations: len(group)}
	switch _, isNumber := first.(float64); {
	case first != last:
		l.Name = fmt.Sprintf("%.3g to %.3g", first, last)
	case isNumber:
		l.Name = fmt.Sprintf("%.6g", first)
	case first == "":
		l.Name = `""`
	}
	var scores []float64
	for _, o := range group {
		scores = append(scores, o.score)
	}
	scores = sorted(scores)
	if l.Diverged = len(group) - len(scores); len(scores) > 0 {
		l.Median = p.ChosenBy.Format(rank.Number(quantile(scores, 0.5)))
		for _, share := range []float64{0, 0.25, 0.5, 0.75, 1} {
			l.Box = append(l.Box, along.at(quantile(scores, share)))
		}
	}
	return l
}
