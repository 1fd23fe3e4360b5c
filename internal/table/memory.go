package table

import (
	"io"

	"github.com/myriad/myriad/internal/badinput"
)

// A Slice is a column in memory: Numbers, or else Text.
type Slice struct {
	Name    string
	Numbers []float64
	Text    []string
}

func (s Slice) rows() int { return max(len(s.Numbers), len(s.Text)) }

type memorySource struct {
	columns []Slice
	cells   []Cell
	line    int // 0 is the header
}

// FromSlices reads a table in memory.
func FromSlices(name string, columns []Slice, options Options) (*Reader, error) {
	if len(columns) == 0 {
		return nil, badinput.At(name, "there are no columns")
	}
	for _, column := range columns {
		if column.Numbers != nil && column.Text != nil {
			return nil, badinput.At(name, "column %s has both numbers and text", Quote(column.Name))
		}
		if first := columns[0]; column.rows() != first.rows() {
			return nil, badinput.At(name, "column %s has %d rows, but %s has %d", Quote(column.Name), column.rows(), Quote(first.Name), first.rows())
		}
	}
	return newReader(name, &memorySource{columns: columns, cells: make([]Cell, len(columns))}, layout{strict: true}, options)
}

func (s *memorySource) next() (row, error) {
	if s.line > s.columns[0].rows() {
		return row{}, io.EOF
	}
	for i, column := range s.columns {
		switch {
		case s.line == 0:
			s.cells[i] = Cell{Text: column.Name}
		case column.Numbers != nil:
			s.cells[i] = Cell{Number: column.Numbers[s.line-1], Typed: true}
		default:
			s.cells[i] = textCell(column.Text[s.line-1])
		}
	}
	s.line++
	return row{cells: s.cells, line: s.line - 1}, nil
}

func (*memorySource) Close() error { return nil }
