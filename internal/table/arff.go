package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/myriad/myriad/internal/badinput"
)

// An arffSource reads Weka's Attribute-Relation File Format, in which OpenML also gives its tables.
type arffSource struct {
	name     string
	input    *lineInput
	lines    *bufio.Scanner
	line     int
	header   []Cell // until it has been returned
	numeric  []bool
	defaults []Cell // what a sparse row leaves out
	cells    []Cell
}

var arffStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:\s*%[^\r\n]*[\r\n])*\s*@relation\b`) })

func isARFF(start []byte) bool {
	start = bytes.TrimLeft(start, " \t\r\n")
	return len(start) > 0 && (start[0] == '%' || start[0] == '@') && arffStart().Match(start)
}

func readARFF(name string, input *lineInput, options Options) (*Reader, error) {
	from := &arffSource{name: name, input: input, lines: bufio.NewScanner(input)}
	from.lines.Buffer(nil, 2*longestRow) // the input has the limit
	var coded []bool
	for {
		line, err := from.nextLine()
		if errors.Is(err, io.EOF) {
			return nil, badinput.At(name, "this ARFF file has no @data line")
		} else if err != nil {
			return nil, err
		}
		keyword, rest, _ := arffField(line, " \t")
		if keyword = strings.ToLower(keyword); keyword == "@data" && from.header != nil {
			break
		} else if keyword == "@relation" {
			continue
		}
		column, kind, ok := arffField(rest, " \t{")
		if keyword != "@attribute" || !ok || kind == "" {
			return nil, from.fault("%s is not an ARFF attribute: @attribute NAME TYPE", Quote(line))
		}
		var labels []string
		if kind[0] == '{' {
			labels, _, _ = arffFields(kind[1:])
		}
		kind, _, _ = arffField(strings.ToLower(kind), " \t")
		if kind == "relational" {
			return nil, from.fault("%s is a relational attribute, which a flat table cannot hold", Quote(column))
		}
		from.header = append(from.header, Cell{Text: trim(column)})
		from.numeric = append(from.numeric, kind == "numeric" || kind == "real" || kind == "integer")
		from.defaults = append(from.defaults, from.cell(len(coded), append(labels, "0")[0]))
		coded = append(coded, slices.ContainsFunc(labels, func(label string) bool { return isNumber(Cell{Text: label}) }))
	}
	reader, err := newReader(name, from, layout{strict: true, lined: true}, options)
	if err == nil {
		reader.coded = coded
	}
	return reader, err
}

func (s *arffSource) fault(format string, args ...any) error {
	return badinput.At(fmt.Sprintf("%s: line %d", s.name, s.line), format, args...)
}

// nextLine passes over blank lines and comments.
func (s *arffSource) nextLine() (string, error) {
	for s.lines.Scan() {
		s.line, s.input.sinceRow = s.line+1, 0
		if line := trim(s.lines.Text()); line != "" && line[0] != '%' {
			return line, nil
		}
	}
	if err := s.lines.Err(); err != nil {
		return "", badinput.At(fmt.Sprintf("%s: after line %d", s.name, s.line), "%w", err)
	}
	return "", io.EOF
}

var arffEscapes = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t'}

// arffField cuts one value off a text: it is in single or double quotes, or else runs up to one of the stops.
func arffField(text, stops string) (field, rest string, closed bool) {
	if text == "" || text[0] != '\'' && text[0] != '"' {
		end := strings.IndexAny(text, stops)
		if end < 0 {
			end = len(text)
		}
		return strings.TrimSpace(text[:end]), strings.TrimSpace(text[end:]), true
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return string(unquoted), strings.TrimSpace(text[i+1:]), true
		}
		if c == '\\' && i+1 < len(text) {
			if i, c = i+1, text[i+1]; arffEscapes[c] != 0 {
				c = arffEscapes[c]
			}
		}
		unquoted = append(unquoted, c)
	}
	return "", "", false
}

// arffFields reads the values, between commas, tabs or spaces, up to a brace or a comment.
func arffFields(text string) (fields []string, rest string, closed bool) {
	for rest = strings.TrimSpace(text); rest != "" && !strings.ContainsAny(rest[:1], "{}%"); {
		var field string
		if field, rest, closed = arffField(rest, ", \t}"); !closed {
			return nil, "", false
		}
		fields, rest = append(fields, field), strings.TrimSpace(strings.TrimPrefix(rest, ","))
	}
	return fields, rest, true
}

func (s *arffSource) cell(column int, text string) Cell {
	if text == "?" {
		return Cell{}
	}
	if s.numeric[column] && isPlain(text, '.') {
		if value, ok := parseFloat(text); ok {
			return Cell{Text: text, Number: value, Typed: true}
		}
	}
	return textCell(text)
}

func (s *arffSource) next() (row, error) {
	if header := s.header; header != nil {
		s.header = nil
		return row{cells: header, line: s.line}, nil
	}
	line, err := s.nextLine()
	if err != nil {
		return row{}, err
	}
	line, sparse := strings.CutPrefix(line, "{")
	fields, rest, closed := arffFields(line)
	s.cells = append(s.cells[:0], s.defaults...)
	switch {
	case !closed:
		return row{}, s.fault("a quote is left open")
	case strings.HasPrefix(strings.TrimLeft(rest, "}, "), "{"):
		return row{}, s.fault("the row has a weight in braces; make the weights a column of their own")
	case sparse:
		for pair := range slices.Chunk(fields, 2) {
			column, err := strconv.Atoi(pair[0])
			if err != nil || column < 0 || column >= len(s.cells) || len(pair) < 2 {
				return row{}, s.fault("%s is not an attribute's index followed by a value", Quote(strings.Join(pair, " ")))
			}
			s.cells[column] = s.cell(column, pair[1])
		}
	case len(fields) != len(s.cells):
		return row{}, s.fault("the row has %s, but there are %d attributes; a value with a space or a comma needs quotes", Plural(len(fields), "value"), len(s.cells))
	default:
		for column, field := range fields {
			s.cells[column] = s.cell(column, field)
		}
	}
	return row{cells: s.cells, line: s.line}, nil
}

func (*arffSource) Close() error { return nil }
