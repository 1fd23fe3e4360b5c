package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/internal/scores"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
)

// A finalSection shows a folder's final model, ahead of the search that found it.
type finalSection struct {
	Scores, Parts, Importance *grid
	Charts                    []*chart
}

func newFinalSection(final *sweep.Final, classes []string) *finalSection {
	s := &finalSection{Parts: &grid{Title: "The final model", Corner: "configuration", Columns: []string{"networks", "share"}}}
	for _, part := range final.Parts {
		s.Parts.Rows = append(s.Parts.Rows, gridRow{Name: part.Label, Cells: []gridCell{{Text: fmt.Sprint(part.Networks)}, {Text: fmt.Sprintf("%.0f%%", 100*part.Share)}}})
	}
	if s.Parts.Caption = "This is what predict and export use."; final.Refitted {
		s.Parts.Caption += " It was trained again, with the test rows, after it had been scored."
	}
	if final.TestRows > 0 {
		s.Scores = &grid{
			Title: "Scores on test rows", Corner: "score", Columns: []string{"model", "constant"},
			Caption: fmt.Sprintf("These %s rows took no part in fitting or choosing. The constant predictor ignores the inputs.", humanize.Comma(int64(final.TestRows))),
		}
		for _, row := range scores.Table(final.Scores, final.Constant, classes) {
			s.Scores.Rows = append(s.Scores.Rows, gridRow{Name: row[0], Cells: []gridCell{{Text: row[1]}, {Text: row[2]}}})
		}
	}
	return s
}

// addTrial draws how the model that was scored does on a trial's rows.
func (s *finalSection) addTrial(ctx context.Context, t *trial, answers *model.Predictions) (err error) {
	if t.Schema.Task == dataset.Classification {
		s.Charts = []*chart{t.roc(answers.Probabilities), t.calibration(answers.Probabilities)}
	} else {
		s.Charts = t.againstActual(answers.Values)
	}
	s.Importance, err = t.importance(ctx)
	return err
}

// diagonal gives a chart equal scales from low to high, and the line y = x.
func (c *chart) diagonal(low, high float64) {
	c.setScales(linearScale([]float64{low, high}, left, right), linearScale([]float64{low, high}, bottom, top), false)
	c.draw("guide", len(palette), "", point{low, low}, point{high, high})
}

func (t *trial) againstActual(predicted [][]float64) (charts []*chart) {
	for j, target := range t.Schema.Targets[:min(len(t.Schema.Targets), mostTargets)] {
		points := make([]point, len(predicted))
		for row, values := range predicted {
			points[row] = point{t.targets[row][j], values[j]}
		}
		points = thin(points, t.dots)
		ch := &chart{
			Title: fmt.Sprintf("Predicted against actual %s on %v rows", target, t.part), XLabel: "actual", YLabel: "predicted",
			Caption: fmt.Sprintf("%d of %d rows. A perfect model is on the line.", len(points), len(predicted)),
		}
		xs, ys := coordinates(points)
		ch.diagonal(extent(append(xs, ys...)))
		ch.draw("row", 0, "", points...)
		charts = append(charts, ch)
	}
	return charts
}

