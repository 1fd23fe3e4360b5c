package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Clock is a time of day or a duration.
type Clock struct {
	Seconds float64
	// Elapsed is true where it cannot be a time of day, as of "25:30", "1:23.4" and "0 days 01:30:00".
	Elapsed bool
	// Short is true of "12:30", which is read as hours and minutes but could be minutes and seconds.
	Short bool
}

var (
	clockPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(-?\d+) days?,? \+?)?(-)?(\d+):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?(?: ?([ap])\.?m\.?)?(?: ?(?:z|utc|gmt))?$`)
	})
	// unitsPattern matches "3 days", "1h 30m" and ISO 8601's "P1DT2H30M".
	unitsPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(-)?(p)?(?:(\d+) ?d(?:ays?)?)? ?(t)?(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)? ?(?:(\d+(?:\.\d+)?) ?s)?$`)
	})
)

// ParseClock reads a time of day, or a duration as spreadsheets, Python, pandas and ISO 8601 write it.
func ParseClock(text string) (Clock, bool) {
	number := func(digits string) float64 {
		value, _ := strconv.ParseFloat(digits, 64)
		return value
	}
	if text == "" || !isDigit(text[0]) && text[0] != '-' && text[0] != 'P' {
		return Clock{}, false
	}
	if !strings.Contains(text, ":") {
		m := unitsPattern().FindStringSubmatch(text)
		if m == nil {
			return Clock{}, false
		}
		// One unit alone, as in "5m", "3D" and "90s", is more likely a length, a code or a decade.
		units := count(m[3] != "") + count(m[5] != "") + count(m[6] != "") + count(m[7] != "")
		if units < 2 && (units == 0 || m[2] == "" || m[4] == "") && !strings.Contains(text, " day") {
			return Clock{}, false
		}
		seconds := 86400*number(m[3]) + 3600*number(m[5]) + 60*number(m[6]) + number(m[7])
		return Clock{Seconds: seconds * float64(1-2*len(m[1])), Elapsed: true}, true
	}
	m := clockPattern().FindStringSubmatch(text)
	if m == nil {
		return Clock{}, false
	}
	days, minus, first, second, third, fraction, noon := m[1], m[2], number(m[3]), number(m[4]), m[5], m[6], strings.ToLower(m[7])
	if noon != "" {
		first = math.Mod(first, 12) + 12*float64(count(noon == "p"))
	}
	whole, inMinutes := 3600*first+60*second+number(third), third == "" && fraction != ""
	if inMinutes {
		whole = 60*first + second
	}
	seconds := number(FormatNumber(whole)+"."+fraction)*float64(1-2*len(minus)) + 86400*number(days)
	elapsed := days != "" || minus != "" || inMinutes || whole > 86400
	return Clock{Seconds: seconds, Elapsed: elapsed, Short: third == "" && fraction == "" && noon == ""}, true
}

// clockCell writes seconds as hours, minutes and seconds: "01:30:00", "-125:00:07.25".
func clockCell(seconds float64) Cell {
	sign := strings.Repeat("-", count(seconds < 0))
	_, fraction, _ := strings.Cut(FormatNumber(seconds), ".")
	whole := int64(math.Abs(seconds))
	return Cell{Text: strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d:%02d.%s", sign, whole/3600, whole/60%60, whole%60, fraction), ".")}
}
