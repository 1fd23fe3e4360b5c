package sweep_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

// A power of two changes no digit of a number, so every figure must scale exactly, and the stars stay.
func TestUnitsChangeNothingButTheFigures(t *testing.T) {
	figures := func(inputUnit, targetUnit float64) (all []float64) {
		random := rand.New(rand.NewPCG(1, 2))
		var inputs [][]float64
		var targets []float64
		for range 80 {
			a, b := random.NormFloat64(), random.NormFloat64()
			inputs, targets = append(inputs, []float64{a * inputUnit, b}), append(targets, (a*a+b+0.1*random.NormFloat64())*targetUnit)
		}
		data, err := dataset.FromNumbers(inputs, targets)
		must(t, err)
		s := &spec.Spec{Seeds: 3, Data: []dataset.Spec{data}, Network: spec.Choices{"hidden": []string{"", "4"}}, Train: spec.Choices{"epochs": 40}}
		folder := run(t, s, t.TempDir(), sweep.Options{})
		all = append(all, float64(folder.Leaders(0, 1)[0].Configuration))
		for record := range folder.Records() {
			details, err := folder.Details(record)
			must(t, err)
			curve := float64(float32(details.Curve[0].Validation / targetUnit / targetUnit))
			all = append(all, record.Loss[kernels.Test]/targetUnit/targetUnit, record.Error[kernels.Test]/targetUnit, curve)
		}
		m, err := folder.Model(sweep.ModelChoice{Ensemble: true})
		must(t, err)
		predictions, err := m.Predict(t.Context(), inputs)
		must(t, err)
		ranking, err := rank.New(t.Context(), folder, rank.Options{})
		must(t, err)
		for _, entry := range append(ranking.Problems[0].Best(2), *ranking.Problems[0].Baseline) {
			all = append(all, float64(entry.Tier), float64(float32(float64(entry.Measure.Margin)/targetUnit/targetUnit)))
		}
		return append(all, predictions.Values[0][0]/targetUnit)
	}
	want := figures(1, 1)
	if want[0] != 1 {
		t.Errorf("the linear model leads: %v", want)
	}
	for _, exponents := range [][2]int{{0, 90}, {0, -90}, {90, -190}, {-110, 0}, {-400, 50}} {
		if got := figures(math.Ldexp(1, exponents[0]), math.Ldexp(1, exponents[1])); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("in units of 2^%v:\n got %v\nwant %v", exponents, got, want)
		}
	}
}

// The linear model fits the straight target best, and would lead wherever its unit is large.
func TestTheUnitOfOneTargetDoesNotOutweighAnother(t *testing.T) {
	for _, unit := range []float64{1, 0x1p20, 0x1p-20} {
		random := rand.New(rand.NewPCG(1, 2))
		columns := []dataset.Column{{Name: "x"}, {Name: "straight"}, {Name: "curved"}}
		for range 120 {
			x := random.NormFloat64()
			for j, value := range []float64{x, x * unit, x * x} {
				columns[j].Numbers = append(columns[j].Numbers, value)
			}
		}
		data := dataset.Spec{Columns: columns, Target: []string{"straight", "curved"}}
		folder := run(t, &spec.Spec{Seeds: 3, Data: []dataset.Spec{data}, Network: spec.Choices{"hidden": []string{"", "4"}}}, t.TempDir(), sweep.Options{})
		if leader := folder.Leaders(0, 1)[0]; leader.Configuration != 1 {
			t.Errorf("in units of %v the linear model leads, by %v", unit, folder.Criterion(0))
		}
	}
}

func TestEveryFoldCountsEquallyByDefault(t *testing.T) {
	for folds, want := range map[int]int{2: 8, 3: 9, 5: 10, 10: 10} {
		s := parse(t, "[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n[train]\nepochs = 1\n", fmt.Sprint("data.folds=", folds))
		if got := run(t, s, t.TempDir(), sweep.Options{}).Leaders(0, 1)[0].Runs; got != want {
			t.Errorf("%d folds have %d runs, want %d", folds, got, want)
		}
	}
}

func TestSeedsThatFavourSomeFoldsAreNamed(t *testing.T) {
	const want = `8 seeds validate on some of the 5 folds of "data" more often than on others; set seeds to 10`
	for seeds, warned := range map[int]bool{8: true, 10: false} {
		_, notes := noted(t, t.TempDir(), "[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\nfolds = 5\n", sweep.Shard{}, fmt.Sprint("seeds=", seeds), "train.epochs=1")
		if strings.Contains(notes, want) != warned {
			t.Errorf("%d seeds: %s", seeds, notes)
		}
	}
}
