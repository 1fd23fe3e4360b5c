package dataset

import (
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// readTargets drops the rows with no target, settles the task, and returns each row's class, or nil for a regression.
func (l *loader) readTargets(targets []*table.Column) ([]int32, error) {
	text := false
	for _, target := range targets {
		l.schema.Targets = append(l.schema.Targets, target.Name)
		c, use := l.takeCensus(target), l.uses[target.Index]
		l.schema.noteTargetTime(target.Name, use.time)
		// A word among a classification's numbers is one more class.
		isLabels := len(targets) == 1 && !use.numeric && (l.spec.Task == Classification && c.words > 0 || l.spec.Task == "" && l.takeAsCodes(target, c))
		if !isLabels && c.numeric() || use.numeric || l.spec.Task == Regression || len(targets) > 1 {
			if use.categorical {
				return nil, badinput.At("data.categorical", "column %s cannot hold categories: a regression, and several targets, need numbers", table.Quote(target.Name))
			}
			if c.numbers == 0 && c.words > 0 {
				return nil, badinput.At(l.frame.At(c.firstWord, target), "%s is not a number; a regression, and several targets, need numbers", table.Quote(cellText(target, c.firstWord)))
			}
			if err := l.settleNumbers(target, c); err != nil {
				return nil, err
			}
		} else {
			text = true
		}
	}
	dropped := l.frame.Keep(func(row int) bool {
		return !slices.ContainsFunc(targets, func(target *table.Column) bool { return isMissing(target.At(row)) })
	})
	if len(l.frame.Lines) == 0 {
		return nil, badinput.At(l.frame.Name, "no row has a value for %s", table.List(l.schema.Targets))
	}
	if dropped > 0 && text {
		l.note("left out %s with no target; if a word such as NA is a class, list it under not_missing", table.Plural(dropped, "row"))
	} else if dropped > 0 {
		l.note("left out %s with no target", table.Plural(dropped, "row"))
	}

	var err error
	if l.schema.Task = l.spec.Task; l.schema.Task == "" {
		if l.schema.Task, err = l.inferTask(targets, text); err != nil {
			return nil, err
		}
	}
	switch {
	case l.schema.Task == Regression:
		for _, target := range targets {
			c := l.takeCensus(target)
			l.dropRoundingErrors(target, c, nil)
			l.noteMissingCodes(target, c)
		}
		return nil, nil
	case len(targets) > 1:
		l.schema.Classes, l.classKeys = l.schema.Targets, labelKeys(l.schema.Targets, l.spec.CaseSensitive)
		return l.oneOfN(targets)
	}
	return l.classesOf(targets[0])
}

func (l *loader) inferTask(targets []*table.Column, text bool) (Task, error) {
	if len(targets) > 1 {
		if _, err := l.oneOfN(targets); err == nil {
			return Classification, nil
		}
		return Regression, nil
	}
	c := l.takeCensus(targets[0])
	if !text && l.dropRoundingErrors(targets[0], c, nil) {
		c = l.takeCensus(targets[0])
	}
	switch numeric := l.uses[targets[0].Index].numeric; {
	case text, c.distinct == 2 && !numeric:
		return Classification, nil
	case c.distinct > manyValues && !c.fractions && !numeric:
		if n := countDifferent(targets[0]); mayBeClasses(n, c) {
			l.note(`took the %d different whole numbers of %s as amounts; if they are classes, set task to "classification" (--task classification)`, n, columnName(targets[0]))
		}
		return Regression, nil
	case c.fractions, numeric && c.distinct > 1, c.distinct == c.numbers && c.numbers >= fewRows:
		return Regression, nil
	case c.distinct == 1:
		return "", badinput.At(l.frame.Name, "column %s holds %s in every row, so there is nothing to learn", table.Quote(targets[0].Name), cellText(targets[0], 0))
	default:
		return "", badinput.At(l.frame.Name, `column %s holds %d different whole numbers, which could be classes or amounts; set task to "classification" or "regression"`,
			table.Quote(targets[0].Name), c.distinct)
	}
}

// mayBeClasses is true of whole numbers that repeat, as the numbers of classes would.
func mayBeClasses(different int, c census) bool {
	const rowsInClass = 4
	return different <= MaxCategories && different*rowsInClass <= c.numbers
}

func (l *loader) classesOf(target *table.Column) ([]int32, error) {
	others := slices.DeleteFunc(slices.Clone(l.frame.Columns), func(column *table.Column) bool {
		return column == nil || column == target || l.uses[column.Index].splits || l.uses[column.Index].weighs || l.isIndex(column)
	})
	levels, err := l.findLevels(target, others)
	switch {
	case err != nil:
		return nil, err
	case len(levels.labels) == 1:
		return nil, badinput.At(l.frame.Name, "column %s holds only the class %s; a classification needs two", table.Quote(target.Name), table.Quote(levels.labels[0]))
	case len(levels.labels) > MaxCategories:
		return nil, badinput.At(l.frame.Name, "column %s holds more than the limit of %d classes, such as %s", table.Quote(target.Name), MaxCategories, table.Quote(levels.labels[0]))
	}
	l.noteSpellings(target, levels)
	l.schema.Classes, l.classKeys = levels.labels, levels.keys
	classes := make([]int32, len(l.frame.Lines))
	sizes := make([]int, len(levels.labels))
	for row, value := range target.All() {
		classes[row] = levels.of(value)
		sizes[classes[row]]++
	}
	if lone := slices.Index(sizes, 1); lone >= 0 {
		l.note("class %s has only one row, on line %d", table.Quote(levels.labels[lone]), l.frame.Lines[slices.Index(classes, int32(lone))])
	}
	return classes, nil
}

// oneOfN reads classes from targets of which, in each row, one is 1 and the others 0.
func (l *loader) oneOfN(targets []*table.Column) ([]int32, error) {
	classes := make([]int32, len(l.frame.Lines))
	for row := range classes {
		ones, zeros := 0, 0
		for i, target := range targets {
			switch target.At(row) {
			case 0:
				zeros++
			case 1:
				ones, classes[row] = ones+1, int32(i)
			}
		}
		if ones != 1 || zeros != len(targets)-1 {
			return nil, badinput.At(l.frame.Place(int(l.frame.Lines[row])), `several targets are classes only if one is 1 and the others 0; otherwise set task to "regression"`)
		}
	}
	return classes, nil
}
