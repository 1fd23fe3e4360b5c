package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/rank"
)

// An effect shows, for each value of an axis, how the configurations with that value did.
type effect struct {
	// chart draws the same for a file.
	*chart
	Axis   string
	Levels []level
	Ticks  []tick
	// Omitted counts the values that have no level.
	Omitted int
}

// A level is a box plot of mean scores. Box has the places of the least, the quartiles and the greatest, or is nil
// if every run diverged.
type level struct {
	Name, Median             string
	Configurations, Diverged int
	Box                      []float64
	quartiles                []float64 // the values at those places
}

const (
	effectWidth = 260
	// An axis with more numbers than mostLevels is cut into ranges that hold equally many configurations.
	mostLevels, ranges = 16, 8
	// mostMethods is how many of the best have the effects of their axes shown.
	mostMethods = 8
)

// An observation is a configuration's value on an axis, with its score. The score is NaN if every run diverged.
type observation struct {
	value any
	score float64
}

// effects goes by the figure that chose the order, since settings must not be picked by test rows. It shows an axis within
// each method: a rate means something else to each, and one that tried only small rates would lend them its own merit.
func (p *problem) effects() (effects []effect) {
	all := p.CommonSummaries()
	scores, ofMethod := make([]float64, len(all)), map[string][]int{}
	var methods []string
	var byMethod []observation
	for i := range all {
		method := p.folder.Method(all[i].Configuration)
		if ofMethod[method] == nil {
			methods = append(methods, method)
		}
		scores[i], ofMethod[method] = float64(p.Score(&all[i])), append(ofMethod[method], i)
		byMethod = append(byMethod, observation{method, scores[i]})
	}
	along := newScale(scores, 12, effectWidth-12)
	// Methods of one configuration each would only repeat the ranking.
	if len(methods) > 1 && len(methods) < len(all) {
		effects = append(effects, p.effect("Effect of method", "method", groupByValue(byMethod), along))
	}
	for _, method := range methods[:min(len(methods), mostMethods)] {
		for a, axis := range p.stored.Axes {
			var seen []observation
			for _, i := range ofMethod[method] {
				if value := p.stored.Configurations[all[i].Configuration].Values[a]; value != nil {
					seen = append(seen, observation{value, scores[i]})
				}
			}
			if groups := groupByValue(seen); len(groups) > 1 {
				effects = append(effects, p.effect(fmt.Sprintf("Effect of %s in %s", axis, method), axis, groups, along))
			}
		}
	}
	return effects
}

// raceCaption ends the caption of a chart of [rank.Problem.CommonSummaries].
func (p *problem) raceCaption() string {
	switch p.CommonSeeds {
	case 0:
		return ""
	case 1:
		return " The means are of the first replicate alone, since the race gave some no other."
	}
	return fmt.Sprintf(" The means are of the first %d replicates, since the race gave some no others.", p.CommonSeeds)
}

func (p *problem) effect(title, axis string, groups [][]observation, along scale) effect {
	e := effect{Axis: axis, Ticks: along.ticks(p.ChosenBy.IsShare()), Omitted: max(0, len(groups)-mostLevels), chart: &chart{
		Title: title, XLabel: p.ChosenBy.String(),
		Caption: fmt.Sprintf("The range, middle half and median of the mean %v of the configurations with each value.", p.ChosenBy) + p.raceCaption(),
	}}
	var names []string
	for _, group := range groups[:len(groups)-e.Omitted] {
		e.Levels = append(e.Levels, p.level(axis, group, along))
		names = append(names, strings.TrimPrefix(axis+"="+e.Levels[len(names)].Name, "method="))
	}
	along.from, along.to = left, right
	e.setRows(names, along, p.ChosenBy.IsShare())
	for i, l := range e.Levels {
		if x, y := l.quartiles, float64(i); x != nil {
			e.draw("whisker", 0, "", point{x[0], y}, point{x[4], y})
			e.draw("box", 0, "", point{x[1], y}, point{x[3], y})
			e.draw("mid", 0, "", point{x[2], y})
		}
	}
	return e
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

func (p *problem) level(axis string, group []observation, along scale) level {
	first, last := group[0].value, group[len(group)-1].value
	l := level{Name: fmt.Sprint(first), Median: "-", Configurations: len(group)}
	switch _, isNumber := first.(float64); {
	case first != last:
		l.Name = fmt.Sprintf("%.3g to %.3g", first, last)
	case isNumber:
		l.Name = fmt.Sprintf("%.6g", first)
	case first == "":
		l.Name = store.ValueName(axis, "")
	}
	var scores []float64
	for _, o := range group {
		scores = append(scores, o.score)
	}
	scores = sorted(scores)
	if l.Diverged = len(group) - len(scores); len(scores) > 0 {
		l.Median = p.ChosenBy.Format(rank.Number(quantile(scores, 0.5)))
		for _, share := range []float64{0, 0.25, 0.5, 0.75, 1} {
			value := quantile(scores, share)
			l.quartiles, l.Box = append(l.quartiles, value), append(l.Box, along.at(value))
		}
	}
	return l
}
