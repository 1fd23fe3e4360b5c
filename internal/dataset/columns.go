package dataset

import (
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// manyValues is the most different values that still count as a few.
const manyValues = 20

func isMissing(value float64) bool { return math.IsNaN(value) && table.WordOf(value) < 0 }

func cellText(column *table.Column, row int) string {
	if word := table.WordOf(column.At(row)); word >= 0 {
		return column.Words[word]
	}
	return column.Format(column.At(row))
}

// A census counts what a column holds.
type census struct {
	numbers, fillers, words, missing int
	fractions                        bool
	distinct                         int // numbers, counted up to manyValues + 1
	firstWord, firstHuge             int // rows, or −1
	least, most                      float64
}

func (l *loader) takeCensus(column *table.Column) census {
	c := census{firstWord: -1, firstHuge: -1, least: math.Inf(1), most: math.Inf(-1)}
	fillers := make([]bool, len(column.Words))
	for i, word := range column.Words {
		fillers[i] = l.schema.isFiller(word)
	}
	var seen []float64
	for row, value := range column.All() {
		switch word := table.WordOf(value); {
		case value == value:
			c.numbers++
			c.fractions = c.fractions || value != math.Trunc(value)
			if len(seen) <= manyValues && !slices.Contains(seen, value) {
				seen = append(seen, value)
			}
			if value < c.least || value > c.most {
				if c.least, c.most = min(c.least, value), max(c.most, value); c.firstHuge < 0 && math.Abs(value) > table.Largest {
					c.firstHuge = row
				}
			}
		case word < 0:
			c.missing++
		case fillers[word]:
			c.fillers++
		default:
			if c.words++; c.firstWord < 0 {
				c.firstWord = row
			}
		}
	}
	c.distinct = len(seen)
	return c
}

// numeric is true of a column that is mostly numbers, or that has too many different ones for them to be categories.
func (c census) numeric() bool {
	return c.numbers > 0 && c.numbers >= c.words || c.distinct > manyValues
}

// truthValue is 1 for the word "true" and 0 for "false", which is how a format that stores truth values gives them.
func truthValue(word string) (float64, bool) {
	isTrue := strings.EqualFold(word, "true")
	return float64(count(isTrue)), isTrue || strings.EqualFold(word, "false")
}

// readTruths turns "true" and "false" into 1 and 0, in a column that must hold numbers or that also writes them so.
func (l *loader) readTruths(column *table.Column) {
	use := l.uses[column.Index]
	isTruth := func(word string) bool { _, ok := truthValue(word); return ok }
	if use.categorical || use.splits || !slices.ContainsFunc(column.Words, isTruth) {
		return
	}
	asked := use.numeric || use.weighs || use.target && (l.spec.Task == Regression || len(l.spec.Target) > 1)
	onlyTruths := !slices.ContainsFunc(column.Words, func(word string) bool { return !isTruth(word) && !l.schema.isFiller(word) })
	if c := l.takeCensus(column); !asked && (!onlyTruths || c.numbers == 0 || c.fractions || c.least < 0 || c.most > 1) {
		return
	}
	for row, value := range column.All() {
		if word := table.WordOf(value); word >= 0 {
			if truth, ok := truthValue(column.Words[word]); ok {
				column.Set(row, truth)
			}
		}
	}
}

// settleNumbers makes a numeric column hold only numbers and missing values. A stray word is an error.
func (l *loader) settleNumbers(column *table.Column, c census) error {
	if c.words > 0 {
		return badinput.At(l.frame.At(c.firstWord, column), "%s is not a number; mend it, list it under missing, or list the column under categorical or ignore",
			table.Quote(cellText(column, c.firstWord)))
	}
	if c.firstHuge >= 0 {
		return l.frame.CheckSize(int(l.frame.Lines[c.firstHuge]), column.Index, column.At(c.firstHuge))
	}
	if c.fillers > 0 {
		l.emptyFillers(column)
	}
	return nil
}

// emptyFillers makes missing values of the words that stand for one among numbers.
func (l *loader) emptyFillers(column *table.Column) {
	for row, value := range column.All() {
		if word := table.WordOf(value); word >= 0 && l.schema.isFiller(column.Words[word]) {
			column.Set(row, math.NaN())
		}
	}
}
