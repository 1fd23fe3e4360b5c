package table

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/myriad/myriad/internal/badinput"
)

// A Mode says how to keep a column.
type Mode uint8

// The modes.
const (
	Skip           Mode = iota
	Mixed               // numbers, and up to MaxWords different words, or any number of what can only be durations
	MixedDurations      // as Mixed, where a time such as 1:30:00 is a duration
	MixedFull           // numbers, and any number of words
	Words               // every cell as it is spelled
)

// MaxWords is how many different words a [Mixed] column remembers.
const MaxWords = 1 << 14

// A Frame is a table in memory, column by column.
type Frame struct {
	*Reader
	// Columns is nil where a column was skipped.
	Columns []*Column
	// Lines holds each row's line.
	Lines []int32
}

// A Column keeps eight bytes for each cell, in chunks so that growing copies nothing.
// A word is a NaN that carries its place in Words.
type Column struct {
	Name  string
	Index int
	Words []string
	// Overflowed is true where there were more than MaxWords words. The rest are kept as the last one.
	Overflowed bool
	// Elapsed is true where the file says that the words are durations, and Binary and Lists where they stand for such values.
	Elapsed, Binary, Lists bool

	mode   Mode
	single bool // its numbers were stored as float32
	chunks [][]float64
	ids    map[string]int
	spellings
}

const (
	chunkRows = 1 << 13
	wordBits  = 0x7ffc << 48
)

// WordOf is the place in [Column.Words] of a cell's value, or −1 for a number or a missing value.
func WordOf(value float64) int {
	if bits := math.Float64bits(value); bits>>48 == wordBits>>48 {
		return int(uint32(bits))
	}
	return -1
}

// ReadAll reads the rest of the table, with a mode for each column.
func (r *Reader) ReadAll(ctx context.Context, modes []Mode) (*Frame, error) {
	return r.VisitAll(ctx, modes, func([]Cell) error { return nil })
}

// VisitAll is [Reader.ReadAll], and also gives each row's cells to visit.
func (r *Reader) VisitAll(ctx context.Context, modes []Mode, visit func([]Cell) error) (*Frame, error) {
	frame := &Frame{Reader: r, Columns: make([]*Column, len(modes))}
	var kept []*Column
	for i, mode := range modes {
		if mode != Skip {
			frame.Columns[i] = &Column{Name: r.Header[i], Index: i, mode: mode, ids: map[string]int{}, spellings: spellings{numberIDs: map[string]uint16{}, paddings: map[padding]bool{}}}
			kept = append(kept, frame.Columns[i])
			r.Require(i)
		}
	}
	for {
		cells, err := r.Next()
		end := errors.Is(err, io.EOF)
		if err != nil && !end {
			return nil, err
		}
		if rows := len(frame.Lines); end || rows%1024 == 0 {
			if err := errors.Join(ctx.Err(), CheckSize(r.Name, max(rows, r.rows), len(kept))); err != nil {
				return nil, err
			}
		}
		if end {
			return frame, nil
		}
		if err := visit(cells); err != nil {
			return nil, err
		}
		for _, column := range kept {
			value, err := column.read(r, len(frame.Lines), &cells[column.Index])
			if err != nil {
				return nil, err
			}
			column.append(value)
		}
		frame.Lines = append(frame.Lines, int32(r.line))
	}
}

