package dataset

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
)

// An Encoding is how numbers enter a network, in three steps:
//
//  1. a number is repeated into [Encoding.Width] columns;
//  2. each column gets an [engine.Affine], fitted on a replicate's training rows;
//  3. [Encoding.Clip] is applied to every column, as the first operation of the network.
//
// So all replicates share one table, and a backend needs to know nothing of encodings. The empty one is [Standard].
type Encoding string

// The encodings.
const (
	// Standard is the problem's own scaling, with no clip.
	Standard Encoding = "standard"
	// Robust is z = (x − median)/IQR, clipped smoothly to ±3 as z/√(1 + z²/9).
	Robust Encoding = "robust"
	// Piecewise has a column for each bin between quantiles, which rises from −1 to 1 across its bin and is flat outside.
	Piecewise Encoding = "piecewise"
)

// Encodings lists the encodings.
var Encodings = []Encoding{Standard, Robust, Piecewise}

// mostBins is the number of bins of a column with enough different numbers. Stored models depend on it.
const mostBins = 8

// Width is the number of a network's inputs that one of the user's columns becomes.
func (e Encoding) Width(input Input) int { return e.valueWidth(input) + count(e.marksGaps(input)) }

// marksGaps is true where a last column is 1 for a missing number, and 0 otherwise.
func (e Encoding) marksGaps(input Input) bool {
	return input.Gaps && len(input.Categories) == 0 && (e == Robust || e == Piecewise)
}

func (e Encoding) valueWidth(input Input) int {
	switch {
	case e != Piecewise || len(input.Categories) > 0:
		return input.Width()
	case input.Whole && input.Range != nil: // a bin between each number and the next is enough
		return int(min(max(input.Range[1]-input.Range[0], 1), mostBins))
	}
	return mostBins
}

// Sources gives, for each input of a network, the column among [Schema.ColumnNames] that it is made from.
func (s *Schema) Sources(e Encoding) (sources []int) {
	first := 0
	for _, input := range s.Inputs {
		for j := range e.Width(input) {
			sources = append(sources, first+j%input.Width())
		}
		first += input.Width()
	}
	return sources
}

// EncodedWidth is the number of inputs that a network has.
func (s *Schema) EncodedWidth(e Encoding) (width int) {
	for _, input := range s.Inputs {
		width += e.Width(input)
	}
	return width
}

// Clip is the function that a network applies to its scaled inputs, or nil if there is none.
func (e Encoding) Clip() func(z *expr.Node) *expr.Node {
	clamp := func(z *expr.Node, limit float64) *expr.Node {
		return expr.Map(expr.Min, expr.Map(expr.Max, z, expr.Number(-limit)), expr.Number(limit))
	}
	switch e {
	case Robust:
		return func(z *expr.Node) *expr.Node {
			z = clamp(z, 1e9) // so that its square is finite in float32
			squared := expr.Map(expr.Mul, expr.Map(expr.Mul, z, z), expr.Number(1.0/9))
			return expr.Map(expr.Div, z, expr.Map(expr.Sqrt, expr.Map(expr.Add, squared, expr.Number(1))))
		}
	case Piecewise:
		return func(z *expr.Node) *expr.Node { return clamp(z, 1) }
	}
	return nil
}

// RepeatColumns gives a table whose inputs are the sources among those of another, with the same targets.
// It is that same table if no column is repeated.
func RepeatColumns(from *engine.Table, sources []int) *engine.Table {
	if len(sources) == from.Inputs {
		return from
	}
	repeat := func(rows []float64) []float64 {
		if rows == nil {
			return nil
		}
		repeated := make([]float64, 0, len(rows)/from.Columns()*(len(sources)+from.Targets))
		for row := range slices.Chunk(rows, from.Columns()) {
			for _, source := range sources {
				repeated = append(repeated, row[source])
			}
			repeated = append(repeated, row[from.Inputs:]...)
		}
		return repeated
	}
	return &engine.Table{
		Inputs: len(sources), Targets: from.Targets, Weighted: from.Weighted,
		Values: repeat(from.Values), Origin: repeat(from.Origin), Units: repeat(from.Units),
	}
}

// fit gives the maps of the repeated table's columns, from the table as it was loaded and its standard maps.
func (e Encoding) fit(inputs []Input, table *engine.Table, train []int32, standard []engine.Affine) []engine.Affine {
	if e != Robust && e != Piecewise {
		return standard
	}
	var affines []engine.Affine
	var numbers distribution
	rows, column := sampleRows(train), 0
	for _, input := range inputs {
		switch own := standard[column:][:input.Width()]; {
		case len(input.Categories) > 0:
			affines = append(affines, own...)
		case e == Robust:
			affines = append(affines, numbers.of(table, column, rows).robust(own[0]))
		default:
			affines = append(affines, numbers.of(table, column, rows).bins(e.valueWidth(input), own[0])...)
		}
		if e.marksGaps(input) {
			affines = append(affines, gapMarker(table, column, train, standard[column]))
		}
		column += input.Width()
	}
	return append(affines, standard[column:]...)
}

// gapMarker is switched off unless a training row has a gap, so that untrained weights never act.
func gapMarker(table *engine.Table, column int, train []int32, standard engine.Affine) engine.Affine {
	hasGap := slices.ContainsFunc(train, func(row int32) bool { return math.IsNaN(table.Row(row)[column]) })
	return engine.Affine{Shift: standard.Shift, Fill: float64(count(hasGap))}
}

// robust falls back on the standard scale where the middle half of the numbers are equal. A missing value is the median.
func (d *distribution) robust(standard engine.Affine) engine.Affine {
	if len(d.sorted) == 0 {
		return standard
	}
	affine := engine.Affine{Shift: d.quantile(0, 1, 2), Scale: standard.Scale}
	if lower, upper := d.quantile(0, 1, 4), d.quantile(0, 3, 4); d.apart(lower, upper) {
		affine.Scale = 1 / (upper - lower)
	}
	return affine
}

// bins go from the least number to the greatest. Each takes an equal share of the numbers above its lower edge, so that a very
// common number uses up no bins. Any that are left over are switched off. A missing value is the median.
func (d *distribution) bins(bins int, standard engine.Affine) []engine.Affine {
	affines := slices.Repeat([]engine.Affine{{Shift: standard.Shift}}, bins)
	affines[0] = standard // it stays where the sample has fewer than two different numbers
	if len(d.sorted) == 0 {
		return affines
	}
	median, lower := d.quantile(0, 1, 2), d.sorted[0].value
	for k, above := 0, 0; k < bins; k++ {
		// Training rounds x − median to float32, which must leave a bin some digits.
		narrowest := 1e-5 * math.Abs(lower-median)
		for above < len(d.sorted) && !(d.sorted[above].value-lower > narrowest && d.apart(lower, d.sorted[above].value)) {
			above++
		}
		if above == len(d.sorted) {
			break
		}
		upper := d.quantile(above, 1, bins-k)
		affines[k] = engine.Affine{Shift: lower + (upper-lower)/2, Scale: 2 / (upper - lower)}
		affines[k].Fill, lower = min(max(affines[k].Apply(median), -1), 1), upper
	}
	return affines
}
