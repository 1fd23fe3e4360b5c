//go:build !race

package rank

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// A scenario draws tables of y = x₁ + x₂/2 + c·x₃x₄ + noise, on which a linear model meets eight hidden units.
type scenario struct {
	name string
	rows [3]int
	// column is "split" or "time" where such a column fixes the parts.
	column string
	// inputs and noise are their autocorrelations, from one row to the next.
	inputs, noise float64
	// equal is the c at which the two have the same mean test loss over tables.
	equal float64
}

var scenarios = []scenario{
	{name: "default", rows: [3]int{100, 50, 50}, equal: 0.31},
	{name: "large test share", rows: [3]int{100, 50, 600}, equal: 0.308},
	{name: "split_column", rows: [3]int{100, 50, 600}, column: "split", equal: 0.314},
	{name: "time_column", rows: [3]int{200, 100, 100}, column: "time", inputs: 0.9, noise: 0.9, equal: 0.325},
	{name: "time_column, independent rows", rows: [3]int{200, 100, 100}, column: "time", equal: 0.211},
	{name: "time_column, independent noise", rows: [3]int{200, 100, 100}, column: "time", inputs: 0.9, equal: 0.268},
}

func (s scenario) draw(c float64, seed int) dataset.Spec {
	random, rows := rand.New(rand.NewPCG(uint64(seed), 15)), s.rows[0]+s.rows[1]+s.rows[2]
	var state [5]float64
	inputs, targets, times, parts := make([][]float64, rows), make([]float64, rows), make([]float64, rows), make([]string, rows)
	for row := range rows {
		for j, carried := range [...]float64{s.inputs, s.inputs, s.inputs, s.inputs, s.noise} {
			carried *= float64(min(row, 1))
			state[j] = carried*state[j] + math.Sqrt(1-carried*carried)*random.NormFloat64()
		}
		x := state
		inputs[row], targets[row], times[row], parts[row] = x[:4], x[0]+x[1]/2+c*x[2]*x[3]+x[4]/2, float64(row), "test"
		if row < s.rows[0] {
			parts[row] = "train"
		} else if row < s.rows[0]+s.rows[1] {
			parts[row] = "validation"
		}
	}
	data := must(dataset.FromNumbers(inputs, targets))
	switch s.column {
	case "split":
		data.Columns, data.SplitColumn = append(data.Columns, dataset.Column{Name: "part", Text: parts}), "part"
		return data
	case "time":
		data.Columns, data.TimeColumn = append(data.Columns, dataset.Column{Name: "time", Numbers: times}), "time"
	}
	for _, count := range s.rows {
		data.Split = append(data.Split, float64(count)/float64(rows))
	}
	return data
}

// A tally is what some tables of a scenario gave.
type tally struct {
	starred float64 // the share of tables
	// advantage is the linear model's test loss less the network's.
	advantage stats.Estimate
	last      *Problem
}

func (s scenario) simulate(t testing.TB, c float64, tables, seeds int) (result tally) {
	dir, advantages := filepath.Join(t.TempDir(), "sweep"), make([]float64, tables)
	for table := range tables {
		must(0, os.RemoveAll(dir))
		result.last = rankOne(t, must(sweep.Run(t.Context(), &spec.Spec{
			Seeds: seeds, Data: []dataset.Spec{s.draw(c, table)}, Network: spec.Choices{"hidden": []string{"", "8"}}, Keep: spec.Keep{Curves: spec.None},
		}, dir, sweep.Options{Device: "cpu", Threads: 1})), Options{})
		second := result.last.Entry(1)
		if advantages[table] = float64(second.Difference.Mean); second.Configuration == 1 {
			advantages[table] *= -1
		}
		if second.Differs {
			result.starred += 1 / float64(tables)
		}
	}
	result.advantage = stats.Mean(advantages)
	return result
}

// At these values of c the product, which the linear model misses, has 40% and 73% of y's variance.
const large, huge = 1, 2

// BenchmarkStars gives the figures of docs/ranking.md. A |t| beyond 3 says that a scenario's methods are no longer equal.
func BenchmarkStars(b *testing.B) {
	for _, s := range scenarios {
		b.Run(s.name, func(b *testing.B) {
			for b.Loop() {
				equal := s.simulate(b, s.equal, 500, 32)
				b.ReportMetric(100*equal.starred, "%false")
				b.ReportMetric(equal.advantage.Mean/math.Sqrt(equal.advantage.Variance), "t")
				b.ReportMetric(100*s.simulate(b, large, 100, 32).starred, "%large")
				b.ReportMetric(100*s.simulate(b, huge, 100, 32).starred, "%huge")
			}
		})
	}
}

// Were 5% of equal pairs starred, more than 7 in 60 would be once in a hundred sets of tables.
func TestEqualMethodsAreRarelyStarred(t *testing.T) {
	for _, s := range scenarios[1:4] {
		result := s.simulate(t, s.equal, 60, 8)
		if result.starred > 7.5/60 {
			t.Errorf("%s: %.0f%% of equal pairs are starred", s.name, 100*result.starred)
		}
		if hasNote(result.last, "is for those rows") != (s.column != "") {
			t.Errorf("%s: the notes are %q", s.name, result.last.Notes)
		}
	}
}

func TestPlainDifferencesAreStarred(t *testing.T) {
	for _, s := range scenarios[1:4] {
		if result := s.simulate(t, huge, 10, 8); result.starred < 0.55 {
			t.Errorf("%s: only %.0f%% are starred", s.name, 100*result.starred)
		}
	}
}

func TestRowsCountInTheOrderOfTheirTimes(t *testing.T) {
	margin := func(arrange func(data *dataset.Spec)) (Number, *Problem) {
		data := scenarios[3].draw(large, 0)
		arrange(&data)
		p := rankOne(t, train(t, spec.Spec{Seeds: 2, Data: []dataset.Spec{data}}), Options{})
		return p.Baseline.Measure.Margin, p
	}
	inOrder, _ := margin(func(*dataset.Spec) {})
	shuffled, _ := margin(func(data *dataset.Spec) {
		for _, column := range data.Columns {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(column.Numbers), reflect.Swapper(column.Numbers))
		}
	})
	atOnce, p := margin(func(data *dataset.Spec) {
		times := data.Columns[len(data.Columns)-1].Numbers
		for row := range times {
			times[row] = min(times[row], 300)
		}
	})
	if !near(shuffled, float64(inOrder)) || !(atOnce < inOrder/1.5) || !hasNote(p, "all of one time") {
		t.Errorf("the margin is %v, and %v in a shuffled file; with one time it is %v, and the notes are %q", inOrder, shuffled, atOnce, p.Notes)
	}
}
