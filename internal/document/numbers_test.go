package document

import (
	"math"
	"testing"
)

func TestNumbersCanBeRead(t *testing.T) {
	for x, want := range map[float64]string{
		0.0932: "0.09320", 999.99: "1000", 48213.4: "48213", -2.5e6: "-2.500 million", 3.1372e9: "3.137 billion", 3.1372e18: "3.137e+18", math.NaN(): "-",
	} {
		if got := Number(x); got != want {
			t.Errorf("%v is written %q, want %q", x, got, want)
		}
	}
	for interval, want := range map[[2]float64]string{
		{0.0781, 0.0449}:     "0.078 ± 0.045",
		{48213.4, 1234}:      "48213 ± 1234",
		{3.137e9, 268901750}: "3.14 billion ± 0.27 billion",
		{-4e5, 2.5e6}:        "-0.4 million ± 2.5 million",
		{3.137e18, 2.689e17}: "3.14e+18 ± 0.27e+18",
		{3.137e-9, 2.69e-10}: "3.14e-09 ± 0.27e-09",
		{0.5, 0}:             "0.5000 ± 0.000",
		{0.5, math.NaN()}:    "0.5000 ± -",
	} {
		if value, margin := Interval(interval[0], interval[1]); value+" ± "+margin != want {
			t.Errorf("%v is written %s ± %s, want %s", interval, value, margin, want)
		}
	}
}
