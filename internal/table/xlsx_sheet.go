package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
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

// A sheetSource streams a worksheet's cells. It gives stored values, which have all their digits.
type sheetSource struct {
	book    *workbook
	part    string
	decoder *xml.Decoder
	cells   []Cell
	line    int
	ahead   int // the line of the row in cells, while it has not been returned
	ended   bool
	// merges are the merged ranges that have not begun, by their first row. spans are those that have.
	merges, spans []merge
	// computed is true once some formula has had a result other than 0. zeros is true where none has.
	computed, zeros bool
	aggregates      map[string]bool // by the index of a shared formula
}

// A merge is a range of cells that shows the value of its first. Rows count from 1, and columns from 0.
type merge struct {
	top, bottom, left, right int
	value                    Cell
}

func (b *workbook) read(s sheet, options Options) (*Reader, error) {
	from, err := b.stream(s.part)
	if err == nil {
		from.merges, err = b.merges(s.part)
	}
	if err != nil {
		return nil, badinput.At(b.name, "the xlsx file is damaged: %w", err)
	}
	return newReader(b.name, from, layout{sparse: true}, options)
}

func (b *workbook) stream(part string) (*sheetSource, error) {
	content, err := b.open(part)
	if err != nil {
		return nil, err
	}
	return &sheetSource{book: b, part: part, decoder: xml.NewDecoder(content), aggregates: map[string]bool{}}, nil
}

var mergeTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(?:\w+:)?mergeCell\s+ref=["'](\w+):(\w+)`) })

// merges finds a sheet's merged ranges. They come after its cells, so this is a pass of its own, which parses no XML.
func (b *workbook) merges(part string) (merges []merge, err error) {
	content, err := b.open(part)
	if err != nil {
		return nil, err
	}
	pieces := bufio.NewScanner(content)
	pieces.Buffer(make([]byte, 64<<10), longestRow)
	pieces.Split(func(data []byte, _ bool) (int, []byte, error) { // a piece ends with a whole tag
		if end := bytes.LastIndexByte(data, '>') + 1; end > 0 {
			return end, data[:end], nil
		}
		return 0, nil, nil
	})
	for pieces.Scan() {
		if !bytes.Contains(pieces.Bytes(), []byte("mergeCell")) {
			continue
		}
		for _, corners := range mergeTag().FindAllStringSubmatch(pieces.Text(), -1) {
			var m merge
			m.left, m.top = position(corners[1])
			if m.right, m.bottom = position(corners[2]); m.left >= 0 && m.right < MaxColumns {
				merges = append(merges, m)
			}
		}
	}
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return merges, pieces.Err()
}

// position reads a cell's reference: "B7" is column 1 and row 7. The column is −1 where there is none.
func position(reference string) (column, row int) {
	for ; reference != "" && reference[0]-'A' < 26; reference = reference[1:] {
		column = min(26*column+int(reference[0]-'A')+1, MaxColumns+1)
	}
	if reference != "" {
		row, _ = strconv.Atoi(reference)
	}
	return column - 1, row
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// next gives a blank row for each one that the file leaves out.
func (s *sheetSource) next() (row, error) {
	if s.ahead == 0 {
		if err := s.readRow(); errors.Is(err, errSheetEnd) {
			return row{}, io.EOF
		} else if err != nil {
			return row{}, badinput.At(s.book.name, "the xlsx file is damaged after line %d: %v", s.line, err)
		}
	}
	if s.line++; s.line < s.ahead {
		return row{line: s.line}, nil
	}
	s.ahead = 0
	s.fillMerges()
	return row{cells: s.cells, line: s.line}, nil
}

var errSheetEnd = errors.New("the sheet has ended")

// readRow reads the next stored row into cells, and its line into ahead.
func (s *sheetSource) readRow() error {
	const lastLine = 1 << 24 // Excel stops at 2^20
	s.cells = s.cells[:0]
	for column := -1; !s.ended; {
		token, err := s.decoder.RawToken()
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "row":
				line, _ := strconv.Atoi(attribute(element, "r"))
				if s.ahead = max(line, s.line+1); line > lastLine {
					return fmt.Errorf("a row has the number %d", line)
				}
			case "c":
				at, _ := position(attribute(element, "r"))
				if column = min(column+1, MaxColumns); at >= 0 {
					column = at
				}
				cell, err := s.readCell(element, column)
				if err != nil {
					return err
				}
				s.set(column, cell)
			}
		case xml.EndElement:
			if element.Name.Local == "row" {
				return nil
			}
			s.ended = element.Name.Local == "sheetData" || element.Name.Local == "worksheet"
		}
	}
	return errSheetEnd
}

