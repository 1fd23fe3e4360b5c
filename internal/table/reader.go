// Package table reads tables as people save them: it finds the header, passes over what is not data,
// and tells numbers from words and missing values.
package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/memory"
)

// The limits on a table.
const (
	MaxRows    = 50_000_000
	MaxColumns = 20_000
	MaxValues  = 500_000_000
)

// The head is the first rows, from which the header and the decimal mark are found.
const (
	headRows  = 1000
	headCells = 1 << 20
)

// A Cell is one field, without surrounding space. The zero Cell is blank.
type Cell struct {
	Text string
	// Number is the value where the format stores numbers as such, which Typed marks. Text may then be empty.
	Number float64
	Typed  bool
	form   form
	// The field in the file was indent spaces and then padded, which is empty where it equals Text.
	indent uint8
	padded string
}

// A form is what a format says of a cell's text.
type form uint8

const (
	plainForm   form = iota
	singleForm       // no text, and a number that was stored as a float32
	elapsedForm      // a duration, although it may look like a time of day
	binaryForm       // the name of some bytes that are not text
	listForm         // a stand-in for a list
	unsavedForm      // a formula whose result is not in the file
)

func (c Cell) blank() bool { return c.Text == "" && !c.Typed }

func (c Cell) String() string {
	if c.Typed && c.Text == "" && c.Number == c.Number {
		return formatStored(c.Number, c.form == singleForm)
	}
	return c.Text
}

// FormatNumber gives the shortest digits that keep a number's value, with no exponent.
func FormatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// formatStored is [FormatNumber], except that a float32 gets the digits that a text file would have: 0.1, not 0.10000000149011612.
func formatStored(value float64, single bool) string {
	if single && value == float64(float32(value)) && value != math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', -1, 32)
	}
	return FormatNumber(value)
}

type row struct {
	cells []Cell
	line  int
	// blanksAbove counts the blank rows between this one and the one before.
	blanksAbove int
	// emptyAbove counts those of them that are rows of empty cells, and not lines of spaces.
	emptyAbove int
}

func (r row) clone() row {
	r.cells = slices.Clone(r.cells)
	return r
}

// A source gives the rows of one format. A row is valid until the next call; the end is io.EOF.
type source interface {
	next() (row, error)
	io.Closer
}

// layout is what a format says about its rows.
type layout struct {
	strict    bool // the first row is the header, and every other row is data
	lined     bool // a strict format has lines, and not only rows
	sparse    bool // blank cells at the end of a row are not stored
	delimiter rune // of delimited text
}

// Options say what to look for in a file.
type Options struct {
	// Wanted are names that the header should hold. They tell it from titles, and pick a workbook's sheet.
	Wanted []string
	// Missing lists the spellings of a missing value, which match in any letter case.
	Missing []string
	// Decimal is ".", "," or, to find it from the numbers, empty.
	Decimal string
	// MissingNumbers, if not nil, stand for a missing value in place of the numbers among Missing.
	MissingNumbers []float64
	// EveryRow keeps the rows of empty cells and of totals, so that answers line up with the file.
	EveryRow bool
	// DoubtPoints refuses "1.234" unless other numbers, or commas between the fields, show what it means.
	DoubtPoints bool
	Sheet       string
	// Encoding is that of text with no byte order mark; empty is UTF-8.
	Encoding string
}

// A Reader streams the data rows of a table.
type Reader struct {
	// Name is the file's path.
	Name   string
	Header []string
	// Notes say what was found and passed over.
	Notes []string

	layout
	numbers
	everyRow
	source        source
	file          io.Closer
	headless      bool   // the first row is data, and the columns are named by their places
	coded         []bool // the columns whose numbers the file declares to be categories
	required      []int
	headerLine    int
	sizes         []columnSize
	headerRows    [][]Cell
	queue         []row // read ahead, and not yet returned
	settled       int   // how many rows of the queue are known not to be a footer
	totalsAreData bool  // a word such as "total" has turned out to be a category
	line          int
	rows          int // where the format says beforehand
}

