package dataset

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/splitmix"
)

// quantileRows is the most rows that quantiles are taken from. It puts them within about 0.3% of their rank.
const quantileRows = 1 << 15

// sampleRows takes one row at random from each of quantileRows equal stretches, since a fixed step could match a period of the data.
func sampleRows(rows []int32) []int32 {
	if len(rows) <= quantileRows {
		return rows
	}
	sample := make([]int32, quantileRows)
	for i := range sample {
		from, to := i*len(rows)/quantileRows, (i+1)*len(rows)/quantileRows
		sample[i] = rows[from+int(splitmix.At(uint64(i), 0)%uint64(to-from))]
	}
	return sample
}

// A distribution is the numbers of one column in some rows.
type distribution struct {
	sorted []rankedNumber
	unit   float64
}

// A rankedNumber has the weight of the rows up to and including its own.
type rankedNumber struct{ value, weight float64 }

// of makes d the distribution of a column, in the memory that d already has.
func (d *distribution) of(table *engine.Table, column int, rows []int32) *distribution {
	if d.sorted, d.unit = d.sorted[:0], 1; table.Units != nil {
		d.unit = table.Units[column]
	}
	for _, row := range rows {
		if value := table.Row(row)[column]; !math.IsNaN(value) {
			d.sorted = append(d.sorted, rankedNumber{value, table.RowWeight(row)})
		}
	}
	slices.SortFunc(d.sorted, func(a, b rankedNumber) int {
		return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.weight, b.weight))
	})
	for i := 1; i < len(d.sorted); i++ {
		d.sorted[i].weight += d.sorted[i-1].weight
	}
	return d
}

// quantile is, among the sorted numbers from a position on, the least that has k/n of their weight at or below it.
// That is NumPy's method "inverted_cdf", under which a whole weight equals repeated rows.
func (d *distribution) quantile(from, k, n int) float64 {
	numbers, before := d.sorted[from:], 0.0
	if from > 0 {
		before = d.sorted[from-1].weight
	}
	last := len(numbers) - 1
	wanted := (numbers[last].weight - before) * float64(k)
	return numbers[sort.Search(last, func(i int) bool { return (numbers[i].weight-before)*float64(n) >= wanted })].value
}

// apart is true if a range is wide enough to be divided by, and is more than a rounding error.
func (d *distribution) apart(lower, upper float64) bool {
	return upper-lower >= leastDeviation*d.unit && !equalButForRounding(lower, upper)
}
