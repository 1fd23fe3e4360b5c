package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

const (
	mostCurves = 6
	// curveRuns is the most replicates in a band.
	curveRuns = 32
)

// curveCharts draws the best configuration of each method, then the next best. Those with different loss functions
// never share a chart.
func (p *problem) curveCharts() (charts []*chart, err error) {
	for chosen := p.chooseCurves(); len(chosen) > 0; {
		first, runs, names := chosen[0], [][][]store.Point{}, []string{}
		var together []int
		for _, c := range chosen {
			if !p.stored.SameLoss(first, c) {
				continue
			}
			curves, err := p.curvesOf(c)
			if err != nil {
				return nil, err
			}
			if len(curves) > 0 {
				together, runs, names = append(together, c), append(runs, curves), append(names, p.folder.Label(c))
			}
		}
		chosen = slices.DeleteFunc(chosen, func(c int) bool { return p.stored.SameLoss(first, c) })
		for _, part := range []kernels.Part{kernels.Train, kernels.Validation} {
			if len(together) > 0 && p.Rows[part] > 0 {
				ch := p.curveChart(together, runs, part)
				ch.setLegend(names)
				charts = append(charts, ch)
			}
		}
	}
	if charts == nil {
		p.Gaps = append(p.Gaps, "There are no learning curves: keep.curves is none, or the runs ended before their first point.")
	}
	return charts, nil
}

func (p *problem) chooseCurves() (chosen []int) {
	methods := map[string]bool{}
	for _, eachMethodOnce := range []bool{true, false} {
		for _, s := range p.Summaries() {
			c := s.Configuration
			if len(chosen) < mostCurves && s.Diverged < s.Runs && !slices.Contains(chosen, c) && (!eachMethodOnce || !methods[p.folder.Method(c)]) {
				chosen, methods[p.folder.Method(c)] = append(chosen, c), true
			}
		}
	}
	return chosen
}

func (p *problem) curvesOf(c int) (curves [][]store.Point, err error) {
	for record := range p.stored.Replicates(c) {
		if len(curves) == curveRuns || !record.Kept.Has(store.KeptCurve) || record.Status == kernels.Diverged {
			continue
		}
		details, err := p.folder.Details(record)
		if err != nil {
			return nil, err
		}
		if len(details.Curve) > 1 && details.Curve[0].Epoch == 0 { // the start has no place on a logarithmic axis
			details.Curve = details.Curve[1:]
		}
		if len(details.Curve) > 0 {
			curves = append(curves, details.Curve)
		}
	}
	return curves, nil
}

func (p *problem) curveChart(configurations []int, runs [][][]store.Point, part kernels.Part) *chart {
	ch := &chart{
		Title: fmt.Sprintf("Loss on %v rows", part), XLabel: "gradients",
		YLabel:  fmt.Sprintf("%v loss (%v)", part, p.stored.Choice(configurations[0], "loss")),
		Caption: "Median, and the middle 80% of replicates. A line ends when half its runs have.",
	}
	var all []point
	medians, outlines := make([][]point, len(runs)), make([][]point, len(runs))
	for i := range runs {
		medians[i], outlines[i] = band(runs[i], part)
		all = append(all, outlines[i]...)
	}
	ch.fit(all, false)
	for i := range runs {
		ch.draw("band", i, "", outlines[i]...)
	}
	for i, c := range slices.Backward(configurations) {
		ch.draw("line", i, p.folder.Label(c), medians[i]...)
	}
	return ch
}

// band gives the median of some curves against gradients, and the outline of their middle 80%.
// A run that has ended keeps its last value: leaving it out would bend the band toward the runs that go on.
func band(curves [][]store.Point, part kernels.Part) (median, outline []point) {
	var upper []point
	for _, x := range corners(curves) {
		var losses []float64
		going := 0
		for _, curve := range curves {
			i, found := slices.BinarySearchFunc(curve, x, func(at store.Point, x float64) int { return cmp.Compare(at.Gradients, x) })
			if i < len(curve) {
				going++
			}
			loss := func(i int) float64 {
				return [...]float64{kernels.Train: curve[i].Train, kernels.Validation: curve[i].Validation}[part]
			}
			switch {
			case i == len(curve):
				losses = append(losses, loss(i-1))
			case found || i == 0:
				losses = append(losses, loss(i))
			default:
				share := (x - curve[i-1].Gradients) / (curve[i].Gradients - curve[i-1].Gradients)
				losses = append(losses, loss(i-1)+share*(loss(i)-loss(i-1)))
			}
		}
		if losses = sorted(losses); 2*going < len(curves) || len(losses) == 0 {
			break
		}
		median = append(median, point{x, quantile(losses, 0.5)})
		outline, upper = append(outline, point{x, quantile(losses, 0.1)}), append(upper, point{x, quantile(losses, 0.9)})
	}
	slices.Reverse(upper)
	return median, append(outline, upper...)
}

// corners lists the gradients at which a band is drawn: the points of the longest curve, and the ends of the others.
func corners(curves [][]store.Point) (gradients []float64) {
	for _, at := range slices.MaxFunc(curves, func(a, b []store.Point) int { return len(a) - len(b) }) {
		gradients = append(gradients, at.Gradients)
	}
	for _, curve := range curves {
		gradients = append(gradients, curve[len(curve)-1].Gradients)
	}
	return slices.Compact(sorted(gradients))
}
