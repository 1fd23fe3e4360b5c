package model

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/csvtext"
)

// WriteCSV streams a table's predictions, a line for each row, and returns what was missing or unknown in the rows.
//
// The columns are those of source.Keep, then "prediction", then "probability_CLASS" for each class. Several numeric
// targets each have a "prediction_TARGET". Text that a spreadsheet would take for a formula gets a leading apostrophe.
func (m *Model) WriteCSV(ctx context.Context, w io.Writer, source dataset.Source) (summary []string, err error) {
	return m.writeCSV(ctx, w, source, nil)
}

// WriteCSVWithInterval is [Model.WriteCSV] with the bounds of [Model.Interval] at the end, as "lower" and "upper", or as "lower_TARGET" and "upper_TARGET".
func (m *Model) WriteCSVWithInterval(ctx context.Context, w io.Writer, source dataset.Source, level float64) (summary []string, err error) {
	bounds, err := m.Interval(level)
	if err != nil {
		return nil, err
	}
	return m.writeCSV(ctx, w, source, bounds)
}

func (m *Model) writeCSV(ctx context.Context, w io.Writer, source dataset.Source, bounds func([]float64) (lower, upper []float64)) (summary []string, err error) {
	if _, err := m.parts(); err != nil {
		return nil, err
	}
	header := slices.Concat(source.Keep, m.header("prediction"))
	if bounds != nil {
		header = slices.Concat(header, m.header("lower"), m.header("upper"))
	}
	// The header waits for the first batch, so that a small file with a fault leaves no output.
	text := append(appendFields(nil, header), '\n')[1:]
	digits, keep := m.digits(), len(source.Keep)
	var line []byte
	summary, err = m.stream(ctx, source, func(batch dataset.Batch, answers *Predictions) error {
		for i := range batch.Rows {
			line = appendFields(line[:0], batch.Kept[i*keep:][:keep])
			numbers := answers.Values
			if m.classifies() {
				line, numbers = appendFields(line, answers.Labels[i:i+1]), answers.Probabilities
			}
			if bounds != nil {
				lower, upper := bounds(numbers[i])
				numbers[i] = slices.Concat(numbers[i], lower, upper)
			}
			for j, number := range numbers[i] {
				line = strconv.AppendFloat(append(line, ','), number, 'g', digits[j%len(digits)], 64)
			}
			text = append(append(text, line[1:]...), '\n')
		}
		_, err := w.Write(text)
		text = text[:0]
		return err
	})
	if err == nil && len(text) > 0 {
		_, err = w.Write(text)
	}
	return summary, err
}

// appendFields puts a comma before each field.
func appendFields(b []byte, fields []string) []byte {
	for _, field := range fields {
		b = csvtext.Append(append(b, ','), field)
	}
	return b
}

func (m *Model) header(name string) []string {
	header, prefix, names := []string{name}, "probability_", m.Schema.Classes
	if !m.classifies() && len(m.Schema.Targets) > 1 {
		header, prefix, names = nil, name+"_", m.Schema.Targets
	}
	for _, name := range names {
		header = append(header, prefix+name)
	}
	return header
}

// digits is how many significant digits each column of numbers has, or −1 for all. A float32 network gives
// about eight, and a target far from zero needs more before them.
func (m *Model) digits() []int {
	digits := slices.Repeat([]int{-1}, max(m.Coding.Outputs, len(m.Schema.Classes)))
	if m.Precision == kernels.Float64 {
		return digits
	}
	for j := range digits {
		if digits[j] = 8; !m.classifies() {
			columns := m.Members[0].Columns
			column := columns[len(columns)-m.Coding.Outputs+j]
			digits[j] += int(min(9, math.Log10(max(1, math.Abs(column.Shift*column.Scale)))))
		}
	}
	return digits
}