func newReader(name string, from source, shape layout, options Options) (*Reader, error) {
	r := &Reader{Name: name, source: from, layout: shape, everyRow: everyRow{keepsEveryRow: options.EveryRow && !shape.strict}}
	err := r.readHead()
	if err == nil {
		err = r.findHeader(options)
	}
	if err != nil {
		_ = from.Close()
		return nil, err
	}
	if !r.strict {
		r.learnSizes()
	}
	r.learnNumbers(options)
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error {
	err := r.source.Close()
	if r.file != nil {
		err = errors.Join(err, r.file.Close())
	}
	return err
}

// IsCoded reports whether the file declares a column to hold categories, of which some are numbers.
func (r *Reader) IsCoded(column int) bool { return column < len(r.coded) && r.coded[column] }

// Require makes it an error that a column has a formula whose result was not saved.
func (r *Reader) Require(column int) {
	if r.sparse {
		r.required = append(r.required, column)
	}
}

// Line is the line of the row that Next last returned.
func (r *Reader) Line() int { return r.line }

// Place names a line, for a message.
func (r *Reader) Place(line int) string { return r.Name + ": " + r.lineName(line) }

func (r *Reader) lineName(line int) string {
	if r.strict && !r.lined {
		return fmt.Sprint("row ", line)
	}
	return fmt.Sprint("line ", line)
}

// CellPlace names a cell, for a message.
func (r *Reader) CellPlace(line, column int) string {
	return fmt.Sprintf("%s, column %s", r.Place(line), Quote(r.Header[column]))
}

// Quote quotes a user's text for a message, cut to a readable length.
func Quote(text string) string {
	const longest = 60
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strconv.Quote(text)
}

// Plural counts a noun, for a message.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (r *Reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

var errEmpty = errors.New("the file is empty")

func (r *Reader) readHead() error {
	for cells := 0; len(r.queue) < headRows && cells < headCells; {
		if err := r.readAhead(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		cells += len(r.queue[len(r.queue)-1].cells)
	}
	if len(r.queue) == 0 {
		return badinput.At(r.Name, "%w", errEmpty)
	}
	return nil
}

// read gives the source's next row that is not blank.
func (r *Reader) read() (row, error) {
	for blanks, empty := 0, 0; ; blanks++ {
		next, err := r.source.next()
		next.blanksAbove, next.emptyAbove = blanks, empty
		if len(next.cells) > MaxColumns {
			return row{}, badinput.At(r.Place(next.line), "%d columns are more than the limit of %d", len(next.cells), MaxColumns)
		}
		if err != nil || r.strict || firstFilled(next.cells) >= 0 {
			if err != nil && blanks > 0 {
				r.belowLast = next
			}
			return next, err
		}
		empty += count(len(next.cells) > 1)
	}
}

func (r *Reader) readAhead() error {
	next, err := r.read()
	if err == nil {
		r.queue = append(r.queue, next.clone())
	}
	return err
}

// Next returns a cell for each column of the header, valid until the next call, or io.EOF.
func (r *Reader) Next() ([]Cell, error) {
	if r.keepsEveryRow {
		return r.nextOfEveryRow()
	}
	return r.nextFilled()
}

func (r *Reader) nextFilled() ([]Cell, error) {
	for {
		next, err := r.nextAboveFooter()
		if err != nil {
			return nil, err
		}
		if r.keepsEveryRow {
			r.noteEmptyRows(next)
		}
		r.line = next.line
		if r.strict {
			return next.cells, nil
		}
		if !r.repeatsHeader(next.cells) && !r.isComment(next.cells) && !isRule(next.cells) {
			return r.fit(next.cells)
		}
	}
}

// fit gives a row the header's width, where that loses nothing.
func (r *Reader) fit(cells []Cell) ([]Cell, error) {
	for _, column := range r.required {
		if cellAt(cells, column).form == unsavedForm {
			return nil, badinput.At(r.CellPlace(r.line, column), "the cell is a formula whose result was not saved; recalculate the workbook in a spreadsheet program and save it")
		}
	}
	width := len(r.Header)
	switch {
	case len(cells) >= width && firstFilled(cells[width:]) < 0:
		return cells[:width], nil
	case len(cells) < width && (r.sparse || strings.Join(r.Header[len(cells):], "") == ""):
		return append(cells, make([]Cell, width-len(cells))...), nil
	}
	other := "the header on line"
	if r.headless {
		other = "line"
	}
	return nil, badinput.At(r.Place(r.line), "the row has %s, but %s %d has %d", Plural(len(cells), "field"), other, r.headerLine, width)
}

func firstFilled(cells []Cell) int {
	for i := range cells {
		if !cells[i].blank() {
			return i
		}
	}
	return -1
}

// CheckSize refuses a table that is past the limits.
func CheckSize(place string, rows, columns int) error {
	switch {
	case rows > MaxRows:
		return badinput.At(place, "the table has more than the limit of %d rows", MaxRows)
	case columns > MaxColumns:
		return badinput.At(place, "%d columns are more than the limit of %d", columns, MaxColumns)
	case int64(rows)*int64(columns) > MaxValues:
		return badinput.At(place, "%d rows of %d columns are more than the limit of %d values", rows, columns, MaxValues)
	}
	const valueBytes = 16 // as read, and again in the table
	return memory.Check(place+": the table", int64(rows)*int64(columns)*valueBytes)
}