func (c *Column) read(r *Reader, row int, cell *Cell) (float64, error) {
	if cell.indent > 0 || cell.padded != "" {
		c.notePadding(cell)
	}
	if c.mode == Words {
		if r.IsMissing(*cell) {
			c.noteMissing(cell.Text)
			return math.NaN(), nil
		}
		return c.word(cell.String()), nil
	}
	if len(c.ids) > 0 {
		if id, known := c.ids[cell.Text]; known {
			return wordValue(id), nil
		}
	}
	value, kind, err := r.Value(c.Index, *cell)
	if cell.form == singleForm {
		c.single = true
	} else if kind == Number && c.numberIDs != nil {
		c.noteNumber(row, cell)
	} else if kind == Missing {
		c.noteMissing(cell.Text)
	}
	if kind != Word || err != nil {
		return value, err
	}
	c.Elapsed, c.Binary, c.Lists = c.Elapsed || cell.form == elapsedForm, c.Binary || cell.form == binaryForm, c.Lists || cell.form == listForm
	if c.isFull() && !c.Overflowed && c.holdsDurations(cell.Text) {
		c.mode = MixedFull // each word will become a number
	}
	return c.word(cell.Text), nil
}

func (c *Column) isFull() bool {
	return len(c.Words) == MaxWords && (c.mode == Mixed || c.mode == MixedDurations)
}

// holdsDurations judges a column by its words so far, and the next.
func (c *Column) holdsDurations(next string) bool {
	_, isClock := ParseClock(next)
	return isClock && (c.mode == MixedDurations || c.Elapsed || slices.ContainsFunc(c.Words, func(word string) bool {
		clock, _ := ParseClock(word)
		return clock.Elapsed
	}))
}

func wordValue(id int) float64 { return math.Float64frombits(wordBits | uint64(id)) }

func (c *Column) word(text string) float64 {
	id, known := c.ids[text]
	switch {
	case known:
	case c.isFull():
		id, c.Overflowed = MaxWords-1, true
	default:
		id, text = len(c.Words), strings.Clone(text)
		c.ids[text], c.Words = id, append(c.Words, text)
	}
	return wordValue(id)
}

func (c *Column) append(value float64) {
	last := len(c.chunks) - 1
	switch {
	case last < 0:
		c.chunks = [][]float64{{value}}
	case len(c.chunks[last]) == chunkRows:
		c.chunks = append(c.chunks, append(make([]float64, 0, chunkRows), value))
	default:
		c.chunks[last] = append(c.chunks[last], value)
	}
}

// At is a row's value: a number, a word (see [WordOf]), or another NaN where it is missing.
func (c *Column) At(row int) float64 { return c.chunks[row/chunkRows][row%chunkRows] }

// Format gives the shortest digits of one of the column's numbers, in the precision that the file stored it in.
func (c *Column) Format(value float64) string { return formatStored(value, c.single) }

// Set changes a row's value.
func (c *Column) Set(row int, value float64) { c.chunks[row/chunkRows][row%chunkRows] = value }

// All yields each row's value.
func (c *Column) All() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for i, chunk := range c.chunks {
			for j, value := range chunk {
				if !yield(i*chunkRows+j, value) {
					return
				}
			}
		}
	}
}

// Keep drops the rows for which keep is false, and returns how many those were.
func (f *Frame) Keep(keep func(row int) bool) int {
	rows := 0
	for row, line := range f.Lines {
		if !keep(row) {
			continue
		}
		if rows != row {
			for _, column := range f.Columns {
				if column != nil {
					column.Set(rows, column.At(row))
					column.moveSpelling(rows, row)
				}
			}
		}
		f.Lines[rows] = line
		rows++
	}
	dropped := len(f.Lines) - rows
	f.Lines = f.Lines[:rows]
	for _, column := range f.Columns {
		if column != nil {
			column.chunks = column.chunks[:(rows+chunkRows-1)/chunkRows]
			if tail := rows % chunkRows; tail > 0 {
				column.chunks[rows/chunkRows] = column.chunks[rows/chunkRows][:tail]
			}
		}
	}
	return dropped
}

// At names a cell, for a message.
func (f *Frame) At(row int, column *Column) string {
	return f.CellPlace(int(f.Lines[row]), column.Index)
}

// CheckText refuses a word that is not UTF-8, which could not be stored or matched later.
func CheckText(place func() string, word string) error {
	if !utf8.ValidString(word) {
		return badinput.At(place(), "%w", errNotUTF8)
	}
	return nil
}
