package table

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/myriad/myriad/internal/badinput"
)

// Largest is the largest size of a number. It leaves float32 room to scale it.
const Largest = 1e30

// Kind is what a cell holds.
type Kind uint8

// The kinds.
const (
	Missing Kind = iota
	Number
	Word
)

// Fillers are missing values among numbers, and categories among words.
var Fillers = []string{"-", "--", "---", "–", "—", ".", "..", "none", "nil", "nat", "missing", "n.a.", "na", "nan"}

// IsFiller reports whether a word stands for a missing value in a column of numbers.
func IsFiller(word string) bool { return slices.Contains(Fillers, strings.ToLower(word)) }

// numbers is what a reader knows of how its file writes numbers.
type numbers struct {
	marks          []byte // each column's decimal mark, or 0 while it is unknown
	shown          []byte // the mark that each column's numbers in the head call for, or 0
	point, comma   bool   // some column is known to have that mark
	settle         Settler
	doubtPoints    bool
	missingWords   []string
	missingNumbers []float64
}

// NumbersAmong gives the values of those words that are numbers, as [NumberIn] reads them.
func NumbersAmong(words []string, mark byte) (values []float64) {
	for _, word := range words {
		if value, ok := NumberIn(word, mark); ok {
			values = append(values, value)
		}
	}
	return values
}

// NumberIn is the value of a text under a decimal mark, where 0 is the point, or else under the other mark.
func NumberIn(text string, mark byte) (float64, bool) {
	if mark != ',' {
		mark = '.'
	}
	if value, ok := parseNumber(text, mark); ok {
		return value, true
	}
	return parseNumber(text, '.'+','-mark)
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// IsMissing reports whether a cell is blank or one of the spellings of a missing value.
func (r *Reader) IsMissing(cell Cell) bool {
	if cell.Typed {
		return cell.Number != cell.Number || r.isMissingCode(cell.Number, cell.form)
	}
	return IsMissingText(cell.Text, r.missingWords, r.missingNumbers)
}

// isMissingCode compares in the precision that a number was stored in, since no float32 equals −999.9.
func (r *Reader) isMissingCode(value float64, stored form) bool {
	for _, code := range r.missingNumbers {
		if code == value || stored == singleForm && float32(code) == float32(value) {
			return true
		}
	}
	return false
}

// IsMissingText reports whether a text is one of some words, in nearly any letter case, or one of some numbers, as "-999.0" is.
func IsMissingText(text string, words []string, numbers []float64) bool {
	if len(numbers) > 0 && !IsZeroPadded(text) {
		if mark, ambiguous := markOf(text); !ambiguous {
			if value, ok := NumberIn(text, mark); ok && slices.Contains(numbers, value) {
				return true
			}
		}
	}
	if text == "Na" || text == "Nan" { // an element and a name; no program writes a missing value so
		return slices.Contains(words, text)
	}
	return IsAmong(text, words)
}

// IsAmong reports whether a text is one of some words, in any letter case.
func IsAmong(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
}

// Value reads a cell of the row that Next last returned. The value is NaN unless the kind is Number.
func (r *Reader) Value(column int, cell Cell) (float64, Kind, error) {
	value, ok := cell.Number, cell.Typed
	if !ok {
		mark := r.marks[column]
		if mark == 0 {
			var err error
			if mark, err = r.markFor(column, cell.Text); err != nil {
				return 0, Word, err
			}
		}
		value, ok = parseNumber(cell.Text, mark)
	}
	switch {
	case !ok && !r.IsMissing(cell):
		return math.NaN(), Word, nil
	case !ok, value != value, r.isMissingCode(value, cell.form):
		return math.NaN(), Missing, nil
	case value == 0:
		return 0, Number, nil // not −0
	}
	return value, Number, nil
}

// CheckSize refuses a number that cannot be trained on.
func (r *Reader) CheckSize(line, column int, value float64) error {
	if math.Abs(value) > Largest {
		return badinput.At(r.CellPlace(line, column), "%g is out of range: numbers must lie within ±%g; mend it or list it under missing", value, Largest)
	}
	return nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(cell Cell) bool {
	_, point := parseNumber(cell.Text, '.')
	_, comma := parseNumber(cell.Text, ',')
	return cell.Typed || point || comma
}

// parseNumber reads a number as programs write it, or as spreadsheets show it: "-1 234,5", "($1,200.00)", "12%".
func parseNumber(text string, mark byte) (float64, bool) {
	if text == "" {
		return 0, false
	}
	if value, ok := parseShort(text, mark); ok {
		return value, true
	}
	if isPlain(text, mark) && text[len(text)-1] != '-' {
		if mark == '.' {
			return parseFloat(text)
		}
		var buffer [32]byte
		digits := append(buffer[:0], text...)
		if at := strings.IndexByte(text, mark); at >= 0 {
			digits[at] = '.'
		}
		return parseFloat(string(digits))
	}
	return parseFormatted(text, mark)
}

// parseShort reads most cells in one pass: a sign and up to 15 digits, with either mark among them. Those digits and the
// power of ten are exact in float64, so their quotient is the nearest float64, as strconv would give.
func parseShort(text string, mark byte) (float64, bool) {
	const exactDigits = 15
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) > exactDigits || digits == "" || !isDigit(digits[0]) {
		return 0, false
	}
	whole, places := int64(0), -1
	for i := range len(digits) {
		if c := digits[i]; isDigit(c) {
			whole = 10*whole + int64(c-'0')
		} else if c == mark && places < 0 {
			places = len(digits) - 1 - i
		} else {
			return 0, false
		}
	}
	value := float64(whole) / math.Pow10(max(places, 0))
	if negative {
		value = -value
	}
	return value, true
}

func isPlain(text string, mark byte) bool {
	for i := range len(text) {
		if c := text[i]; c-'0' > 9 && c != mark && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return false
		}
	}
	return true
}