// outcomes pairs each row's probability of a class with 1 if the row has it, and else 0. The least probable come first.
func (t *trial) outcomes(probabilities [][]float64, class int) []point {
	points := make([]point, len(probabilities))
	for row := range points {
		if points[row].x = probabilities[row][class]; t.class(row) == class {
			points[row].y = 1
		}
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return points
}

// byClass draws a line for the second of two classes, or for each of the first few of more.
func (t *trial) byClass(ch *chart, probabilities [][]float64, line func(outcomes []point) []point, kinds ...string) *chart {
	first, names := 0, t.Schema.Classes[:min(len(t.Schema.Classes), len(palette)-1)]
	if len(names) == 2 {
		first, names = 1, names[1:]
	} else if len(names) < len(t.Schema.Classes) {
		ch.Caption += fmt.Sprintf(" Only the first %d classes are shown.", len(names))
	}
	ch.diagonal(0, 1)
	for i, name := range names {
		points := line(t.outcomes(probabilities, first+i))
		for _, kind := range kinds {
			ch.draw(kind, i, name, points...)
		}
	}
	ch.setLegend(names)
	return ch
}

func (t *trial) roc(probabilities [][]float64) *chart {
	return t.byClass(&chart{
		Title: fmt.Sprintf("ROC curve on %v rows", t.part), XLabel: "false positive rate", YLabel: "true positive rate",
		Caption: "A class against the rest, at every threshold. Guessing is on the diagonal.",
	}, probabilities, rocCurve, "line")
}

func rocCurve(outcomes []point) []point {
	curve, sum := []point{{}}, point{}
	for i, outcome := range slices.Backward(outcomes) {
		if sum.x, sum.y = sum.x+1-outcome.y, sum.y+outcome.y; i == 0 || outcomes[i-1].x != outcome.x {
			curve = append(curve, sum)
		}
	}
	// Only a move of a pixel or so is drawn.
	var drawn []point
	for i, p := range curve {
		if p = (point{p.x / sum.x, p.y / sum.y}); i == 0 || i == len(curve)-1 || p.x+p.y-drawn[len(drawn)-1].x-drawn[len(drawn)-1].y > 1.0/250 {
			drawn = append(drawn, p)
		}
	}
	return drawn
}

func (t *trial) calibration(probabilities [][]float64) *chart {
	return t.byClass(&chart{
		Title: fmt.Sprintf("Calibration on %v rows", t.part), XLabel: "predicted probability", YLabel: "share that has the class",
		Caption: fmt.Sprintf("Rows of like probability, at least %d together. Probabilities that can be trusted are near the diagonal.", fewestInBin),
	}, probabilities, calibrationCurve, "line", "mid")
}

const fewestInBin = 20

// calibrationCurve has the means of bins. One ends where the next tenth of probability begins, if it and the rest have enough rows.
func calibrationCurve(outcomes []point) (curve []point) {
	var sum point
	rows := 0.0
	for i, outcome := range outcomes {
		sum.x, sum.y, rows = sum.x+outcome.x, sum.y+outcome.y, rows+1
		if rest := len(outcomes) - i - 1; rest == 0 || rows >= fewestInBin && rest >= fewestInBin && math.Floor(10*outcomes[i+1].x) > math.Floor(10*outcome.x) {
			curve, sum, rows = append(curve, point{sum.x / rows, sum.y / rows}), point{}, 0
		}
	}
	return curve
}

// importance lists the columns that matter most. It is nil for a table so wide that shuffling each column would take long.
func (t *trial) importance(ctx context.Context) (*grid, error) {
	const mostRows, mostColumns, listed = 2000, 200, 12
	if len(t.Schema.Inputs) > mostColumns {
		return nil, nil
	}
	all := make([]int, len(t.inputs))
	for i := range all {
		all[i] = i
	}
	rows, loss := &dataset.Labelled{}, "mean squared error"
	for _, row := range thin(all, mostRows) {
		if rows.Rows, rows.Values = rows.Rows+1, append(rows.Values, t.inputs[row]...); t.Schema.Task == dataset.Classification {
			rows.Classes, loss = append(rows.Classes, t.class(row)), "log loss"
		} else {
			rows.Targets = append(rows.Targets, t.targets[row]...)
		}
	}
	evaluation, err := t.EvaluateRows(ctx, rows, model.EvaluateOptions{Importance: true})
	if err != nil {
		return nil, err
	}
	rises := evaluation.Importance
	order := make([]int, len(rises))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rises[b], rises[a]) })
	g := &grid{
		Title: fmt.Sprintf("Importance on %v rows", t.part), Corner: "column", Columns: []string{"rise in " + loss},
		Caption: "When the column is shuffled. Columns that say the same can hide one another.",
	}
	for _, i := range order[:min(len(order), listed)] {
		cell := gridCell{Text: document.Number(rises[i])}
		if rises[i] > 0 {
			cell.Shade = int(100 * rises[i] / rises[order[0]])
		}
		g.Rows = append(g.Rows, gridRow{Name: t.Schema.Inputs[i].Name, Cells: []gridCell{cell}})
	}
	return g, nil
}
