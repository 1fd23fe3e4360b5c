package table

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func FuzzShortNumbersAreThoseOfStrconv(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for places := range 14 {
		f.Add(strconv.FormatFloat(random.NormFloat64(), 'f', places, 64))
	}
	for _, text := range []string{"", "-", "1.", "1.2.3", "007", "999999999999999", "1,5", "1e3", "1.500", "0.10"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := parseShort(text, '.'); ok && (err != nil || got != want) {
			t.Errorf("%q is %v, not %v", text, got, want)
		}
		if got, ok := parseShort(strings.ReplaceAll(text, ".", ","), ','); ok && !strings.Contains(text, ",") && got != want {
			t.Errorf("%q with a comma is %v, not %v", text, got, want)
		}
		if err == nil && isShortest(text) && FormatNumber(want) != text {
			t.Errorf("%q is written as %q", text, FormatNumber(want))
		}
	})
}
