package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/rank"
)

// sizeChart sets error against the weights left: a dot for each of the best configurations, a speck for some of
// the runs, and a line through the configurations that no smaller one beats. That line is a choice, so it takes no test rows.
func (p *problem) sizeChart() *chart {
	measure := p.ChosenBy.AsError()
	var means []point
	var sound []int
	var methods []string
	shades := map[string]int{}
	for _, s := range p.CommonSummaries() {
		if 2*s.Diverged > s.Runs {
			continue
		}
		weights := 0.0
		for record := range p.stored.Replicates(s.Configuration) {
			if s.Counts(&record) && (p.CommonSeeds == 0 || record.Seed < p.CommonSeeds) {
				weights += float64(record.Weights)
			}
		}
		means, sound = append(means, point{weights / float64(s.Runs-s.Diverged), s.Error[measure.Part]}), append(sound, s.Configuration)
		if method := p.folder.Method(s.Configuration); shades[method] == 0 {
			methods = append(methods, method)
			shades[method] = len(methods)
		}
	}
	if len(means) == 0 {
		return nil
	}
	specks := make([][]point, len(palette))
	shade := func(c int) int { return min(shades[p.folder.Method(c)], len(palette)) - 1 }
	sampled := thin(sound, p.dots)
	for _, c := range sampled {
		for seed := range p.dots / len(sampled) {
			if record, finished := p.stored.Record(c, seed); finished && record.Status != kernels.Diverged {
				specks[shade(c)] = append(specks[shade(c)], point{float64(record.Weights), record.Error[measure.Part]})
			}
		}
	}
	best, edge := means[:min(len(means), 2*mostEntries)], thin(frontier(means), p.dots)
	ch := &chart{
		Title: "Error against weights left", XLabel: "weights and biases left", YLabel: measure.String(),
		Caption: "Dots are the best configurations' means, and specks a sample of single runs. No smaller configuration beats those on the line." + p.raceCaption(),
	}
	ch.fit(slices.Concat(best, edge, slices.Concat(specks...)), measure.IsShare())
	for i, points := range specks {
		ch.draw("speck", i, "", points...)
	}
	ch.draw("guide", len(palette), "", edge...)
	for i, mean := range slices.Backward(best) {
		ch.draw("dot", shade(sound[i]), fmt.Sprintf("%s: %s", p.folder.Label(sound[i]), measure.Format(rank.Number(mean.y))), mean)
	}
	ch.setLegend(methods)
	return ch
}

// frontier is the points that have none below them to their left.
func frontier(points []point) (edge []point) {
	byX := func(a, b point) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.y, b.y)) }
	for _, p := range slices.SortedFunc(slices.Values(points), byX) {
		if finite(p.y) && (edge == nil || p.y < edge[len(edge)-1].y) {
			edge = append(edge, p)
		}
	}
	return edge
}