func parseFloat(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func parseFormatted(text string, mark byte) (float64, bool) {
	isOrnament := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) }
	sign, exponent := "", ""
	text = strings.TrimFunc(width.Fold.String(text), isOrnament)
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		sign, text = "-", text[1:len(text)-1]
	} else if rest, ok := strings.CutPrefix(text, "−"); ok {
		sign, text = "-", rest
	} else if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[:1], text[1:]
	} else if rest, ok := strings.CutSuffix(text, "-"); ok && strings.IndexByte(rest, mark) >= 0 { // "65-" is more likely a range
		sign, text = "-", rest
	}
	if rest, ok := strings.CutSuffix(text, "%"); ok {
		exponent, text = "e-2", rest
	}
	text = strings.TrimFunc(text, isOrnament)
	if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") {
		return parseFloat(sign + text)
	}
	if text == "" || !isDigit(text[0]) && text[0] != mark {
		return 0, false
	}
	whole, fraction, _ := strings.Cut(text, string(rune(mark)))
	whole, ok := ungroup(whole)
	if !ok || whole+fraction == "" || !isPlain(fraction, '0') {
		return 0, false
	}
	return parseFloat(sign + whole + "." + fraction + exponent)
}

// ungroup takes the separators out of 1,234,567 or 12,34,567.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if at < 0 {
		return whole, true
	}
	for _, separator := range []string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		if !strings.HasPrefix(whole[at:], separator) {
			continue
		}
		groups := strings.Split(whole, separator)
		ok := at >= 1 && at <= 3 && whole[0] != '0' && len(groups[len(groups)-1]) == 3
		for _, group := range groups[1:] {
			ok = ok && (len(group) == 3 || len(group) == 2 && separator == ",") && strings.Trim(group, "0123456789") == ""
		}
		return strings.Join(groups, ""), ok
	}
	return "", false
}
