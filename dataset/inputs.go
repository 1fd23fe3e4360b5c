package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/dataset/badinput"
	"github.com/myriad/myriad/dataset/internal/table"
)

// An inputColumn has levels if it holds categories.
type inputColumn struct {
	*table.Column
	*levels
}

// Why a column is no input.
const (
	isEmpty      = "is empty"
	isConstant   = "holds one same word in every row"
	isBinary     = "holds raw bytes, not text"
	isLists      = "holds lists"
	isIndex      = "is a row index"
	isCounter    = "counts the rows"
	isIdentifier = "looks like an identifier"
	isDate       = "holds dates or times"
	isParts      = "names the parts of a split; to split by it, set split_column"
	isFreeText   = "has too many different values to be categories"
)

// remedy says how to use a column that was left out, where there is a way.
func remedy(reason string, column *table.Column, c census) string {
	switch {
	case reason == isDate:
		return "; list it under numeric to use it, or set time_column"
	case reason != isIdentifier && reason != isCounter && reason != isFreeText:
		return ""
	}
	var keys []string
	if c.words == 0 {
		keys = append(keys, "numeric")
	}
	if reason != isCounter && (len(column.Words)+c.numbers <= MaxCategories || c.words == 0 && c.distinct <= manyValues) {
		keys = append(keys, "categorical")
	}
	if keys == nil {
		return ""
	}
	return fmt.Sprintf("; list it under %s to use it", strings.Join(keys, " or "))
}

// readInputs decides what each remaining column is, and adds the inputs to the schema.
func (l *loader) readInputs() ([]inputColumn, error) {
	var inputs []inputColumn
	var leftOut, gapped []string
	gaps, index := 0, l.frame.Index()
	candidates := slices.DeleteFunc(slices.Clone(l.frame.Columns), func(column *table.Column) bool {
		if column == nil {
			return true
		}
		use := l.uses[column.Index]
		return use.target || use.ignored || use.splits && !use.numeric && !use.categorical
	})
	only := len(slices.DeleteFunc(slices.Clone(candidates), l.isIndex)) == 1
	for _, column := range candidates {
		c := takeCensus(column)
		input, reason, err := l.readInput(column, c, only)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			if column.Name != "" || reason != isEmpty {
				leftOut = append(leftOut, fmt.Sprintf("%s, which %s%s", columnName(column), reason, remedy(reason, column, c)))
			}
			continue
		}
		if _, err := index.Find(column.Name); err != nil {
			return nil, err
		}
		described := Input{Name: column.Name, Time: l.uses[column.Index].time}
		if input.levels != nil {
			described.Categories = input.labels
			l.noteMerged(column, input.levels)
		} else {
			c.missing += c.fillers
			if !l.uses[column.Index].numeric && (mayBeDates(column, c) || mayBeIdentifiers(column, c)) {
				l.note("took %s as numbers, but they may be dates or identifiers; if so, list it under ignore", columnName(column))
			}
		}
		if c.missing > 0 && !slices.Contains(described.Categories, "") {
			gaps, gapped = gaps+c.missing, append(gapped, column.Name)
		}
		inputs, l.schema.Inputs = append(inputs, input), append(l.schema.Inputs, described)
	}
	if len(inputs) == 0 {
		cause := "there are no input columns"
		if len(leftOut) > 0 {
			const longest = 3
			cause += " but " + strings.Join(leftOut[:min(len(leftOut), longest)], "; and ")
			if len(leftOut) > longest {
				cause += fmt.Sprintf("; and %d more that were left out", len(leftOut)-longest)
			}
		}
		return nil, badinput.At(l.frame.Name, "%s", cause)
	}
	for _, line := range leftOut {
		l.note("left out %s", line)
	}
	if gaps > 0 {
		l.notes = append(l.notes, filledNote(gaps, gapped))
	}
	return inputs, nil
}

func columnName(column *table.Column) string {
	if column.Name == "" {
		return fmt.Sprintf("column %d", column.Index+1)
	}
	return "column " + table.Quote(column.Name)
}

// readInput returns a column as an input, or else the reason why it is none. only is true where there is no other candidate, an index apart.
func (l *loader) readInput(column *table.Column, c census, only bool) (input inputColumn, reason string, err error) {
	input.Column = column
	use := l.uses[column.Index]
	switch {
	case c.numbers+c.words == 0:
		return input, isEmpty, nil
	case l.isIndex(column):
		return input, isIndex, nil
	case column.Name == "":
		return input, "", badinput.At(l.frame.Name, `%s has values but no name; name it, or list "%[1]s" under ignore`, columnName(column))
	case column.Lists && !use.numeric:
		return input, isLists, nil
	case column.Binary && !use.categorical:
		return input, isBinary, nil
	case use.numeric:
		return input, "", l.settleNumbers(column, c)
	case !use.categorical:
		if reason := suspect(column, c); reason != "" && (reason != isCounter || !only) {
			return input, reason, nil
		}
		if c.numeric() {
			return input, "", l.settleNumbers(column, c)
		}
	}
	if input.levels, err = l.findLevels(column); err != nil {
		return input, "", err
	}
	n, values := len(input.labels), c.numbers+c.words+c.fillers
	switch {
	case n == 1 && c.missing == 0 && !use.categorical:
		reason = isConstant
	case use.categorical && n > MaxCategories:
		err = badinput.At(l.frame.Name, "%s holds more than the limit of %d categories", columnName(column), MaxCategories)
	case !use.categorical && (n > MaxCategories || n > manyValues && 2*n > values || n == values && n >= fewRows):
		reason = isFreeText
	}
	if input.dropTestOnly(column, l.test); len(input.labels) == 1 && c.missing > 0 {
		input.labels = append(input.labels, "") // ticked or blank: filling would make it constant
	}
	return input, reason, err
}

// isIndex finds the row names that pandas and R write, also after they were read and written again.
func (l *loader) isIndex(column *table.Column) bool {
	name := strings.ToLower(column.Name)
	first := !slices.ContainsFunc(l.frame.Header[:column.Index], func(name string) bool { return name != "" })
	return name == "" && first || strings.HasPrefix(name, "unnamed: 0") || strings.HasPrefix(name, "__index_level_") || name == "...1"
}
