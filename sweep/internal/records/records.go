// Package records writes flat records as CSV, or as one JSON array.
package records

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/myriad/myriad/sweep/internal/csvtext"
)

// A Writer takes a value for each field in turn, and then [Writer.End]. A failure to write sticks.
type Writer struct {
	out *bufio.Writer
	// prefixes has what comes before each field's value.
	prefixes [][]byte
	// separator comes between two records, end after each, and last after all.
	separator, end, last string
	null                 string
	text                 func(b []byte, text string) []byte

	line  []byte
	field int
}

const bufferBytes = 1 << 16

// NewCSV begins with a header.
func NewCSV(w io.Writer, fields []string) *Writer {
	r := &Writer{out: bufio.NewWriterSize(w, bufferBytes), end: "\n", text: csvtext.Append}
	for i, field := range fields {
		r.prefixes = append(r.prefixes, []byte(",")[:min(i, 1)])
		r.Text(field)
	}
	_ = r.End()
	return r
}

// NewJSON puts each object on a line of its own.
func NewJSON(w io.Writer, fields []string) *Writer {
	r := &Writer{out: bufio.NewWriterSize(w, bufferBytes), separator: ",", end: "}", last: "\n]\n", null: "null", text: appendJSON}
	_ = r.out.WriteByte('[')
	before := "\n{"
	for _, field := range fields {
		r.prefixes, before = append(r.prefixes, append(appendJSON([]byte(before), field), ':')), ","
	}
	return r
}

func (r *Writer) next() []byte {
	r.field++
	return append(r.line, r.prefixes[r.field-1]...)
}

// Text writes one field.
func (r *Writer) Text(text string) { r.line = r.text(r.next(), text) }

// Numbers writes a field for each value, with the fewest digits that read back to the same bits, and whole numbers without
// an exponent. One that is not finite does not exist.
func (r *Writer) Numbers(values ...float64) {
	for _, value := range values {
		switch {
		case math.IsNaN(value) || math.IsInf(value, 0):
			r.line = append(r.next(), r.null...)
		case value == math.Trunc(value) && math.Abs(value) < 1e15:
			r.line = strconv.AppendInt(r.next(), int64(value), 10)
		default:
			r.line = strconv.AppendFloat(r.next(), value, 'g', -1, 64)
		}
	}
}

// Value writes one field from a string, a float64, an int or a bool. Any other value does not exist.
func (r *Writer) Value(value any) {
	switch value := value.(type) {
	case string:
		r.Text(value)
	case float64:
		r.Numbers(value)
	case int:
		r.Numbers(float64(value))
	case bool:
		r.line = strconv.AppendBool(r.next(), value)
	default:
		r.Numbers(math.NaN())
	}
}

// End finishes a record.
func (r *Writer) End() error {
	r.line = append(r.line, r.end...)
	_, err := r.out.Write(r.line)
	r.line, r.field = append(r.line[:0], r.separator...), 0
	return err
}

// Close finishes the output.
func (r *Writer) Close() error {
	_, _ = r.out.WriteString(r.last)
	return r.out.Flush()
}

func appendJSON(b []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(b, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(b, quoted...)
}
