package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// fewRows is the least number of rows whose values say anything about a column.
const fewRows = 8

var (
	identifierWords = []string{"id", "uuid", "guid"}
	// serialWords name identifiers only where the values hardly repeat.
	serialWords = []string{"index", "idx", "key", "no", "nr", "number", "code", "row", "rownames", "serial", "#"}
	dateWords   = []string{"date", "datetime", "timestamp"}
	// eventWords name dates only where the values are in the range of recent ones.
	eventWords = []string{"time", "day", "month", "at", "on", "start", "end", "since", "created", "updated", "modified", "joined", "opened", "closed"}
)

// suspect gives the reason, if there is one, why a column's name or values are those of an identifier, a date or a split.
func suspect(column *table.Column, c census) string {
	words := nameWords(column.Name)
	last := words[len(words)-1]
	switch {
	case c.words > c.numbers && holdsDates(column):
		return isDate
	case (slices.Contains(dateWords, last) || slices.Contains(dateWords, words[0])) && c.numeric() && holdsDateNumbers(column):
		return isDate
	case slices.Contains(eventWords, last) && mayBeDates(column, c):
		return isDate
	case c.fractions && c.numeric():
		return ""
	case slices.Contains(identifierWords, last), words[0] == "id":
		return isIdentifier
	case c.numbers > 0 && 4*c.words > c.numbers && len(column.Words) > manyValues && 2*len(column.Words) > c.words:
		return isFreeText // codes, such as ticket numbers, of which some or most are all digits
	case namesParts(column, c):
		return isParts
	case c.words > 0 || c.numbers < fewRows:
		return ""
	case slices.Contains(serialWords, last) && hardlyRepeats(column):
		return isIdentifier
	case countsRows(column):
		return isCounter
	case holdsCompactDates(column):
		return isDate
	}
	return ""
}

// nameWords cuts "PassengerId" and "passenger_id" into "passenger" and "id".
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '#' })
	if len(words) == 0 {
		return []string{name}
	}
	return words
}

// namesParts is true of a column that holds only words like "train" and "test", and more than one of them.
func namesParts(column *table.Column, c census) bool {
	parts := map[kernels.Part]bool{}
	for _, word := range column.Words {
		part, known := partNames[table.Fold(word)]
		if !known {
			return false
		}
		parts[part] = true
	}
	return c.numbers == 0 && len(parts) > 1
}

func holdsDates(column *table.Column) bool {
	sample := column.Words[:min(len(column.Words), 100)]
	dates := 0
	for _, word := range sample {
		dates += count(table.LooksLikeDate(word))
	}
	return 2*dates > len(sample)
}

// everyNumber reports whether a test holds for all of a column's numbers.
func everyNumber(column *table.Column, test func(value float64) bool) bool {
	for _, value := range column.All() {
		if value == value && !test(value) {
			return false
		}
	}
	return true
}

// holdsDateNumbers is true of a spreadsheet's day numbers, and of anything larger, such as seconds since 1970.
func holdsDateNumbers(column *table.Column) bool {
	return everyNumber(column, func(value float64) bool { return value >= 10_000 })
}

// mayBeDates is true of many whole numbers that all fall in the years 2000 to 2040, as a spreadsheet's days or as seconds since 1970.
func mayBeDates(column *table.Column, c census) bool {
	return c.distinct >= fewRows && !c.fractions && everyNumber(column, func(value float64) bool {
		return value >= 36526 && value <= 51136 || value >= 946684800 && value <= 2208988800
	})
}

// mayBeIdentifiers is true of whole numbers that hardly repeat, and either have one length of five digits or more,
// or fill their range as shuffled row numbers do.
func mayBeIdentifiers(column *table.Column, c census) bool {
	if c.distinct < fewRows || c.fractions {
		return false
	}
	least, most := math.Inf(1), math.Inf(-1)
	for _, value := range column.All() {
		if value == value {
			least, most = min(least, value), max(most, value)
		}
	}
	long := least >= 10_000 && len(table.FormatNumber(least)) == len(table.FormatNumber(most))
	dense := c.distinct > manyValues && most-least < 2*float64(c.numbers) && !countsRows(column)
	return (long || dense) && hardlyRepeats(column)
}

