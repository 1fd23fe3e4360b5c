package dataset

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// A column's span is its greatest number less its least. Below these, the squares that scaling takes of an input,
// and that a ranking takes of a target's losses, would leave the range of float64.
const leastInputSpan, leastTargetSpan = 1e-140, 1e-60

// units gives the [engine.Table.Units], or nil where float32 can hold each input, and each target's square, as it is.
func (l *loader) units(inputs []inputColumn, targets []*table.Column) (units []float64, err error) {
	if l.spec.Scale == "none" {
		return nil, nil
	}
	add := func(column *table.Column, c census, leastSpan float64, exponents int) {
		span, unit := c.most-c.least, 1.0
		if span > 0 && span < leastSpan {
			err = badinput.At(l.frame.Name, "the numbers of %s all lie within %g of one another, which is too little to compute with; give them in a smaller unit, or list the column under ignore",
				columnName(column), leastSpan)
		}
		if _, exponent := math.Frexp(span); exponent < -exponents || exponent > exponents && l.uses[column.Index].target {
			unit = math.Ldexp(1, exponent)
		}
		units = append(units, unit)
	}
	for _, input := range inputs {
		if input.levels == nil {
			add(input.Column, input.census, leastInputSpan, 90)
		} else {
			units = append(units, slices.Repeat([]float64{1}, len(input.labels))...)
		}
	}
	units = append(units, slices.Repeat([]float64{1}, len(l.schema.Classes))...)
	if l.schema.Task == Regression {
		for _, target := range targets {
			add(target, l.takeCensus(target), leastTargetSpan, 44)
		}
	}
	if slices.Min(units) == 1 && slices.Max(units) == 1 {
		return nil, err
	}
	return units, err
}

// dropRoundingErrors finds a column in which nearly all of some rows (nil is all rows) hold one number, apart from rounding
// errors that scaling would blow up into a signal. It makes those numbers equal, and reports whether any changed.
func (l *loader) dropRoundingErrors(column *table.Column, c census, rows []int32) (changed bool) {
	if !c.fractions && max(-c.least, c.most) < 1<<53 || l.spec.Scale == "none" {
		return false
	}
	const samples = 64
	size := len(rows)
	if rows == nil {
		size = len(l.frame.Lines)
	}
	var sample []float64
	for i := 0; i < size; i += 1 + size/samples {
		row := i
		if rows != nil {
			row = int(rows[i])
		}
		if value := column.At(row); !math.IsNaN(value) {
			sample = append(sample, value)
		}
	}
	if len(sample) == 0 {
		return false
	}
	slices.Sort(sample)
	centre := sample[len(sample)/2]
	if isResidue(centre) {
		centre = 0
	}
	near := slices.DeleteFunc(slices.Clone(sample), func(value float64) bool { return !equalButForRounding(value, centre) })
	if 10*len(near) < 8*len(sample) {
		return false
	}
	for _, value := range near { // the shortest is the one that was meant
		if len(table.FormatNumber(value)) < len(table.FormatNumber(centre)) {
			centre = value
		}
	}
	for row, value := range column.All() {
		if value != centre && equalButForRounding(value, centre) {
			column.Set(row, centre)
			changed = true
		}
	}
	if changed {
		l.note("took as %v the numbers of %s that differ from it only by rounding errors", centre, columnName(column))
	}
	return changed
}

// equalButForRounding is true of numbers that agree to 13 digits, or of which one is the other in float32.
// Whole numbers are exact, however large.
func equalButForRounding(value, centre float64) bool {
	isWhole := func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<53 }
	isSingleOf := func(single, x float64) bool {
		return single == float64(float32(x)) && !isWhole(single) && single != x && math.Abs(x) < 1e4
	}
	switch {
	case centre == 0:
		return value == 0 || isResidue(value)
	case isWhole(value) && isWhole(centre):
		return value == centre
	}
	return math.Abs(value-centre) <= 1e-13*math.Abs(centre) || isSingleOf(value, centre) || isSingleOf(centre, value)
}

// isResidue is true of what a subtraction leaves in place of 0, such as 5.551115123125783e-17: a few times a small power of two.
// A measurement in a small unit has decimal digits instead.
func isResidue(value float64) bool {
	fraction, exponent := math.Frexp(value)
	return exponent > -62 && exponent < -36 && math.Abs(64*fraction-math.Round(64*fraction)) < 1e-12
}
