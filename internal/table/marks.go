package table

import (
	"cmp"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// learnNumbers gives each column the decimal mark that most of its numbers in the head call for.
func (r *Reader) learnNumbers(options Options) {
	r.missingWords, r.doubtPoints = options.Missing, options.DoubtPoints
	r.marks, r.shown = make([]byte, len(r.Header)), make([]byte, len(r.Header))
	for column := range r.marks {
		if options.Decimal != "" {
			r.shown[column] = options.Decimal[0]
		} else {
			r.shown[column] = r.markInHead(column)
		}
		r.point, r.comma = r.point || r.shown[column] == '.', r.comma || r.shown[column] == ','
	}
	copy(r.marks, r.shown)
	if r.comma && options.Decimal == "" {
		r.note("read commas as decimal marks")
	}
	if r.missingNumbers = options.MissingNumbers; r.missingNumbers == nil {
		r.missingNumbers = NumbersAmong(options.Missing, r.CommonMark())
	}
}

func (r *Reader) markInHead(column int) byte {
	const enough = 20
	lead := 0 // of the point over the comma
	for i := 0; i < len(r.queue) && max(lead, -lead) < enough; i++ {
		if cells := r.queue[i].cells; column < len(cells) && !cells[column].Typed {
			mark, _ := markOf(cells[column].Text)
			lead += count(mark == '.') - count(mark == ',')
		}
	}
	return [...]byte{',', 0, '.'}[1+cmp.Compare(lead, 0)]
}

// CommonMark is the decimal mark of all columns that show one, or 0.
func (r *Reader) CommonMark() byte {
	return [...]byte{',', 0, '.'}[1+count(r.point)-count(r.comma)]
}

// Mark is the decimal mark of a column in the rows read so far. Where it has none, it is that of the other columns, or 0.
func (r *Reader) Mark(column int) byte { return cmp.Or(r.marks[column], r.CommonMark()) }

// ShownMark is the decimal mark that a column's own first rows call for, or 0.
func (r *Reader) ShownMark(column int) byte { return r.shown[column] }

// A Settler picks the decimal mark of a column whose first number with a mark is like "1.234", or returns 0 to refuse it.
// It gets the number's value under each mark, and the mark that the rest of the file suggests, or 0.
type Settler func(column int, underPoint, underComma float64, suggested byte) byte

// SettleBy lets what is known from outside the file decide between decimal marks.
func (r *Reader) SettleBy(settle Settler) { r.settle = settle }

// markOf is the one decimal mark under which a text is a number, or 0. "1,234" is ambiguous.
func markOf(text string) (mark byte, ambiguous bool) {
	if !strings.ContainsAny(text, ".,") {
		return 0, false
	}
	_, point := parseNumber(text, '.')
	_, comma := parseNumber(text, ',')
	switch {
	case point == comma:
		return 0, point
	case point:
		return '.', false
	}
	return ',', false
}

// markFor is the decimal mark for a cell of a column whose own is still unknown.
func (r *Reader) markFor(column int, text string) (byte, error) {
	mark, ambiguous := markOf(text)
	if mark == 0 && !ambiguous {
		return '.', nil
	}
	if ambiguous {
		if mark = r.suggestedMark(text); r.settle != nil {
			underPoint, _ := parseNumber(text, '.')
			underComma, _ := parseNumber(text, ',')
			mark = r.settle(column, underPoint, underComma, mark)
		}
	}
	if mark == 0 {
		return 0, badinput.At(r.CellPlace(r.line, column), `%s could have a decimal mark or a thousands separator; set decimal to "." or ","`, Quote(text))
	}
	r.marks[column] = mark
	return mark, nil
}

// suggestedMark is the mark that the other columns give an ambiguous text, or 0.
// The delimiter is evidence too: commas go with decimal points, and semicolons with decimal commas.
func (r *Reader) suggestedMark(text string) byte {
	doubt := r.delimiter == ';' || r.doubtPoints && (r.delimiter != ',' || len(r.Header) == 1)
	switch hasPoint := strings.Contains(text, "."); {
	case r.point && !r.comma, hasPoint && !r.comma && !doubt, hasPoint && r.point && r.delimiter == ',':
		return '.'
	case r.comma && !r.point && (!hasPoint || r.delimiter != ','):
		return ','
	}
	return 0
}