func (s *sheetSource) set(column int, cell Cell) {
	if cell.blank() {
		return
	}
	for len(s.cells) <= column {
		s.cells = append(s.cells, Cell{})
	}
	s.cells[column] = cell
}

// readCell reads a <c> element: a value <v> or a string's <t>s, and perhaps a formula <f>.
func (s *sheetSource) readCell(start xml.StartElement, column int) (Cell, error) {
	var value, formula, inside, shared string
	var hasFormula, phonetic bool
	for done := false; !done; {
		token, err := s.decoder.RawToken()
		if err != nil {
			return Cell{}, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if inside = token.Name.Local; inside == "f" {
				hasFormula, shared = true, attribute(token, "si")
			}
			phonetic = phonetic || inside == "rPh" // it follows the text
		case xml.CharData:
			if inside == "v" || inside == "t" && !phonetic {
				value += string(token)
			} else if inside == "f" {
				formula += string(token)
			}
		case xml.EndElement:
			inside, done = "", token.Name.Local == "c"
		}
	}
	kind := attribute(start, "t")
	if hasFormula && s.isUnsaved(kind, value) {
		if formula != "" {
			s.aggregates[shared] = aggregatesColumn(formula, column)
		}
		if s.aggregates[shared] {
			return Cell{}, nil
		}
		return Cell{Text: "=" + formula, form: unsavedForm}, nil
	}
	text := value
	switch value = strings.TrimSpace(value); {
	case value == "":
		return Cell{}, nil
	case kind == "s":
		at, err := strconv.Atoi(value)
		if err != nil || at < 0 || at >= len(s.book.strings) {
			return Cell{}, fmt.Errorf("there is no shared string %s", Quote(value))
		}
		return textCell(s.book.strings[at]), nil
	case kind == "b":
		return truthCell(value == "1" || value == "true"), nil
	case kind == "" || kind == "n":
		style, _ := strconv.Atoi(cmp.Or(attribute(start, "s"), "0"))
		return s.book.numberCell(value, style), nil
	}
	return textCell(richText{Whole: text}.String()), nil // a string, an error such as #N/A, or a date as text
}

// isUnsaved reports whether a formula's stored result is none. Programs that cannot compute formulas store nothing,
// as openpyxl does, or store 0 for all and ask for them to be computed on opening, as XlsxWriter does.
func (s *sheetSource) isUnsaved(kind, value string) bool {
	if value == "" {
		return kind != "str"
	}
	if s.computed = s.computed || value != "0"; s.computed || !s.book.recomputes {
		return false
	}
	if !s.zeros {
		if ahead, err := s.book.stream(s.part); err == nil {
			ahead.zeros = true
			for !ahead.computed && ahead.readRow() == nil {
			}
			s.computed, s.zeros = ahead.computed, !ahead.computed
		}
	}
	return s.zeros
}

var aggregate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^=?[\w.]+\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?\d+\)$`)
})

// aggregatesColumn is true of a formula such as SUM(B2:B9) in column B, which is no value of a row of data.
func aggregatesColumn(formula string, column int) bool {
	corners := aggregate().FindStringSubmatch(formula)
	if corners == nil || corners[1] != corners[2] {
		return false
	}
	at, _ := position(corners[1])
	return at == column
}

// fillMerges gives each cell of a merged range the range's value. A row with nothing of its own stays blank,
// and a range that is all of its row, such as a title, stays one cell.
func (s *sheetSource) fillMerges() {
	for ; len(s.merges) > 0 && s.merges[0].top <= s.line; s.merges = s.merges[1:] {
		if m := s.merges[0]; m.top == s.line && m.left < len(s.cells) {
			m.value = s.cells[m.left]
			s.spans = append(s.spans, m)
		}
	}
	s.spans = slices.DeleteFunc(s.spans, func(m merge) bool { return m.bottom < s.line })
	if len(s.spans) == 0 {
		return
	}
	own := filled(s.cells)
	for _, m := range s.spans {
		if own == 0 || own == 1 && m.top == s.line {
			continue
		}
		for column := m.left; column <= m.right; column++ {
			s.set(column, m.value)
		}
	}
}

func (*sheetSource) Close() error { return nil }

func truthCell(value bool) Cell {
	if value {
		return Cell{Text: "true"}
	}
	return Cell{Text: "false"}
}
