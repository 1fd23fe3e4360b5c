package table

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
		day   = `((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`
		clock = `\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|[a-z]{3,4}|[+-]\d\d(:?\d\d)?)?`
		date  = `\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d` +
			`|(19|20)\d\d[-/](0[1-9]|1[0-2])|\d\d?/(19|20)\d\d|\d{4}年\d\d?月(\d\d?日)?` +
			`|\d\d?(st|nd|rd|th|\.)?[- ]?` + month + `(,?[- ]?\d\d(\d\d)?)?|` + month + `[- ]\d\d?(st|nd|rd|th)?(,? \d{4})?|` + month + `[- ]\d{4}`
	)
	return regexp.MustCompile(`(?i)^(` + day + `(` + date + `)((t|,? )` + clock + `)?|` + clock + `)$`)
})

// LooksLikeDate reports whether a text is a date, a time of day, or both.
func LooksLikeDate(text string) bool {
	return strings.ContainsAny(text, "0123456789") && datePattern().MatchString(text)
}

func dateCell(date time.Time) Cell {
	date = date.UTC()
	if date.Equal(date.Truncate(24 * time.Hour)) {
		return Cell{Text: date.Format(time.DateOnly)}
	}
	return Cell{Text: date.Format("2006-01-02 15:04:05.999999999")}
}

// The ways to read times as seconds. Dates count from 1970 in UTC, and clocks from midnight.
const (
	DayFirst   = "day-first"   // 01/02/2024 is in February
	MonthFirst = "month-first" // 01/02/2024 is in January
	ClearDate  = "date"        // 01/02/2024 is refused
	ClockTime  = "clock"       // times of day: 12:30 is in hours and minutes
	Duration   = "duration"    // 12:30 is refused, since 12 could be minutes
	TwoParts   = "two-parts"   // durations that are all like 12:30, taken as hours and minutes; others are refused
)

// A TimeParser reads a time as seconds. It is not safe for concurrent use.
type TimeParser func(text string) (seconds float64, ok bool)

// NewTimeParser gives the parser for one of the ways to read times.
func NewTimeParser(way string) TimeParser {
	switch way {
	case DayFirst:
		return dateParser("2/1/2006", "2-1-2006", "2/1/06", "2-1-06")
	case MonthFirst:
		return dateParser("1/2/2006", "1-2-2006", "1/2/06", "1-2-06")
	case ClockTime, Duration, TwoParts:
		return func(text string) (float64, bool) {
			clock, ok := ParseClock(text)
			return clock.Seconds, ok && (way == ClockTime || clock.Short == (way == TwoParts))
		}
	}
	dayFirst, monthFirst := NewTimeParser(DayFirst), NewTimeParser(MonthFirst)
	return func(text string) (float64, bool) {
		one, isOne := dayFirst(text)
		other, isOther := monthFirst(text)
		if !isOne {
			return other, isOther
		}
		return one, !isOther || one == other
	}
}

// dateParser tries layouts of package time: the given ones, and those that are clear. The one that fits moves to the front, for the next date.
func dateParser(dates ...string) TimeParser {
	dates = append(dates, "2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2006-1", "2006/1", "1/2006",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2Jan2006", "2Jan06", "Jan 2 2006", "Jan-2 2006", "Jan 2006", "Jan-2006", "Jan-06")
	var layouts []string
	for _, clock := range []string{"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04 PM", " 3:04:05 PM"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"}[:1+3*count(clock != "")] {
			for _, date := range dates {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	return func(text string) (float64, bool) {
		date, err := time.ParseInLocation(layouts[0], text, time.UTC)
		if err != nil {
			text = plainDate(text)
		}
		for i := 0; err != nil && i < len(layouts); i++ {
			if date, err = time.ParseInLocation(layouts[i], text, time.UTC); err == nil {
				layouts[0], layouts[i] = layouts[i], layouts[0]
			}
		}
		return float64(date.Unix()) + float64(date.Nanosecond())/1e9, err == nil
	}
}

type rewrite struct {
	pattern *regexp.Regexp
	result  string
}

var dateRewrites = sync.OnceValue(func() (rewrites []rewrite) {
	for _, pair := range [][2]string{
		{`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? `, ""},
		{`(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*\.?`, "$1"},
		{`(\d)(ST|ND|RD|TH)\b`, "$1"},
		{`[.,] `, " "},
		{`[年月](\d)`, "-$1"},
		{`[月日]`, ""},
		{`(\d)([AP]M)`, "$1 $2"},
		{` ?(UTC|GMT)$`, "Z"},
		{` ([+-]\d\d(:?\d\d)?|Z)$`, "$1"},
	} {
		rewrites = append(rewrites, rewrite{regexp.MustCompile(pair[0]), pair[1]})
	}
	return rewrites
})

// plainDate makes "Tuesday, 2nd January 2024 3:04pm UTC" into "2 JAN 2024 3:04 PMZ".
func plainDate(text string) string {
	text = strings.ToUpper(text)
	for _, rewrite := range dateRewrites() {
		text = rewrite.pattern.ReplaceAllString(text, rewrite.result)
	}
	return text
}
