package dataset

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// balanced is the one value of [Spec.ClassWeight].
const balanced = "balanced"

// Weighted reports whether rows have weights. The last column of every replicate's table then holds them.
func (p *Problem) Weighted() bool { return p.table != nil && p.table.Weighted }

// weightColumn is the column that the spec names as the rows' weights, or nil.
func (l *loader) weightColumn() *table.Column {
	if at := slices.IndexFunc(l.uses, func(u use) bool { return u.weighs }); at >= 0 {
		return l.frame.Columns[at]
	}
	return nil
}

// dropWeightless leaves out the rows of weight 0, so that they take no part in the split, the classes or the categories.
func (l *loader) dropWeightless() error {
	column := l.weightColumn()
	if column == nil {
		return nil
	}
	l.schema.WeightColumn = inputNameOf(column)
	dropped := l.frame.Keep(func(row int) bool { return column.At(row) != 0 })
	if len(l.frame.Lines) == 0 {
		return badinput.At(l.frame.Name, "every weight in %s is 0", columnName(column))
	}
	if dropped > 0 {
		l.note("left out %s of weight 0", table.Plural(dropped, "row"))
	}
	return nil
}

// checkWeight refuses what cannot be a row's weight. place and text describe its cell.
func checkWeight(weight float64, place, text func() string) error {
	switch {
	case isMissing(weight):
		return badinput.At(place(), "the weight is missing; write 0 to leave the row out")
	case !(weight >= 0 && weight <= MaxMagnitude):
		return badinput.At(place(), "%s is no weight: it must be a number from 0 to %g", table.Quote(text()), MaxMagnitude)
	}
	return nil
}

// readWeights gives each row's weight, or nil if the spec asks for none.
//
// Whole numbers count observations, and keep their sum. Other weights say only how much rows matter, and are scaled to a mean of 1.
func (l *loader) readWeights(p *Problem) ([]float64, error) {
	column := l.weightColumn()
	switch {
	case l.spec.ClassWeight != "" && p.classes == nil:
		return nil, badinput.At("data.class_weight", "it needs classes, but %s is a regression; use weight_column", p.Name)
	case l.spec.ClassWeight == "" && column == nil:
		return nil, nil
	}
	weights := slices.Repeat([]float64{1}, len(l.frame.Lines))
	if column != nil {
		for row, weight := range column.All() {
			place, text := func() string { return l.frame.At(row, column) }, func() string { return cellText(column, row) }
			if err := checkWeight(weight, place, text); err != nil {
				return nil, err
			}
			weights[row] = weight
		}
		l.note("weighted the rows by %s", columnName(column))
	}
	counts := !slices.ContainsFunc(weights, func(w float64) bool { return w != math.Trunc(w) || w >= 1<<53 })
	for _, rows := range p.separateRows() {
		if !counts {
			scaleToMeanOne(weights, rows)
		}
		if l.spec.ClassWeight == balanced {
			balance(weights, rows, p.classes, len(l.schema.Classes))
		}
	}
	if l.spec.ClassWeight == balanced {
		l.note("gave every class the same total weight")
	}
	return weights, nil
}

// separateRows lists the sets of rows that no replicate mixes. Each is weighted on its own, so test rows never affect training.
func (p *Problem) separateRows() [][]int32 {
	parts := p.split.rows(0)
	if _, fixed := p.split.(*fixedSplit); fixed {
		return parts[:]
	}
	return [][]int32{slices.Concat(parts[kernels.Train], parts[kernels.Validation]), parts[kernels.Test]}
}

func scaleToMeanOne(weights []float64, rows []int32) {
	total := 0.0
	for _, row := range rows {
		total += weights[row]
	}
	for _, row := range rows {
		weights[row] = weights[row] / total * float64(len(rows))
	}
}

// balance shares the total weight of some rows equally between the classes among them.
func balance(weights []float64, rows, classOf []int32, classes int) {
	totals, total, present := make([]float64, classes), 0.0, 0
	for _, row := range rows {
		present += count(totals[classOf[row]] == 0 && weights[row] > 0)
		totals[classOf[row]] += weights[row]
		total += weights[row]
	}
	for _, row := range rows {
		weights[row] = weights[row] / totals[classOf[row]] * total / float64(present)
	}
}

// accumulateWeighted is [accumulate] as if each row were repeated by its weight. It returns the total weight.
func accumulateWeighted(columns []moments, table *engine.Table, rows []int32) (total float64) {
	for _, row := range rows {
		weight := table.RowWeight(row)
		total += weight
		for c, value := range table.Row(row) {
			m := &columns[c]
			if d := value - m.about; d == d {
				m.sum += float64(weight * d)
				m.squares += float64(weight * float64(d*d))
			} else {
				m.missing += weight
			}
		}
	}
	return total
}
