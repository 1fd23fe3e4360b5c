package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/myriad/myriad/internal/badinput"
)

const (
	sniffBytes = 256 << 10
	longestRow = 16 << 20
)

var (
	errNotUTF8 = errors.New("the text is not UTF-8; save it as UTF-8, or set encoding, such as windows-1252 for Excel's plain CSV in Western languages")
	errLongRow = fmt.Errorf("the row is longer than the limit of %d MiB; is a quote left open?", longestRow>>20)
)

// textSource reads delimited text.
type textSource struct {
	name    string
	input   *lineInput
	records *csv.Reader
	cells   []Cell
	line    int
}

// Decoder turns text in a named encoding into UTF-8. With no name, it leaves the bytes as they are.
func Decoder(encoding string) (transform.Transformer, error) {
	if encoding == "" {
		return transform.Nop, nil
	}
	known, err := htmlindex.Get(encoding)
	if err != nil {
		return nil, fmt.Errorf("%s is not an encoding such as windows-1252, macintosh or shift_jis", Quote(encoding))
	}
	return known.NewDecoder(), nil
}

func readText(name string, file io.Reader, options Options) (*Reader, error) {
	decoder, err := Decoder(options.Encoding)
	if err != nil {
		return nil, badinput.At("encoding", "%w", err)
	}
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(decoder)), sniffBytes)
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, badinput.At(name, "%w", err)
	}
	if at := bytes.IndexByte(start, 0); at >= 0 {
		return nil, badinput.At(fmt.Sprintf("%s: line %d", name, 1+bytes.Count(start[:at], []byte("\n"))),
			"it holds NUL bytes, which no text does; if the file is UTF-16, set encoding to utf-16le or utf-16be, and otherwise save it as CSV")
	}
	if first := bytes.TrimSpace(start); bytes.HasPrefix(first, []byte(`{"`)) || bytes.HasPrefix(bytes.TrimLeft(first, "[ \r\n\t"), []byte("{")) && first[0] == '[' {
		return nil, badinput.At(name, "this is JSON; save the table as CSV or Parquet")
	}
	input := &lineInput{from: text, endsInCR: bytes.Count(start, []byte("\r")) > 2*bytes.Count(start, []byte("\n"))}
	if isARFF(start) {
		return readARFF(name, input, options)
	}
	d := findDialect(start, input.endsInCR, options.Wanted)
	input.tabsAreSpaces = d.delimiter == ' '
	input.indents = [2][]byte{[]byte("\n "), []byte(string(d.delimiter) + " ")}
	return newReader(name, &textSource{name: name, input: input, records: newRecords(input, d)}, layout{delimiter: d.delimiter}, options)
}

func newRecords(input io.Reader, d dialect) *csv.Reader {
	records := csv.NewReader(bufio.NewReaderSize(input, 64<<10))
	records.Comma, records.FieldsPerRecord, records.ReuseRecord, records.LazyQuotes = d.delimiter, -1, true, d.bareQuotes
	records.TrimLeadingSpace = d.delimiter != '\t' // it would swallow empty fields
	return records
}

func (*textSource) Close() error { return nil }

func (s *textSource) next() (row, error) {
	s.input.sinceRow = 0
	record, err := s.records.Read()
	if err != nil {
		return row{}, s.explain(err)
	}
	s.line, _ = s.records.FieldPos(0)
	if s.records.LazyQuotes && slices.ContainsFunc(record, func(field string) bool { return strings.Contains(field, "\n") }) {
		return row{}, s.explain(&csv.ParseError{StartLine: s.line}) // a quote left open would swallow rows unseen
	}
	s.cells = s.cells[:0]
	for _, field := range record[:min(len(record), MaxColumns+1)] {
		s.cells = append(s.cells, textCell(field))
	}
	if s.input.indented {
		s.markIndents(record)
	}
	return row{cells: s.cells, line: s.line}, nil
}

// trim also takes off the zero-width marks that joining or pasting leaves behind.
func trim(field string) string {
	if n := len(field); n == 0 || field[0]-'!' < 94 && field[n-1]-'!' < 94 {
		return field
	}
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(field), "\ufeff\u200b\x1a"))
}

func (s *textSource) explain(err error) error {
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return badinput.At(fmt.Sprintf("%s: line %d", s.name, parse.StartLine), `a quote is out of place; a field that holds one must be quoted, with that quote doubled ("")`)
	}
	return badinput.At(fmt.Sprintf("%s: after line %d", s.name, s.line), "%w", err)
}

// lineInput bounds the memory that one row may take, and ends lines in a way that encoding/csv knows.
type lineInput struct {
	from     io.Reader
	endsInCR bool
	// tabsAreSpaces is true where any run of the two cuts the fields.
	tabsAreSpaces bool
	sinceRow      int
	// indented is true once the text has had a space after a line's end or a delimiter, which is in indents.
	indented bool
	indents  [2][]byte
}

func (l *lineInput) Read(buffer []byte) (int, error) {
	if l.sinceRow > longestRow {
		return 0, errLongRow
	}
	n, err := l.from.Read(buffer)
	l.sinceRow += n
	if l.endsInCR {
		copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\n")))
	}
	if l.tabsAreSpaces {
		copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\t"), []byte(" ")))
	}
	if read := buffer[:n]; !l.indented && bytes.IndexByte(read, ' ') >= 0 {
		l.indented = bytes.Contains(read, l.indents[0]) || bytes.Contains(read, l.indents[1])
	}
	return n, err
}
