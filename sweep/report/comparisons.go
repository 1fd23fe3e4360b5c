package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/myriad/myriad/sweep/rank"
)

// distributionChart draws cumulative distributions as staircases. Each goes on to the right edge, unless its last step is flat.
func distributionChart(ch *chart, names []string, distributions [][]rank.Step, xs []float64) *chart {
	ch.setScales(newScale(xs, left, right), linearScale([]float64{0, 1}, bottom, top), true)
	for i, steps := range slices.Backward(distributions) {
		corners := []point{{slices.Min(xs), 0}}
		for j, step := range steps {
			last := &corners[len(corners)-1]
			switch {
			case step.At > slices.Max(xs):
			case j > 0 && math.Round(ch.x.at(step.At)) == math.Round(ch.x.at(last.x)): // one corner for each pixel
				last.y = step.Share
			default:
				corners = append(corners, point{step.At, last.y}, point{step.At, step.Share})
			}
		}
		if n := len(corners); n == 1 || corners[n-1].y > corners[n-2].y {
			corners = append(corners, point{slices.Max(xs), corners[n-1].y})
		}
		ch.draw("line", i, names[i], corners...)
	}
	ch.setLegend(names)
	return ch
}

// profileChart is the performance profile of the first standings.
func profileChart(ranking *rank.Ranking) *chart {
	const greatestFactor = 1000 // beyond it, a few runs would squeeze the rest into a corner
	var names []string
	var profiles [][]rank.Step
	greatest := 1.01
	for _, s := range ranking.Overall[:min(len(ranking.Overall), len(palette))] {
		if s.Beats == nil {
			break
		}
		names, profiles = append(names, s.Name), append(profiles, s.Profile)
		if n := len(s.Profile); n > 0 {
			greatest = max(greatest, min(s.Profile[n-1].At, greatestFactor))
		}
	}
	if names == nil {
		return nil
	}
	return distributionChart(&chart{
		Title: "Performance profile", XLabel: "factor of the best", YLabel: "runs within that factor",
		Caption: "Each run is set against the best on its replicate, and problems weigh the same. Higher is better. A run that failed is within no factor.",
	}, names, profiles, []float64{1, greatest})
}

// solvedChart shows, in a ranking by cost, how the first entries' runs reach their target.
func (p *problem) solvedChart(entries []rank.Entry) *chart {
	if !p.Measure.Cost {
		return nil
	}
	var names []string
	var solved [][]rank.Step
	var xs []float64
	for i, e := range entries[:min(len(entries), len(palette))] {
		names, solved = append(names, e.Name), append(solved, p.Solved(i))
		for _, step := range solved[i] {
			xs = append(xs, step.At)
		}
	}
	low, high := extent(xs)
	return distributionChart(&chart{
		Title: "Runs solved", XLabel: "gradients", YLabel: "runs solved", Caption: "The share of runs that have reached the target. A line ends where its runs were cut off.",
	}, names, solved, []float64{low, high})
}

// tuningChart shows, in a ranking by method, what each gains from trying more settings.
func (p *problem) tuningChart(entries []rank.Entry) *chart {
	var names []string
	var lines [][]point
	most := 1
	for _, e := range entries[:min(len(entries), len(palette))] {
		if e.Tuning == nil || p.CommonSeeds > 0 {
			return nil
		}
		var line []point
		for _, best := range e.Tuning.BestOf {
			line = append(line, point{float64(best.Tried), float64(best.Measure)})
		}
		names, lines, most = append(names, e.Method), append(lines, line), max(most, e.Tuning.Tried)
	}
	if most == 1 {
		return nil
	}
	ch := &chart{
		Title: "Result against settings tried", XLabel: "settings tried", YLabel: p.Measure.String(),
		Caption: fmt.Sprintf("The median over all ways to draw that many of a method's settings and keep the best by %v.", p.ChosenBy),
	}
	_, ys := coordinates(slices.Concat(lines...))
	ch.setScales(between(1, float64(most), true, left, right).padded(), newScale(ys, bottom, top), p.Measure.IsShare())
	if most < 100 {
		ch.XTicks = nil
		for tried := 1; tried <= most; tried *= 2 {
			ch.XTicks = append(ch.XTicks, tick{ch.x.at(float64(tried)), fmt.Sprint(tried)})
		}
	}
	for i, line := range slices.Backward(lines) {
		ch.draw("line", i, names[i], line...)
		ch.draw("dot", i, names[i], line[len(line)-1])
	}
	ch.setLegend(names)
	return ch
}

// intervalChart has the bars of the ranking's table, as a chart of their own.
func (p *problem) intervalChart(entries []rank.Entry) *chart {
	var names []string
	var xs []float64
	for _, e := range entries {
		names, xs = append(names, e.Name), append(xs, ends(e.Measure)...)
	}
	ch := &chart{Title: "Ranking", XLabel: p.Measure.String(), Caption: fmt.Sprintf("Means with their intervals, in order of %v.", p.ChosenBy)}
	ch.setRows(names, linearScale(xs, left, right), p.Measure.IsShare())
	for i, e := range entries {
		x, y := ends(e.Measure), float64(i)
		ch.draw("span", 0, "", point{x[0], y}, point{x[2], y})
		ch.draw("mid", 0, "", point{x[1], y})
	}
	return ch
}
