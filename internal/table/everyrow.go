package table

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// everyRow is the state of a reader under [Options.EveryRow].
type everyRow struct {
	keepsEveryRow bool
	// InFooter is true from the first row that would otherwise have been passed over as totals or a remark.
	InFooter bool

	emptyDue  int    // rows of empty cells to return before held
	held      []Cell // the next row that holds anything
	belowLast row    // counts the blank rows at the end of the file
	ended     bool
}

// noteEmptyRows counts the rows of empty cells between the last row and the next.
func (r *Reader) noteEmptyRows(next row) {
	if r.sparse || len(r.Header) == 1 { // a sheet does not store such a row, and with one column it is an empty line
		r.emptyDue += max(0, next.line-max(r.line, r.headerLine)-1)
	} else {
		r.emptyDue += next.emptyAbove
	}
}

// nextOfEveryRow puts the rows of empty cells back among the others.
func (r *Reader) nextOfEveryRow() (cells []Cell, err error) {
	if r.held == nil && !r.ended {
		r.held, err = r.nextFilled()
		switch r.ended = errors.Is(err, io.EOF); {
		case !r.ended && err != nil:
			return nil, err
		case !r.ended, r.sparse, r.InFooter: // a sheet often has formatted, empty rows below its table
		case len(r.Header) == 1:
			r.emptyDue += r.belowLast.blanksAbove
		default:
			r.emptyDue += r.belowLast.emptyAbove
		}
	}
	switch {
	case r.emptyDue > 0:
		r.emptyDue--
		return make([]Cell, len(r.Header)), nil
	case r.ended:
		return nil, io.EOF
	}
	cells, r.held = r.held, nil
	return cells, nil
}

// keepFooter leaves in the queue, which holds the footer, the rows that could be data: all above the first plain remark.
func (r *Reader) keepFooter() {
	end := slices.IndexFunc(r.queue, func(next row) bool {
		first := next.cells[0].Text
		plain := next.blanksAbove > 0 || strings.ContainsAny(first, ":#`") || len(next.cells) < len(r.Header) && !r.sparse
		return plain && r.isRemark(next.cells) && !r.isTotal(next.cells)
	})
	if end >= 0 {
		r.note("passed over the footer from line %d, %s", r.queue[end].line, Quote(r.queue[end].cells[0].Text))
		r.queue = r.queue[:end]
	}
	for i, next := range r.queue {
		r.queue[i].cells = append(next.cells, make([]Cell, max(0, len(r.Header)-len(next.cells)))...)
	}
	r.settled, r.InFooter = len(r.queue), true
}
