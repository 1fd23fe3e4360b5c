package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
)

// A trial is the model that predict would use, with some rows of its own replicate.
type trial struct {
	*model.Model
	part            kernels.Part
	inputs, targets [][]float64
	dots            int
}

// addModel draws how the chosen model does on the rows that the ranking reports.
func (p *problem) addModel(ctx context.Context, options Options) error {
	final, err := p.folder.Final()
	if err != nil {
		return err
	} else if final != nil {
		p.Final = newFinalSection(final, p.stored.Problems[p.index].Classes)
	}
	t, err := p.newTrial(ctx, options)
	if err != nil {
		p.Gaps = append(p.Gaps, fmt.Sprintf("The best model's predictions are not shown: %v.", err))
		return ctx.Err()
	}
	answers, err := t.Predict(ctx, t.inputs)
	if err != nil {
		return err
	}
	if p.Final == nil {
		p.Run = t.Members[0].Run
	} else if t.part == kernels.Test {
		if err := p.Final.addTrial(ctx, t, answers); err != nil {
			return err
		}
	} else {
		p.Gaps = append(p.Gaps, "The final model's predictions are not shown: its networks have trained on these rows.")
		return nil
	}
	if t.Schema.Task == dataset.Classification {
		p.Confusion = t.confusion(answers.Labels)
	} else {
		p.Charts = append(p.Charts, t.residuals(answers.Values)...)
	}
	surface, err := t.surface(ctx)
	if surface != nil {
		p.Charts = append(p.Charts, surface)
	}
	return err
}

func (p *problem) newTrial(ctx context.Context, options Options) (*trial, error) {
	m, err := p.folder.Model(sweep.ModelChoice{Problem: p.Name, BeforeRefit: true, Graphs: options.Graphs})
	if err != nil {
		return nil, err
	}
	data, err := p.folder.Data(ctx, p.index)
	if err != nil {
		return nil, err
	}
	view, err := data.View(m.Output)
	if err != nil {
		return nil, err
	}
	id, _ := store.ParseID(m.Members[0].Run)
	run, _ := p.stored.Find(id)
	replicate, t := view.Replicate(run.Seed), &trial{Model: m, part: p.Measure.Part, dots: p.dots}
	table := replicate.Table
	for _, row := range replicate.Rows[t.part] {
		values := table.Values[int(row)*table.Columns():][:table.Columns()]
		t.inputs, t.targets = append(t.inputs, values[:table.Inputs]), append(t.targets, values[table.Inputs:][:table.Outputs()])
	}
	return t, nil
}

// class is the one that a row's targets code.
func (t *trial) class(row int) int {
	if targets := t.targets[row]; len(targets) == 1 && targets[0] == t.Coding.High {
		return 1
	}
	return floats.MaxIdx(t.targets[row])
}

// confusion gives the rarest classes one row and column between them, if there are many.
func (t *trial) confusion(labels []string) *grid {
	const mostClasses = 15
	sizes, names := map[string]int{}, slices.Clone(t.Schema.Classes)
	for row := range labels {
		sizes[names[t.class(row)]]++
	}
	g := &grid{
		Title: fmt.Sprintf("Confusion matrix on %v rows", t.part), Corner: "true ╲ predicted",
		Caption: "Each row is shaded by the share of its class.",
	}
	if len(names) > mostClasses {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
		g.Caption += " The rarest classes are counted together, right or wrong."
	}
	place := map[string]int{}
	for i, name := range names {
		place[name] = min(i, mostClasses-1)
	}
	if g.Columns = names; len(names) > mostClasses {
		g.Columns = append(names[:mostClasses-1], "the rest")
	}
	counts := make([]float64, len(g.Columns)*len(g.Columns))
	for row, label := range labels {
		counts[place[t.Schema.Classes[t.class(row)]]*len(g.Columns)+place[label]]++
	}
	for row := range slices.Chunk(counts, len(g.Columns)) {
		line := gridRow{Name: g.Columns[len(g.Rows)]}
		for j, count := range row {
			shade := math.Sqrt(count / max(floats.Sum(row), 1)) // the root lets a few errors show
			line.Cells = append(line.Cells, gridCell{fmt.Sprintf("%.0f", count), int(100 * shade), j != len(g.Rows)})
		}
		g.Rows = append(g.Rows, line)
	}
	return g
}

// mostTargets is how many targets get charts.
const mostTargets = 4

func (t *trial) residuals(predicted [][]float64) (charts []*chart) {
	for j, target := range t.Schema.Targets[:min(len(t.Schema.Targets), mostTargets)] {
		points := make([]point, len(predicted))
		for row, values := range predicted {
			points[row] = point{values[j], t.targets[row][j] - values[j]}
		}
		points = thin(points, t.dots)
		ch := &chart{
			Title: fmt.Sprintf("Residuals of %s on %v rows", target, t.part), XLabel: "predicted", YLabel: "true − predicted",
			Caption: fmt.Sprintf("%d of %d rows. A good fit leaves no pattern about the line.", len(points), len(predicted)),
		}
		xs, ys := coordinates(points)
		ch.setScales(linearScale(xs, left, right), linearScale(append(ys, 0), bottom, top), false)
		ch.draw("guide", len(palette), "", point{ch.x.low, 0}, point{ch.x.high, 0})
		ch.draw("row", 0, "", points...)
		charts = append(charts, ch)
	}
	return charts
}
