package document

import (
	"fmt"
	"math"
	"strconv"
)

var namesOfPowers = map[int]string{6: " million", 9: " billion", 12: " trillion"}

// unitFor is the power of ten in which to count a number of some size, and what to write after the count.
func unitFor(size float64) (unit float64, suffix string) {
	if size == 0 || 1e-5 <= size && size < 1e6 || math.IsInf(size, 0) || math.IsNaN(size) {
		return 1, ""
	}
	power := int(math.Floor(math.Log10(size)))
	if name := namesOfPowers[power/3*3]; name != "" {
		return math.Pow10(power / 3 * 3), name
	}
	return math.Pow10(power), fmt.Sprintf("e%+03d", power)
}

// Number writes at least four digits, as in "0.09320", "48213" or "3.137 billion". NaN is a dash.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "-"
	case 999.95 <= size && size < 1e6:
		return fmt.Sprintf("%.0f", x)
	case 1e6 <= size && size < 1e15:
		unit, suffix := unitFor(size)
		return Number(x/unit) + suffix
	}
	return fmt.Sprintf("%#.4g", x)
}

// Interval writes a value and its margin in one unit, both rounded at the margin's second digit: "3.14 billion" and "0.27 billion".
func Interval(value, margin float64) (valueText, marginText string) {
	unit, suffix := unitFor(max(math.Abs(value), margin))
	const mostDecimals = 8
	decimals := 1 - math.Floor(math.Log10(margin/unit))
	if !(math.Abs(decimals) <= mostDecimals) || math.IsNaN(value) {
		return Number(value), Number(margin)
	}
	write := func(x float64) string { return strconv.FormatFloat(x/unit, 'f', max(0, int(decimals)), 64) + suffix }
	return write(value), write(margin)
}
