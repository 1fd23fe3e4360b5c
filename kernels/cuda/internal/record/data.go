package record

import (
	"fmt"
	"unsafe"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// A run's data is a series of rows, each of RowStride numbers: first one with the targets' units, and then the scaled
// Train, Validation and Test rows.

// FirstRow is the row at which a part begins.
func (l *Layout) FirstRow(part kernels.Part) int {
	first := 1
	for _, count := range l.Recipe.Counts[:part%kernels.Batch] {
		first += count
	}
	return first
}

// DataRows is the number of rows in a run's data.
func (l *Layout) DataRows() int { return l.FirstRow(kernels.Test) + l.Recipe.Counts[kernels.Test] }

// RowSize is the size of a row.
func (l *Layout) RowSize() int { return l.RowStride * l.Size }

// CheckData refuses data of another shape than the recipe's.
func (l *Layout) CheckData(data *engine.Data) error {
	model := l.Recipe.Model
	if data.Counts() != l.Recipe.Counts || data.Table.Inputs != model.Inputs || data.Table.Targets != model.Targets() {
		return fmt.Errorf("a run has %v rows of %d inputs and %d targets, and its cohort %v of %d and %d",
			data.Counts(), data.Table.Inputs, data.Table.Targets, l.Recipe.Counts, model.Inputs, model.Targets())
	}
	return nil
}

// EncodeRows fills a record, which is aligned for numbers, with the rows of a run's data from the first given.
func (l *Layout) EncodeRows(record []byte, data *engine.Data, first int) {
	if l.Size == 4 {
		encodeRows[float32](l, record, data, first)
	} else {
		encodeRows[float64](l, record, data, first)
	}
}

func encodeRows[T engine.Real](l *Layout, record []byte, data *engine.Data, first int) {
	clear(record)
	numbers := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(record))), len(record)/l.Size)
	stored, columns := engine.Stored[T](data.Table), data.Table.Columns()
	maps := make([]struct{ shift, scale, fill T }, columns)
	for column := range maps {
		affine := data.StoredAffine(column)
		maps[column].shift, maps[column].scale, maps[column].fill = T(affine.Shift), T(affine.Scale), T(affine.Fill)
	}
	if first == 0 {
		for target := range data.Table.Targets {
			numbers[target] = T(data.TargetUnit(target))
		}
		numbers, first = numbers[l.RowStride:], 1
	}
	skip := first - 1
	for _, rows := range data.Rows {
		for _, row := range rows[min(skip, len(rows)):] {
			if len(numbers) == 0 {
				return
			}
			for column, x := range stored[int(row)*columns:][:columns] {
				if numbers[column] = (x - maps[column].shift) * maps[column].scale; x != x {
					numbers[column] = maps[column].fill
				}
			}
			numbers = numbers[l.RowStride:]
		}
		skip = max(skip-len(rows), 0)
	}
}
