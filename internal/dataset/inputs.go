package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// An inputColumn has levels if it holds categories.
type inputColumn struct {
	*table.Column
	*levels
	census  census
	isCodes bool // as in [Input]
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

// readInputs decides what each remaining column is.
func (l *loader) readInputs(targets []*table.Column) ([]inputColumn, error) {
	var inputs []inputColumn
	var leftOut []string
	index := l.frame.Index()
	candidates := slices.DeleteFunc(slices.Clone(l.frame.Columns), func(column *table.Column) bool {
		if column == nil {
			return true
		}
		use := l.uses[column.Index]
		return use.target || use.ignored || (use.splits || use.weighs) && !use.numeric && !use.categorical
	})
	only := len(slices.DeleteFunc(slices.Clone(candidates), l.isIndex)) == 1
	for _, column := range candidates {
		input, reason, err := l.readInput(column, targets, only)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			if column.Name != "" || reason != isEmpty {
				leftOut = append(leftOut, fmt.Sprintf("%s, which %s%s", columnName(column), reason, remedy(reason, column, input.census)))
			}
			continue
		}
		if _, err := index.Find(inputNameOf(column)); err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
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
	return inputs, nil
}

// describeInputs settles what depends on the split, and adds the inputs to the schema.
func (l *loader) describeInputs(inputs []inputColumn, p *Problem) {
	var gapped []string
	gaps, parts := 0, p.split.rows(0)
	for i := range inputs {
		input := &inputs[i]
		described := Input{Name: inputNameOf(input.Column), Time: l.uses[input.Index].time}
		if mark := l.frame.Mark(input.Index); mark != 0 {
			described.Decimal = string(rune(mark))
		}
		keys := []string{}
		if input.levels != nil {
			l.describeCategories(input, parts[kernels.Test], &described)
			keys = input.keys
		} else {
			l.describeNumbers(input, parts[kernels.Train], &described)
		}
		if input.census.missing > 0 && !slices.Contains(described.Categories, "") {
			gaps, gapped = gaps+input.census.missing, append(gapped, described.Name)
		}
		l.schema.Inputs, p.labelKeys = append(l.schema.Inputs, described), append(p.labelKeys, keys)
	}
	p.labelKeys = append(p.labelKeys, append([]string{}, l.classKeys...))
	if gaps > 0 {
		l.notes = append(l.notes, filledNote(gaps, gapped))
	}
}

func (l *loader) describeCategories(input *inputColumn, test []int32, described *Input) {
	if input.dropTestOnly(input.Column, test); len(input.labels) == 1 && input.census.missing > 0 {
		input.labels, input.keys = append(input.labels, ""), append(input.keys, "") // ticked or blank: filling would make it constant
	}
	described.Categories, described.Codes, described.CaseSensitive = input.labels, input.isCodes, input.caseFound
	described.Spellings, described.Padding = input.otherSpellings(input.Column), input.Paddings()
	l.noteSpellings(input.Column, input.levels)
}

func (l *loader) describeNumbers(input *inputColumn, train []int32, described *Input) {
	c, column := &input.census, input.Column
	c.missing += c.fillers
	if l.dropRoundingErrors(column, *c, train) {
		after := l.takeCensus(column)
		c.least, c.most = after.least, after.most
	}
	described.Range, described.Whole, described.Gaps = &[2]float64{c.least, c.most}, !c.fractions, c.missing > 0
	if !l.uses[column.Index].numeric && (mayBeDates(column, *c) || mayBeIdentifiers(column, *c) || isPaddedCode(column, *c)) {
		l.note("took %s as numbers, but they may be dates or identifiers; if so, list it under ignore", columnName(column))
	}
	l.noteMissingCodes(column, *c)
}

// inputNameOf is the name by which new rows' columns are found.
func inputNameOf(column *table.Column) string { return cmp.Or(column.Name, columnName(column)) }

func columnName(column *table.Column) string {
	if column.Name == "" {
		return fmt.Sprintf("column %d", column.Index+1)
	}
	return "column " + table.Quote(column.Name)
}

// readInput returns a column as an input, or else the reason why it is none. only is true where there is no other candidate, an index apart.
func (l *loader) readInput(column *table.Column, targets []*table.Column, only bool) (input inputColumn, reason string, err error) {
	c, use := l.takeCensus(column), l.uses[column.Index]
	input = inputColumn{Column: column, census: c}
	switch {
	case c.numbers+c.words == 0 && (c.fillers == 0 || !use.categorical):
		return input, isEmpty, nil
	case column.Lists && !use.numeric:
		return input, isLists, nil
	case use.categorical:
	case column.Binary:
		return input, isBinary, nil
	case use.numeric:
		return input, "", l.settleNumbers(column, c)
	case l.isIndex(column):
		return input, isIndex, nil
	case column.Name == "":
		return input, "", badinput.At(l.frame.Name, `%s has values but no name; name it, or list "%[1]s" under ignore`, columnName(column))
	default:
		if reason := suspect(column, c); reason != "" && (reason != isCounter || !only) {
			return input, reason, nil
		}
		if input.isCodes = l.takeAsCodes(column, c); input.isCodes {
			input.census.missing, c.fillers = c.missing+c.fillers, 0
		} else if c.numeric() {
			return input, "", l.settleNumbers(column, c)
		}
	}
	if input.levels, err = l.findLevels(column, targets); err != nil {
		return input, "", err
	}
	switch n := len(input.labels); {
	case use.categorical && n > MaxCategories:
		err = badinput.At(l.frame.Name, "%s holds more than the limit of %d categories", columnName(column), MaxCategories)
	case use.categorical:
	case n == 1 && input.census.missing == 0:
		reason = isConstant
	case tooManyCategories(n, c.numbers+c.words+c.fillers):
		reason = isFreeText
	}
	return input, reason, err
}

// tooManyCategories is true where some values repeat too little to learn each on its own.
func tooManyCategories(different, values int) bool {
	return different > MaxCategories || different > manyValues && 2*different > values || different == values && different >= fewRows
}

// isIndex finds the row names that pandas and R write, also after they were read and written again.
func (l *loader) isIndex(column *table.Column) bool {
	if use := l.uses[column.Index]; use.numeric || use.categorical {
		return false
	}
	name := strings.ToLower(column.Name)
	first := !slices.ContainsFunc(l.frame.Header[:column.Index], func(name string) bool { return name != "" })
	return name == "" && first || strings.HasPrefix(name, "unnamed: 0") || strings.HasPrefix(name, "__index_level_") || name == "...1"
}
