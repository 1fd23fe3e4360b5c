package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func cellAt(cells []Cell, column int) Cell {
	if column < len(cells) {
		return cells[column]
	}
	return Cell{}
}

// A likeness says how a cell compares with those below it.
type likeness struct {
	numeric bool // those below are mostly numbers
	full    bool // none of them is blank
	repeats bool // they are a few values, many times over
	recurs  bool // the cell's text is among them
}

func compareWithBelow(cell Cell, below []row, column int) likeness {
	below = below[:min(len(below), 100)]
	seen, numbers, values := map[string]bool{}, 0, 0
	for _, row := range below {
		if other := cellAt(row.cells, column); !other.blank() {
			seen[other.String()], numbers, values = true, numbers+count(isNumber(other)), values+1
		}
	}
	return likeness{numeric: 2*numbers > values, full: values == len(below) && values > 0, repeats: 4*len(seen) <= values && values > 0, recurs: seen[cell.String()]}
}

// holdsValues is true of a row that is like those below it, and so is no header.
func holdsValues(cells []Cell, below []row) bool {
	numeric, numbers, recurring := 0, 0, 0
	for column, cell := range cells {
		if !cell.blank() {
			like := compareWithBelow(cell, below, column)
			numeric, numbers = numeric+count(like.numeric), numbers+count(like.numeric && isNumber(cell))
			recurring += count(like.recurs)
		}
	}
	return isData(cells) || 2*numbers > numeric || numeric == 0 && 2*recurring > filled(cells)
}

// joinHeader finds a header of two rows, of which at is one. It returns the names and the places of its rows.
// Rows of units count as lower ones. With no such header, the names are those of row at.
func joinHeader(head []row, at int, options Options) (names []Cell, first, last int) {
	wanted := nameSet(options.Wanted)
	adjacent := func(lower int) bool {
		return lower > 0 && lower < len(head) && head[lower].line == head[lower-1].line+1 && !slices.ContainsFunc(head[lower].cells, isValue)
	}
	// The table is compared with its header only up to where a joined file repeats that.
	if again := slices.IndexFunc(head[at+1:], func(r row) bool { return slices.Equal(r.cells, head[at].cells) }); again > 1 {
		head = head[:at+1+again]
	}
	names, first, last = head[at].cells, at, at
	switch {
	case adjacent(at) && completes(head[at-1].cells, names, head[at+1:], wanted):
		names, first = joinNames(head[at-1].cells, names, wanted), at-1
	case adjacent(at+1) && isSubheader(names, head[at+1].cells, head[at+2:]):
		names, last = joinNames(names, head[at+1].cells, wanted), at+1
	}
	const tallest = 3 // as survey tools and data loggers write
	for last-first+1 < tallest && adjacent(last+1) && isUnits(head[last+1].cells, head[last+2:], options.Missing) {
		last++
	}
	return names, first, last
}

func isValue(cell Cell) bool { return isNumber(cell) || LooksLikeDate(cell.Text) }

// completes is true where the row above a header holds names that it lacks, or tells its equal names apart.
func completes(upper, lower []Cell, below []row, wanted map[string]bool) bool {
	if filled(upper) < 2 || strings.HasSuffix(upper[firstFilled(upper)].Text, ":") || slices.ContainsFunc(upper, func(c Cell) bool { return LooksLikeDate(c.Text) }) {
		return false
	}
	if matches(lower, wanted) == 0 && matches(upper, wanted) > 0 {
		return true
	}
	seen := map[string]bool{}
	for column := range max(len(upper), len(lower)) {
		name := cellAt(lower, column).Text
		if name != "" && seen[name] || name == "" && !cellAt(upper, column).blank() && compareWithBelow(Cell{}, below, column).full {
			return true
		}
		seen[name] = true
	}
	return false
}

// isSubheader is true where the row under a header names the columns that it leaves blank or names alike, and is unlike the data.
func isSubheader(upper, lower []Cell, below []row) bool {
	fillsGap, unlike := false, false
	for column := range max(len(upper), len(lower)) {
		name, cell := cellAt(upper, column), cellAt(lower, column)
		fillsGap = fillsGap || column > firstFilled(upper) && !cell.blank() && (name.blank() || name.Text == cellAt(upper, column-1).Text)
		like := compareWithBelow(cell, below, column)
		unlike = unlike || cell.blank() && like.full && like.numeric || !cell.blank() && !like.recurs && (like.numeric || like.repeats && like.full)
	}
	return fillsGap && unlike
}

// nearlyNumber matches a value such as "<0.1" or "12 kg", but not a unit such as "1/s" or "10^9/L".
var nearlyNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[<>≤≥~=\s]*-?[\d.,]+(?:$|[^\d.,/^])`) })

// isUnits is true of a row of words, such as "kg" and "cm", above columns of numbers.
func isUnits(cells []Cell, below []row, missing []string) bool {
	units, others := 0, 0
	for column, cell := range cells {
		if cell.blank() || IsFiller(cell.Text) {
			continue
		}
		like := compareWithBelow(cell, below, column)
		if like.recurs || nearlyNumber().MatchString(cell.Text) || cell.form != plainForm || cell.Text[0] == '#' && len(cell.Text) > 1 ||
			slices.ContainsFunc(missing, func(word string) bool { return strings.EqualFold(word, cell.Text) }) {
			return false
		}
		units, others = units+count(like.numeric), others+count(!like.numeric)
	}
	return units > 1 || units == 1 && others == 0
}

// joinNames names each column by its upper name, if that is its own, or else by its lower one, if no other column
// has it, or else by both. An upper name covers the blanks to its right. A wanted name is used in any case.
func joinNames(upper, lower []Cell, wanted map[string]bool) []Cell {
	width := max(len(upper), len(lower))
	groups, uses := make([]string, width), map[string]int{}
	groupSizes := map[string]int{}
	for column := range groups {
		below := cellAt(lower, column).String()
		if groups[column] = cellAt(upper, column).String(); groups[column] == "" && column > 0 && below != "" {
			groups[column] = groups[column-1]
		}
		uses[below]++
		groupSizes[groups[column]]++
	}
	names := make([]Cell, width)
	for column, group := range groups {
		own := cellAt(lower, column).String()
		both := strings.TrimSpace(group + " " + own)
		switch alone := group != "" && groupSizes[group] == 1; {
		case own != group && wanted[loose(both)]:
			names[column].Text = both
		case own == "", own == group, alone && (!wanted[loose(own)] || uses[own] > 1):
			names[column].Text = group
		case uses[own] == 1:
			names[column].Text = own
		default:
			names[column].Text = both
		}
	}
	return names
}
