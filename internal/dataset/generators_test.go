package dataset_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
)

func rowsOf(data *engine.Data) [][]float64 {
	return slices.Collect(slices.Chunk(data.Table.Values, data.Table.Columns()))
}

func TestSpirals(t *testing.T) {
	p := load(t, dataset.Spec{Generator: "spirals"})
	data := replicate(t, p, "", 2)
	rows := rowsOf(data)
	expect(t, "defaults", []any{p.Counts(0), p.DefaultOutput(), data.Columns[0].Scale}, []any{[3]int{194}, "tanh", 1.0})
	// Points 0, 8 and 96 lie on the axes, at radii 6.5, 6 and 0.5.
	expect(t, "points", [][]float64{rows[0], rows[1], rows[16], rows[193]}, [][]float64{{0, 6.5, 1}, {0, -6.5, -1}, {6, 0, 1}, {0, -0.5, -1}})
	coding, _ := p.Coding("linear")
	expect(t, "coding", coding, dataset.Coding{Outputs: 1, Low: -1, High: 1})
	split := load(t, dataset.Spec{Generator: "spirals", Split: []float64{0.8, 0.2, 0}})
	checkPartition(t, split, replicate(t, split, "", 1), 1)
	expect(t, "counts", split.Counts(0), [3]int{155, 39, 0})
}

func TestParity(t *testing.T) {
	expect(t, "exclusive or", rowsOf(replicate(t, load(t, dataset.Spec{Generator: "parity:2"}), "", 0)), [][]float64{{-1, -1, -1}, {1, -1, 1}, {-1, 1, 1}, {1, 1, -1}})
	seen := map[string]bool{}
	for _, row := range rowsOf(replicate(t, load(t, dataset.Spec{Generator: "parity:7"}), "", 0)) {
		seen[fmt.Sprint(row[:7])] = true
		expect(t, "target", row[7], floats.Prod(row[:7]))
	}
	expect(t, "patterns", len(seen), 128)
}

func TestArtificial(t *testing.T) {
	for _, n := range []int{8, 18, 64} {
		p := load(t, dataset.Spec{Generator: fmt.Sprint("artificial:", n)})
		expect(t, "counts", p.Counts(0), [3]int{40 * n, 20 * n, 40 * n})
		rows := rowsOf(replicate(t, p, "", 1))
		classes, flipped := map[string]float64{}, 0.0
		for i, row := range rows {
			centre, pattern := rows[i%(4*n)], fmt.Sprint(row[:n])
			if class, seen := classes[pattern]; seen && class != row[n] || row[n] != centre[n] {
				t.Fatalf("n = %d: row %d has the wrong class", n, i)
			}
			classes[pattern] = row[n]
			flipped += floats.Distance(row, centre, 1) / 2 / float64(n*(len(rows)-4*n))
		}
		if flipped > 0.16 || flipped < 0.05 || n == 64 && flipped < 0.145 {
			t.Errorf("n = %d: %.3f of the bits are flipped", n, flipped)
		}
	}
}

func TestFinnoffProcesses(t *testing.T) {
	sizes := map[string][5]int{ // inputs, relevant inputs, rows
		"exp": {10, 5, 400, 200, 1000}, "sin": {10, 5, 400, 200, 1000}, "id": {10, 5, 200, 100, 1000},
		"n": {10, 3, 1400, 600, 1000}, "net": {50, 50, 400, 200, 1000},
	}
	expect(t, "processes", len(dataset.FinnoffProcesses()), 18)
	for _, process := range dataset.FinnoffProcesses() {
		parts := strings.Split(process.Name, "_")
		expect(t, process.Name, fmt.Sprint(process.Noise*10), parts[1])
		p := load(t, dataset.Spec{Generator: "finnoff:" + process.Name})
		relevant, counts := slices.Index(append(slices.Clone(p.Relevant), false), false), p.Counts(0)
		expect(t, process.Name, [5]int{p.Width(), relevant, counts[0], counts[1], counts[2]}, sizes[parts[0]])

		var targets []float64
		for k := 100; len(targets) < 6000; k++ {
			for _, row := range rowsOf(replicate(t, p, "", k)) {
				if inputs := row[:p.Width()]; slices.Min(inputs) < -1 || slices.Max(inputs) > 1 {
					t.Fatalf("%s: inputs %v", process.Name, inputs)
				}
				targets = append(targets, row[p.Width()])
			}
		}
		if mean, variance := stat.MeanVariance(targets, nil); math.Abs(mean) > 0.05 || math.Abs(variance-1) > 0.1 {
			t.Errorf("%s: the target has mean %.3f and variance %.3f", process.Name, mean, variance)
		}
		if targets[0] == targets[p.Rows] {
			t.Errorf("%s: two replicates have the same rows", process.Name)
		}
	}
}

// What is left of the target after the documented formula must be the noise.
func TestFinnoffFormulas(t *testing.T) {
	for name, c := range map[string]struct {
		noise float64
		g     func(x []float64) float64
	}{
		"id_7_n":  {0.7, func(x []float64) float64 { return x[0] - 1.25*x[1] + 1.5*x[2] - 1.75*x[3] + 2*x[4] }},
		"n_1_id":  {0.1, func(x []float64) float64 { return x[0] * x[1] * x[2] }},
		"n_0_sin": {0, func(x []float64) float64 { return math.Sin(1.5*x[0]) * math.Sin(2*x[1]) * math.Sin(2.5*x[2]) }},
		"sin_3_n": {0.3, func(x []float64) float64 {
			return math.Sin(x[0]) - math.Sin(1.5*x[1]) + math.Sin(2*x[2]) - math.Sin(2.5*x[3]) + math.Sin(3*x[4])
		}},
	} {
		var signal, targets []float64
		for _, row := range rowsOf(replicate(t, load(t, dataset.Spec{Generator: "finnoff:" + name, Rows: []int{30_000, 0, 0}}), "", 100)) {
			signal, targets = append(signal, c.g(row)), append(targets, row[10])
		}
		if r := stat.Correlation(signal, targets, nil); r < 0 || math.Abs(1-r*r-c.noise) > 0.05*c.noise+1e-9 {
			t.Errorf("%s: %.4f of the variance is unexplained, not %g", name, 1-r*r, c.noise)
		}
	}
}

func TestBadGenerators(t *testing.T) {
	for message, spec := range map[string]dataset.Spec{
		`"finnoff:sin" is not one of`: {Generator: "finnoff:sin"},
		"bits from 1 to 20":           {Generator: "parity:64"},
		"use split":                   {Generator: "spirals", Rows: []int{1, 1, 1}},
		"no folds":                    {Generator: "artificial:8", Folds: 3},
		"makes its own columns":       {Generator: "spirals", Target: []string{"y"}},
		"is a classification":         {Generator: "spirals", Task: dataset.Regression},
		"limit of 50000000 rows":      {Generator: "finnoff:id_7_n", Rows: []int{math.MaxInt, math.MaxInt, 2}},
		"limit of 500000000 values":   {Generator: "finnoff:net_0_n", Rows: []int{2e7, 0, 0}},
		"either path or generator":    {Generator: "spirals", Path: "a.csv"},
	} {
		_, err := dataset.Load(t.Context(), spec)
		expectBadInput(t, err, message)
	}
}
