package sweep

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/csvtext"
)

// A syntax is what differs between the formats of the results.
type syntax struct {
	open, separator, close string // of a record
	null                   string
	text                   func(b []byte, text string) []byte
	// named is true where each value follows its field's name.
	named bool
}

// WriteCSV writes a header and a line for each finished run. Text that a spreadsheet would take for a formula gets a leading apostrophe.
func (f *Folder) WriteCSV(w io.Writer) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var header []byte
	for _, field := range f.fields() {
		header = append(csvtext.Append(header, field), ',')
	}
	header[len(header)-1] = '\n'
	_, _ = out.Write(header) // a failure sticks, and Flush returns it
	f.writeRecords(out, syntax{close: "\n", text: csvtext.Append})
	return out.Flush()
}

// WriteJSON writes one array, with an object for each finished run.
func (f *Folder) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 1<<16)
	_ = out.WriteByte('[') // a failure sticks, and Flush returns it
	f.writeRecords(out, syntax{open: "\n{", separator: ",", close: "}", null: "null", text: appendJSON, named: true})
	_, _ = out.WriteString("\n]\n")
	return out.Flush()
}

var outcomeFields = []string{
	"device", "status", "epochs", "gradients", "weights",
	"train_loss", "validation_loss", "test_loss", "train_error", "validation_error", "test_error", "instructions",
}

// fields names the fields of the results, in order.
func (f *Folder) fields() []string {
	fields := []string{"id", "method", "problem", "seed"}
	for _, axis := range f.stored.Axes {
		// An axis never hides what a run did: the limit on epochs is max_epochs.
		if slices.Contains(outcomeFields, axis) {
			axis = "max_" + axis
		} else if slices.Contains(fields, axis) { // a user's own key, such as "seed"
			axis = "key_" + axis
		}
		fields = append(fields, axis)
	}
	return append(fields, outcomeFields...)
}

func (f *Folder) writeRecords(out *bufio.Writer, s syntax) {
	fields := f.fields()
	prefixes := make([][]byte, len(fields))
	for i, field := range fields {
		if i > 0 {
			prefixes[i] = []byte{','}
		}
		if s.named {
			prefixes[i] = append(s.text(prefixes[i], field), ':')
		}
	}
	var line []byte
	separator := ""
	for record := range f.Records() {
		line = append(append(line[:0], separator...), s.open...)
		line = append(f.appendRecord(line, &record, &s, prefixes), s.close...)
		if _, err := out.Write(line); err != nil {
			return
		}
		separator = s.separator
	}
}

func (f *Folder) appendRecord(b []byte, r *store.Record, s *syntax, prefixes [][]byte) []byte {
	next := func() { b, prefixes = append(b, prefixes[0]...), prefixes[1:] }
	text := func(value string) { next(); b = s.text(b, value) }
	number := func(value float64) {
		if next(); math.IsNaN(value) || math.IsInf(value, 0) {
			b = append(b, s.null...)
		} else {
			b = appendNumber(b, value)
		}
	}
	text(r.ID.String())
	text(f.Method(r.Configuration))
	text(f.stored.Problem(r.Configuration).Name)
	number(float64(r.Seed))
	for _, value := range f.stored.Configurations[r.Configuration].Values {
		switch value := value.(type) {
		case string:
			text(value)
		case float64:
			number(value)
		case bool:
			next()
			b = strconv.AppendBool(b, value)
		default:
			number(math.NaN())
		}
	}
	text(r.Device)
	text(r.Status.String())
	for _, value := range [...]float64{
		float64(r.Epochs), r.Gradients, float64(r.Weights), r.Loss[0], r.Loss[1], r.Loss[2], r.Error[0], r.Error[1], r.Error[2],
	} {
		number(value)
	}
	if r.Instructions == "" {
		number(math.NaN())
	} else {
		text(r.Instructions)
	}
	return b
}

// appendNumber writes the fewest digits that read back to the same bits, and whole numbers without an exponent.
func appendNumber(b []byte, value float64) []byte {
	if value == math.Trunc(value) && math.Abs(value) < 1e15 {
		return strconv.AppendInt(b, int64(value), 10)
	}
	return strconv.AppendFloat(b, value, 'g', -1, 64)
}

func appendJSON(b []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(b, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(b, quoted...)
}
