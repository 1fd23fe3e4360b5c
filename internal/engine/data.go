package engine

import (
	"math"
	"slices"
	"sync"

	"github.com/myriad/myriad/kernels"
)

// Real is a precision that a backend computes in.
type Real interface{ float32 | float64 }

// A Table holds numeric rows that any number of runs share. It must not change once a run uses it.
type Table struct {
	Inputs, Targets int
	// Weighted is true if the last of the Targets is the row's weight, which is above 0.
	Weighted bool
	// Values is row-major, each row's inputs before its targets. NaN is a missing input.
	Values []float64
	// Origin, if not nil, is a typical value of each column. It is subtracted before rounding to
	// float32, so that a column like 1e9 ± 1 keeps its digits.
	Origin []float64
	// Units, if not nil, is a power of two for each column. Values are divided by it before rounding to
	// float32, so that a column near 1e-40, or the square of a target near 1e24, stays in range.
	Units []float64

	single stored[float32]
	double stored[float64]
}

type stored[T Real] struct {
	once   sync.Once
	values []T
}

// Overread is how many elements a backend may read past the end of [Stored].
const Overread = 4

// Columns is the length of a row.
func (t *Table) Columns() int { return t.Inputs + t.Targets }

// Rows is the number of rows.
func (t *Table) Rows() int { return len(t.Values) / t.Columns() }

// Row is the values of one row.
func (t *Table) Row(row int32) []float64 { return t.Values[int(row)*t.Columns():][:t.Columns()] }

// Outputs is the number of Targets that a network predicts, which leaves out any weight.
func (t *Table) Outputs() int {
	if t.Weighted {
		return t.Targets - 1
	}
	return t.Targets
}

// RowWeight is a row's weight, which is 1 in a table without weights.
func (t *Table) RowWeight(row int32) float64 {
	if !t.Weighted {
		return 1
	}
	return t.Row(row)[t.Columns()-1]
}

// RowWeights lists the weights of some rows. It is nil for a table without weights.
func (t *Table) RowWeights(rows []int32) (weights []float64) {
	for i := 0; t.Weighted && i < len(rows); i++ {
		weights = append(weights, t.RowWeight(rows[i]))
	}
	return weights
}

// Stored returns (Values − Origin)/Units in precision T. All callers share one copy.
func Stored[T Real](t *Table) []T {
	cache, ok := any(&t.single).(*stored[T])
	if !ok {
		cache = any(&t.double).(*stored[T])
	}
	cache.once.Do(func() {
		cache.values = make([]T, len(t.Values), len(t.Values)+Overread)
		columns := t.Columns()
		for start := 0; start < len(t.Values); start += columns {
			for column, value := range t.Values[start : start+columns] {
				if value -= t.origin(column); t.Units != nil {
					value /= t.Units[column]
				}
				cache.values[start+column] = T(value)
			}
		}
	})
	return cache.values
}

func (t *Table) origin(column int) float64 {
	if t.Origin == nil {
		return 0
	}
	return t.Origin[column]
}

// ErrorUnit is the unit in which a backend measures the errors of all targets: the largest of their Units.
func (t *Table) ErrorUnit() float64 {
	if t.Units == nil {
		return 1
	}
	return slices.Max(t.Units[t.Inputs:][:t.Outputs()])
}

// An Affine maps a column of a table to what the network sees: (x − Shift)·Scale, or Fill where x is missing.
type Affine struct{ Shift, Scale, Fill float64 }

// Apply maps one value.
func (a Affine) Apply(x float64) float64 {
	if math.IsNaN(x) {
		return a.Fill
	}
	return (x - a.Shift) * a.Scale
}

// Data is one replicate's view of a table. Runs that share a replicate should share the pointer,
// so that a backend gathers or uploads its rows once.
type Data struct {
	Table *Table
	// Rows holds the table's row numbers for Train, Validation and Test.
	Rows [3][]int32
	// Columns has a map for each column of the table; nil leaves them all as they are.
	Columns []Affine
}

// Affine is the map of one column.
func (d *Data) Affine(column int) Affine {
	if d.Columns == nil {
		return Affine{Scale: 1}
	}
	return d.Columns[column]
}

// StoredAffine is the map of one column, for values taken from [Stored].
func (d *Data) StoredAffine(column int) Affine {
	affine := d.Affine(column)
	if affine.Shift -= d.Table.origin(column); d.Table.Units != nil {
		affine.Shift /= d.Table.Units[column]
		affine.Scale *= d.Table.Units[column]
	}
	return affine
}

// TargetUnit is what 1 of a scaled target is in the table's [Table.ErrorUnit], or what a scaled weight of 1 was before scaling.
func (d *Data) TargetUnit(target int) float64 {
	if target == d.Table.Outputs() {
		return 1 / d.Affine(d.Table.Inputs+target).Scale
	}
	return 1 / (d.Affine(d.Table.Inputs+target).Scale * d.Table.ErrorUnit())
}

// Counts is the number of rows in Train, Validation and Test.
func (d *Data) Counts() [3]int {
	return [3]int{len(d.Rows[kernels.Train]), len(d.Rows[kernels.Validation]), len(d.Rows[kernels.Test])}
}
