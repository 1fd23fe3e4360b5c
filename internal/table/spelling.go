package table

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// mostSpellings is how many ways to write its numbers a column remembers. One with more holds no categories.
const mostSpellings = 1 << 11

// A [Mixed] column with more than fewSpellings different numbers or spellings holds amounts, unless they are codes like 007.
const fewSpellings = 64

const mostPaddings = 256

// textCell is the cell of a text as a file holds it.
func textCell(field string) Cell {
	cell := Cell{Text: trim(field)}
	if len(cell.Text) < len(field) {
		cell.padded = field
	}
	return cell
}

// markIndents gives each cell the spaces before its field, which encoding/csv drops. After a field in quotes the count
// includes the quotes, since the library does not tell of them; [Column.Paddings] allows for that.
func (s *textSource) markIndents(record []string) {
	if s.records.Comma == ' ' {
		return
	}
	end := 1
	for i := range s.cells {
		_, start := s.records.FieldPos(i)
		s.cells[i].indent = uint8(min(max(start-end, 0), 63))
		end = start + len(record[i]) + strings.Count(record[i], `"`) + 1
	}
}

// spellings is what a column remembers of how its cells were written, in case they turn out to be labels.
type spellings struct {
	// ZeroPadded is true where a number starts as 007 does.
	ZeroPadded bool
	// Values holds the value of each word that [Column.Spell] made from a number.
	Values map[int]float64

	// MissingTexts holds the first few texts that stood for a missing value.
	MissingTexts []string

	indents  uint64 // has bit n set where a cell had an indent of n and no other space
	paddings map[padding]bool

	// numberOf is, for each row, the place in numberTexts counted from 1, or 0 where [FormatNumber] gives the text.
	numberOf    []uint16
	numberTexts []string
	numberIDs   map[string]uint16
	onlyPadded  bool // other spellings no longer matter
}

// A padding is the space around a cell's text.
type padding struct {
	indent        uint8
	before, after string
}

func (s *spellings) notePadding(cell *Cell) {
	if cell.padded == "" {
		s.indents |= 1 << cell.indent
		return
	}
	before, after, _ := strings.Cut(cell.padded, cell.Text)
	if len(s.paddings) < mostPaddings && !s.paddings[padding{cell.indent, before, after}] {
		s.paddings[padding{cell.indent, strings.Clone(before), strings.Clone(after)}] = true
	}
}

// Paddings lists, as pairs of what stands before and after, the space that a cell may have had around it in the file.
func (c *Column) Paddings() (pairs [][2]string) {
	all := slices.Collect(maps.Keys(c.paddings))
	for indent := range uint8(64) {
		if c.indents>>indent&1 == 1 {
			all = append(all, padding{indent: indent})
		}
	}
	for _, p := range all {
		const quotes = 2
		for _, indent := range []int{0, int(p.indent), max(0, int(p.indent)-quotes)} {
			if pair := [2]string{strings.Repeat(" ", indent) + p.before, p.after}; pair != [2]string{} {
				pairs = append(pairs, pair)
			}
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return slices.Compact(pairs)
}

func (s *spellings) noteMissing(text string) {
	if text != "" && len(s.MissingTexts) < fewSpellings && !slices.Contains(s.MissingTexts, text) {
		s.MissingTexts = append(s.MissingTexts, strings.Clone(text))
	}
}

func (c *Column) noteNumber(row int, cell *Cell) {
	if c.mode == Mixed && !c.onlyPadded && (row == 4*fewSpellings || len(c.numberTexts) > fewSpellings) {
		first := slices.DeleteFunc(slices.Clone(c.chunks[0]), math.IsNaN)
		slices.Sort(first)
		c.onlyPadded = max(len(slices.Compact(first)), len(c.numberTexts)) > fewSpellings
	}
	text := cell.Text
	if !IsZeroPadded(text) && (c.onlyPadded || isShortest(text)) {
		return
	}
	id, known := c.numberIDs[text]
	if !known {
		if len(c.numberTexts) == mostSpellings {
			c.numberOf, c.numberTexts, c.numberIDs = nil, nil, nil
			return
		}
		text = strings.Clone(text)
		c.numberTexts, c.ZeroPadded = append(c.numberTexts, text), c.ZeroPadded || IsZeroPadded(text)
		id = uint16(len(c.numberTexts))
		c.numberIDs[text] = id
	}
	c.numberOf = append(append(c.numberOf, make([]uint16, row-len(c.numberOf))...), id)
}

// IsZeroPadded is true of a text that starts as 007 does.
func IsZeroPadded(text string) bool { return len(text) > 1 && text[0] == '0' && isDigit(text[1]) }

// isShortest is true only of texts that [FormatNumber] gives back from their value, and of the empty one.
// A text such as "1.234" may be a thousand and more, so it is not among them.
func isShortest(text string) bool {
	const exactDigits = 15
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > exactDigits || !isDigit(digits[0]) || IsZeroPadded(digits) {
		return text == ""
	}
	last, fraction := digits[len(digits)-1], false
	for i := range len(digits) {
		if digits[i] == '.' {
			fraction = true
		} else if !isDigit(digits[i]) {
			return false
		}
	}
	return !fraction || last != '0' && last != '.' && (len(digits) < 5 || digits[0] == '0' || digits[len(digits)-4] != '.')
}

// moveSpelling follows a row that moves up.
func (s *spellings) moveSpelling(to, from int) {
	if to < len(s.numberOf) {
		s.numberOf[to] = s.numberID(from)
	}
}

func (s *spellings) numberID(row int) uint16 {
	if row < len(s.numberOf) {
		return s.numberOf[row]
	}
	return 0
}

// NumberText is the number in a row, as it was written.
func (c *Column) NumberText(row int) string {
	if id := c.numberID(row); id > 0 {
		return c.numberTexts[id-1]
	}
	return c.Format(c.At(row))
}

// Spell turns the column's numbers into words, as they were written: 1.1 and 1.10 are two, and so are 7 and 007.
func (c *Column) Spell() {
	type number struct {
		value float64
		id    uint16
	}
	words := map[number]float64{}
	c.Values, c.mode = map[int]float64{}, Mixed
	for row, value := range c.All() {
		if math.IsNaN(value) {
			continue
		}
		n := number{value, c.numberID(row)}
		word, known := words[n]
		if !known {
			if word = c.word(c.NumberText(row)); !c.Overflowed {
				words[n], c.Values[WordOf(word)] = word, value
			}
		}
		c.Set(row, word)
	}
}
