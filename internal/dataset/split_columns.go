package dataset

import (
	"cmp"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

var partNames = map[string]kernels.Part{
	"train": kernels.Train, "training": kernels.Train,
	"validation": kernels.Validation, "valid": kernels.Validation, "val": kernels.Validation,
	"test": kernels.Test, "testing": kernels.Test,
}

// splitRows makes the split that the spec asks for. by is its split, group or time column, if it has one.
// It gives p its groups and times.
func (l *loader) splitRows(by *table.Column, inputs []inputColumn, targets []*table.Column, p *Problem) (splitter, error) {
	rows, shares := len(l.frame.Lines), sharesOf(l.spec, defaultShares)
	if by == nil {
		if shares[kernels.Train] < 1 || l.spec.Folds > 0 {
			l.groupCopies(inputs, targets, p)
		}
		if p.groups != nil {
			return splitByGroup(p.groups, p.classes, shares, l.spec)
		}
		return splitAtRandom(rows, p.classes, shares, l.spec)
	}
	for row, value := range by.All() {
		if isMissing(value) {
			return nil, badinput.At(l.frame.At(row, by), "the value is missing, so the row belongs to no part of the split")
		}
	}
	switch {
	case l.spec.SplitColumn != "":
		return l.splitByName(by)
	case l.spec.GroupColumn != "":
		p.groups = l.groups(by)
		return splitByGroup(p.groups, nil, shares, l.spec)
	}
	times, err := l.times(by)
	if err != nil {
		return nil, err
	}
	p.times = times
	return splitByTime(times, shares)
}

func (l *loader) splitByName(column *table.Column) (splitter, error) {
	parts := make([]kernels.Part, len(column.Words))
	known := make([]bool, len(column.Words))
	for i, word := range column.Words {
		parts[i], known[i] = partNames[table.Fold(word)]
	}
	for row, value := range column.All() {
		if word := table.WordOf(value); !known[word] {
			return nil, badinput.At(l.frame.At(row, column), `%s is not "train", "validation" or "test"`, table.Quote(column.Words[word]))
		}
	}
	split := &fixedSplit{partition(len(l.frame.Lines), func(row int) kernels.Part { return parts[table.WordOf(column.At(row))] })}
	if len(split.parts[kernels.Train]) == 0 {
		return nil, badinput.At(l.frame.Name, `column %s marks no row as "train"`, table.Quote(column.Name))
	}
	return split, nil
}

// groups numbers the groups in order of appearance.
func (l *loader) groups(column *table.Column) []int32 {
	groupOf := make([]int32, len(l.frame.Lines))
	byWord := slices.Repeat([]int32{-1}, len(column.Words))
	byKey := map[string]int32{}
	for row, value := range column.All() {
		word := table.WordOf(value)
		if byWord[word] < 0 {
			key := labelKey(column.Words[word], l.spec.CaseSensitive)
			if _, known := byKey[key]; !known {
				byKey[key] = int32(len(byKey))
			}
			byWord[word] = byKey[key]
		}
		groupOf[row] = byWord[word]
	}
	return groupOf
}

// times reads a column of numbers or of dates. Where day and month could change places, both readings must agree on the order.
func (l *loader) times(column *table.Column) ([]float64, error) {
	var readings [][]float64
	furthest := 0
	dated := table.WordOf(column.At(0)) >= 0
	for _, way := range []string{table.DayFirst, table.MonthFirst, table.ClockTime} {
		parse := table.NewTimeParser(way)
		times := make([]float64, 0, len(l.frame.Lines))
		for _, value := range column.All() {
			word := table.WordOf(value)
			ok := dated == (word >= 0)
			if ok && dated {
				value, ok = parse(column.Words[word])
			}
			if !ok {
				break
			}
			times = append(times, value)
		}
		if furthest = max(furthest, len(times)); len(times) == len(l.frame.Lines) {
			readings = append(readings, times)
		}
	}
	if len(readings) == 0 {
		return nil, badinput.At(l.frame.At(furthest, column), "%s cannot be read as a time like those above it; write dates as 2024-12-31, or give numbers",
			table.Quote(cellText(column, furthest)))
	}
	first, last := readings[0], readings[len(readings)-1]
	if !slices.Equal(first, last) && !slices.Equal(sortedRows(first), sortedRows(last)) {
		row := 0
		for first[row] == last[row] {
			row++
		}
		return nil, badinput.At(l.frame.At(row, column), "%s could have the day or the month first; write dates as 2024-12-31", table.Quote(cellText(column, row)))
	}
	return first, nil
}

func sortedRows(times []float64) []int {
	rows := make([]int, len(times))
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
	return rows
}

// splitByTime trains on the earliest rows and tests on the latest. Rows of one time stay in one part.
func splitByTime(times []float64, shares [3]float64) (splitter, error) {
	sizes, err := partSizes(len(times), shares)
	if err != nil {
		return nil, err
	}
	sorted := append(slices.Sorted(slices.Values(times)), math.Inf(1))
	validationFrom, testFrom := sorted[sizes[kernels.Train]], sorted[len(times)-sizes[kernels.Test]]
	split := &fixedSplit{partition(len(times), func(row int) kernels.Part {
		return kernels.Part(count(times[row] >= validationFrom, times[row] >= testFrom))
	})}
	for part, rows := range split.parts {
		if len(rows) == 0 && sizes[part] > 0 {
			return nil, badinput.At("data.time_column", "so many rows share one time that none is left for the %s part", kernels.Part(part))
		}
	}
	return split, nil
}
