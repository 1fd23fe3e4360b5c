package dataset

import (
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// durationWords, in a column's name, say that 01:30:00 is a duration and not a time of day.
var durationWords = []string{"duration", "elapsed", "runtime", "length", "lap", "laptime", "pace", "wait", "delay", "spent", "taken"}

// A timeWords is how messages speak of one way to read times.
type timeWords struct{ unit, example string }

func describeTime(way string) timeWords {
	switch way {
	case table.ClockTime:
		return timeWords{"seconds since midnight", "13:30:00"}
	case table.Duration:
		return timeWords{"seconds", "1:30:00"}
	case table.TwoParts:
		return timeWords{"durations of two parts, like 12:30", "12:30"}
	}
	return timeWords{"seconds since 1970", "2024-12-31"}
}

func namesDuration(name string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return slices.Contains(durationWords, word) })
}

// readTimes turns into seconds the columns of durations, and those of dates or times of day that must be numbers.
func (l *loader) readTimes() error {
	for i, column := range l.frame.Columns {
		use := &l.uses[i]
		if column == nil || len(column.Words) == 0 || column.Overflowed || use.categorical || use.splits && !use.numeric || use.target && l.spec.Task == Classification {
			continue
		}
		row := firstTime(column)
		if row < 0 {
			continue
		}
		asked, first := use.numeric || use.target && l.spec.Task == Regression, cellText(column, row)
		var err error
		if _, isClock := table.ParseClock(first); isClock {
			use.time, err = l.readClocks(column, asked, strings.Contains(first, ":"))
		} else if asked && table.LooksLikeDate(first) {
			use.time, err = l.readDates(column)
		}
		if err != nil {
			return err
		}
		if use.time != "" {
			use.numeric = true
			l.note("read %s as %s", columnName(column), describeTime(use.time).unit)
		}
	}
	return nil
}

// firstTime is the first row with a word that could be a time, or −1.
func firstTime(column *table.Column) int {
	for row, value := range column.All() {
		if word := table.WordOf(value); word >= 0 && !table.IsFiller(column.Words[word]) {
			return row
		}
	}
	return -1
}

// secondsOf parses each word that the column's rows hold. Words that none holds are NaN, as are missing values.
// bad is the first row that is no time, or −1. Zero may stand among clocks.
func secondsOf(column *table.Column, parse table.TimeParser, isClock bool) (seconds []float64, bad int) {
	seconds = slices.Repeat([]float64{math.NaN()}, len(column.Words))
	for row, value := range column.All() {
		ok := value != value || isClock && value == 0
		if word := table.WordOf(value); word >= 0 && math.IsNaN(seconds[word]) && !table.IsFiller(column.Words[word]) {
			seconds[word], ok = parse(column.Words[word])
		}
		if !ok {
			return nil, row
		}
	}
	return seconds, -1
}

func setSeconds(column *table.Column, seconds []float64) {
	for row, value := range column.All() {
		if word := table.WordOf(value); word >= 0 {
			column.Set(row, seconds[word])
		}
	}
}

// readClocks converts a column, if asked or if it holds durations. It returns "" where it leaves the column as it is.
// Durations with no colon, such as "3 days", stay categories while they are few.
func (l *loader) readClocks(column *table.Column, asked, colons bool) (string, error) {
	var elapsed, short, long bool
	seconds, bad := secondsOf(column, func(text string) (float64, bool) {
		clock, ok := table.ParseClock(text)
		elapsed, short, long = elapsed || clock.Elapsed, short || clock.Short, long || !clock.Short
		return clock.Seconds, ok
	}, true)
	many := len(column.Words) > manyValues
	target := l.uses[column.Index].target
	durations := column.Elapsed || (elapsed || namesDuration(column.Name)) && (colons || many) || target && (many || asked)
	switch {
	case bad >= 0 && (asked || column.Elapsed):
		return "", badinput.At(l.frame.At(bad, column), "%s is not a time such as 1:30:00; mend it, or list it under missing", table.Quote(cellText(column, bad)))
	case bad >= 0, !asked && !durations:
		return "", nil
	case short && durations && (long || target): // otherwise the two readings differ by a factor, which scaling removes
		return "", badinput.At(l.frame.Name, "%s has times like 12:30, in which 12 could be hours or minutes; write all with three parts, as 0:12:30 or 12:30:00", columnName(column))
	}
	setSeconds(column, seconds)
	switch {
	case !durations:
		return table.ClockTime, nil
	case short:
		return table.TwoParts, nil
	}
	return table.Duration, nil
}

// readDates converts a column, and returns the way in which new rows are to be read.
func (l *loader) readDates(column *table.Column) (string, error) {
	dayFirst, badDay := secondsOf(column, table.NewTimeParser(table.DayFirst), false)
	monthFirst, badMonth := secondsOf(column, table.NewTimeParser(table.MonthFirst), false)
	switch {
	case badDay >= 0 && badMonth >= 0:
		bad := max(badDay, badMonth)
		return "", badinput.At(l.frame.At(bad, column), "%s cannot be read as a date; write dates as 2024-12-31, or list it under missing", table.Quote(cellText(column, bad)))
	case badMonth >= 0:
		setSeconds(column, dayFirst)
		return table.DayFirst, nil
	case badDay >= 0:
		setSeconds(column, monthFirst)
		return table.MonthFirst, nil
	}
	for row, value := range column.All() {
		if word := table.WordOf(value); word >= 0 && math.Abs(dayFirst[word]-monthFirst[word]) > 0 {
			return "", badinput.At(l.frame.At(row, column), "%s could have the day or the month first; write dates as 2024-12-31", table.Quote(column.Words[word]))
		}
	}
	setSeconds(column, dayFirst)
	return table.ClearDate, nil
}

// seconds reads a new row's time as training read its column.
func (s *Stream) seconds(input *streamed, cell table.Cell) (float64, error) {
	if input.parseTime == nil {
		input.parseTime = table.NewTimeParser(input.Time)
	}
	text, example := cell.String(), describeTime(input.Time).example
	if _, isClock := table.ParseClock(example); isClock && text == "0" {
		return 0, nil
	}
	seconds, ok := input.parseTime(text)
	if !ok {
		return 0, badinput.At(s.reader.CellPlace(s.reader.Line(), input.column), "%s is not clearly a time like those in training; write it as %s, or leave it empty", table.Quote(text), example)
	}
	return seconds, nil
}
