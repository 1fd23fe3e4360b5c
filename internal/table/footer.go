package table

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
)

// A footer has at most this many rows, of which one holds totals.
const longestFooter = 20

var totalWords = []string{"total", "totals", "grand total", "sum"}

// nextAboveFooter ends the table early where only totals and remarks remain.
func (r *Reader) nextAboveFooter() (row, error) {
	if len(r.queue) == 0 {
		next, err := r.read()
		if err != nil || !r.isTotal(next.cells) && !r.isRemark(next.cells) {
			return next, err
		}
		r.queue = append(r.queue, next.clone())
	}
	for ahead, totals := 0, 0; r.settled == 0; ahead++ {
		if ahead == len(r.queue) {
			if err := r.readAhead(); errors.Is(err, io.EOF) && r.keepsEveryRow {
				r.keepFooter()
				return r.nextAboveFooter()
			} else if errors.Is(err, io.EOF) {
				first := r.queue[0]
				r.note("passed over the footer from line %d, %s", first.line, Quote(first.cells[firstFilled(first.cells)].Text))
				r.queue = nil
				return row{}, io.EOF
			} else if err != nil {
				return row{}, err
			}
		}
		total := r.isTotal(r.queue[ahead].cells)
		if totals += count(total); ahead == longestFooter || totals > 1 || !total && !r.isRemark(r.queue[ahead].cells) {
			r.settled, r.totalsAreData = ahead+1, r.totalsAreData || totals > 0
		}
	}
	next := r.queue[0]
	r.queue, r.settled = r.queue[1:], r.settled-1
	return next, nil
}

func (r *Reader) isTotal(cells []Cell) bool {
	if r.strict || r.totalsAreData || len(r.Header) == 1 {
		return false
	}
	text := strings.TrimSuffix(cells[firstFilled(cells)].Text, ":")
	return slices.ContainsFunc(totalWords, func(word string) bool { return strings.EqualFold(word, text) }) && !r.isLikeData(cells)
}

// isLikeData is true of a row that fills the columns as the first rows do, with numbers no larger than theirs.
// Total is also a brand. Where such a row is a total after all, [Frame.DropTotals] finds that from its sums.
func (r *Reader) isLikeData(cells []Cell) bool {
	for column, size := range r.sizes {
		cell := cellAt(cells, column)
		value, isNumber := anyNumber(cell)
		if cell.blank() && size.always || isNumber && math.Abs(value) > size.largest || size.largest > 0 && !isNumber && !cell.blank() {
			return false
		}
	}
	return true
}

// A columnSize describes a column's cells in the first rows.
type columnSize struct {
	largest float64
	always  bool // none is blank
}

func (r *Reader) learnSizes() {
	r.sizes = slices.Repeat([]columnSize{{always: true}}, len(r.Header))
	for _, row := range r.queue[:min(len(r.queue), 100)] {
		if labelOf(row.cells[firstFilled(row.cells)].Text) != noLabel || r.isRemark(row.cells) {
			continue
		}
		for column := range r.sizes {
			cell, size := cellAt(row.cells, column), &r.sizes[column]
			value, _ := anyNumber(cell)
			size.largest, size.always = max(size.largest, math.Abs(value)), size.always && !cell.blank()
		}
	}
}

// anyNumber reads a cell under whichever decimal mark makes it a number, the point first.
func anyNumber(cell Cell) (float64, bool) {
	if cell.Typed {
		return cell.Number, true
	}
	if value, ok := parseNumber(cell.Text, '.'); ok {
		return value, true
	}
	return parseNumber(cell.Text, ',')
}

// isRemark is true of a phrase that stands alone in its row.
func (r *Reader) isRemark(cells []Cell) bool {
	if r.strict || len(cells) >= len(r.Header) && len(r.Header) <= 2 || firstFilled(cells[1:]) >= 0 {
		return false
	}
	return strings.ContainsAny(cells[0].Text, " :#`") && !isNumber(cells[0]) && !LooksLikeDate(cells[0].Text)
}

func (r *Reader) isComment(cells []Cell) bool {
	return len(cells) < len(r.Header) && !r.sparse && strings.HasPrefix(cells[0].Text, "# ")
}

// isRule is true of the dashes under the header of a Markdown table or of a database's listing.
func isRule(cells []Cell) bool {
	for _, cell := range cells {
		if !cell.blank() && (len(cell.Text) < 3 || strings.Trim(cell.Text, "-=:+") != "") {
			return false
		}
	}
	return true
}

// repeatsHeader finds the seams of files that were joined end to end.
func (r *Reader) repeatsHeader(cells []Cell) bool {
	return len(cells) > 1 && slices.ContainsFunc(r.headerRows, func(header []Cell) bool {
		return slices.EqualFunc(cells, header, func(a, b Cell) bool { return a.Text == b.Text && a.Number == b.Number }) &&
			slices.ContainsFunc(cells, func(cell Cell) bool { return cell.Text != "" && !isNumber(cell) })
	})
}
