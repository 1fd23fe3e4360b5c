package key

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// Scalar returns a value as a finite float64, a string or a bool, or else nil.
func Scalar(value any) any {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return v.Float() + 0 // −0 becomes 0, so that both give one run
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	}
	return nil
}

// NumberAsText serves the keys that take text which may be all digits, such as hidden = 10.
func NumberAsText(value any) any {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return value
}

// Show quotes a value in a message.
func Show(value any) string {
	if text, ok := value.(string); ok {
		return fmt.Sprintf("%.60q", text)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(value))
}

// Append adds a line such as `rate=0.1` to text. Run ids are hashes of such lines, so their form must never change.
func Append(text []byte, name string, value any) []byte {
	text = append(append(append(text, '\n'), name...), '=')
	switch value := value.(type) {
	case float64:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case bool:
		return strconv.AppendBool(text, value)
	case string:
		return strconv.AppendQuote(text, value)
	}
	return text
}