// holdsCompactDates is true of numbers like 20241231.
func holdsCompactDates(column *table.Column) bool {
	return everyNumber(column, func(value float64) bool {
		month, day := int(value)/100%100, int(value)%100
		return value > 1900e4 && value < 2100e4 && month >= 1 && month <= 12 && day >= 1 && day <= 31
	})
}

// countsRows is true of whole numbers that rise from row to row, nearly always by one.
func countsRows(column *table.Column) bool {
	rows, steps, previous := 0, 0, 0.0
	rising := everyNumber(column, func(value float64) bool {
		ok := rows == 0 || value > previous
		rows, steps, previous = rows+1, steps+count(rows > 0 && value == previous+1), value
		return ok
	})
	return rising && 4*steps >= 3*(rows-1)
}

func hardlyRepeats(column *table.Column) bool {
	const sample = 10_000
	seen, rows := map[float64]bool{}, 0
	everyNumber(column, func(value float64) bool {
		seen[value], rows = true, rows+1
		return rows < sample
	})
	return 10*len(seen) >= 9*rows
}

// countDifferent counts a column's different numbers, up to MaxCategories + 1.
func countDifferent(column *table.Column) int {
	seen := map[float64]bool{}
	everyNumber(column, func(value float64) bool {
		seen[value] = true
		return len(seen) <= MaxCategories
	})
	return len(seen)
}

// isPaddedCode is true of whole numbers of which some have leading zeros, as postal codes do.
func isPaddedCode(column *table.Column, c census) bool {
	return column.ZeroPadded && !c.fractions && c.least >= 0
}

// takeAsCodes reports whether a column's numbers are codes that repeat enough to be labels. Then it empties the fillers among them.
func (l *loader) takeAsCodes(column *table.Column, c census) bool {
	if !isPaddedCode(column, c) || !c.numeric() || tooManyCategories(countDifferent(column)+len(column.Words), c.numbers+c.words) {
		return false
	}
	l.emptyFillers(column)
	l.note("took the numbers of %s as codes, since some have leading zeros; if they are amounts, list it under numeric", columnName(column))
	return true
}

// noteMissingCodes names a number such as −9999 that lies further from all others than those lie from one another.
func (l *loader) noteMissingCodes(column *table.Column, c census) {
	looksLikeMissingCode := func(value float64) bool { return missingCodes.MatchString(column.Format(value)) }
	if c.distinct < 3 || !looksLikeMissingCode(c.least) && !looksLikeMissingCode(c.most) {
		return
	}
	for _, code := range []float64{c.least, c.most} {
		if !looksLikeMissingCode(code) {
			continue
		}
		rows, least, most := 0, math.Inf(1), math.Inf(-1)
		for _, value := range column.All() {
			if value == code {
				rows++
			} else if value == value && (value != c.least && value != c.most || !looksLikeMissingCode(value)) {
				least, most = min(least, value), max(most, value)
			}
		}
		// A negative code needs no distance among numbers that are never negative.
		if max(least-code, code-most) > (most-least)/2 || code < 0 && least >= 0 {
			l.note("%s holds %v in %s, far from its other numbers; if that stands for a missing value, list it under missing (--missing=%[2]v)",
				columnName(column), column.Format(code), table.Plural(rows, "row"))
		}
	}
}

// missingCodes matches the numbers that instruments and surveys write for a missing value: a repeated digit, or the end of a type's range.
var missingCodes = regexp.MustCompile(`^-?(9{2,}[78]?(\.9+|\.25)?|8{3,}|7{3,}|9{2,}0+|3276[78]|65535|214748364[78]|4294967295|10{20,})$|^-(9|9\.9+|[12]00+|1{3,}|6{3,})$`)
