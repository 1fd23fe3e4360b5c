package stats_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/stats"
)

type sample struct {
	A, B             []float64
	Level, P, Margin float64
}

type dependentSample struct {
	Values            []float64
	Groups            []int
	Variance, Freedom float64
}

type expected struct {
	Paired, Welch, Holm, Spearman, BestOf []sample
	Grouped                               dependentSample
	Serial                                []dependentSample
	Sign                                  []struct {
		Wins, Losses int
		P            float64
	}
}

func TestAgainstSciPyAndR(t *testing.T) {
	text, err := os.ReadFile("testdata/expected.json")
	if err != nil {
		t.Fatal(err)
	}
	var want expected
	if err := json.Unmarshal(text, &want); err != nil {
		t.Fatal(err)
	}
	checked := map[string]bool{}
	check := func(name string, got, want float64) {
		t.Helper()
		if checked[name] = true; !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
	for _, s := range want.Paired {
		floats.Sub(s.A, s.B)
		check("paired p", stats.Mean(s.A).P(), s.P)
		check("paired margin", stats.Mean(s.A).Margin(s.Level), s.Margin)
	}
	for _, s := range want.Welch {
		a, b := stats.Mean(s.A), stats.Mean(s.B)
		difference := stats.Estimate{Mean: a.Mean - b.Mean, Spread: a.Plus(b.Spread)}
		check("Welch's p", difference.P(), s.P)
		check("Welch's margin", difference.Margin(s.Level), s.Margin)
	}
	for _, s := range want.Holm {
		withGap := append([]float64{math.NaN()}, s.A...)
		stats.Holm(withGap)
		for i, corrected := range s.B {
			check("Holm's p", withGap[i+1], corrected)
		}
	}
	for _, s := range want.Spearman {
		check("Spearman's correlation", stats.Spearman(s.A, s.B), s.P)
	}
	for _, s := range want.Sign {
		check("sign p", stats.SignP(s.Wins, s.Losses), s.P)
	}
	check("grouped variance", stats.GroupedSpread(want.Grouped.Values, want.Grouped.Groups).Variance, want.Grouped.Variance)
	for _, s := range want.Serial {
		spread := stats.SerialSpread(s.Values, s.Groups)
		check("serial variance", spread.Variance, s.Variance)
		check("serial degrees of freedom", spread.Freedom, s.Freedom)
	}
	for _, s := range want.BestOf {
		for k, median := range s.B {
			check("the median best", stats.MedianBestOf(s.A)(k+1), median)
		}
	}
	if len(checked) != 11 {
		t.Errorf("the file has values only for %v", checked)
	}
}

func TestDegenerateSamples(t *testing.T) {
	for _, c := range []struct {
		values    []float64
		p, margin float64
	}{
		{nil, math.NaN(), math.NaN()},
		{[]float64{3}, math.NaN(), math.NaN()},
		{[]float64{1, math.Inf(1)}, math.NaN(), math.NaN()},
		{[]float64{0, 0, 0}, 1, 0},
		{[]float64{2, 2, 2}, 0.25, 0}, // two of the eight ways to throw three coins
	} {
		e := stats.Mean(c.values)
		if got := []float64{e.P(), e.Margin(0.95)}; !floats.Same(got, []float64{c.p, c.margin}) {
			t.Errorf("%v has p and margin %v, want %v and %v", c.values, got, c.p, c.margin)
		}
	}
}

func TestOneMoreMisclassifiedRowTwiceIsNoDifference(t *testing.T) {
	differences := []float64{0.03, 0.05}
	floats.Sub(differences, []float64{0.02, 0.04})
	if e := stats.Mean(differences); e.Variance == 0 || e.P() != 0.5 {
		t.Errorf("%v, which rounding should spread, have variance %v and p = %v", differences, e.Variance, e.P())
	}
}

// Two methods are equally good, but each suits some rows better. Replicates that share their test rows then agree
// with one another, and a test on replicates alone finds a difference that new rows would not show.
func TestSharedRowsKeepTheirLevel(t *testing.T) {
	const trials, seeds, rows = 1000, 32, 100
	random := rand.New(rand.NewPCG(1, 2))
	alone, together := 0, 0
	for range trials {
		bySeed, byRow := make([]float64, seeds), make([]float64, rows)
		for i := range byRow {
			suits := 0.5 * random.NormFloat64()
			for k := range bySeed {
				difference := suits + random.NormFloat64()
				bySeed[k] += difference / rows
				byRow[i] += difference / seeds
			}
		}
		e := stats.Mean(bySeed)
		if e.P() < 0.05 {
			alone++
		}
		if e.Spread = e.Plus(stats.GroupedSpread(byRow, nil)); e.P() < 0.05 {
			together++
		}
	}
	if alone < 400 || together < 20 || together > 65 {
		t.Errorf("of %d trials, %d were false alarms on replicates alone and %d with rows; want about half, and about 5%%", trials, alone, together)
	}
}
