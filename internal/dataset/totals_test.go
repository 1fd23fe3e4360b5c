package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
)

func TestTotalsRowsAreLeftOut(t *testing.T) {
	const (
		header = "site,n,price,y\n"
		north  = "north,12,1.25,1040.5\nnorth,7,3.5,980.25\nnorth,30,0.75,1210\n"
		south  = "south,4,2.25,760.75\nsouth,18,1.5,1333.5\nsouth,9,4.75,890\nsouth,21,2,1105.25\n"
		sums   = "101,16,7320.25\n"
		means  = "14.43,2.29,1045.75\n"
	)
	subtotals := func(one, other string) string {
		return north + one + ",49,5.5,3230.75\n" + south + other + ",52,10.5,4089.5\n"
	}
	for name, rows := range map[string]string{
		"sums":                       north + south + "," + sums,
		"sums under a blank row":     north + south + ",,,\n," + sums,
		"one sum":                    north + south + ",,,7320.25\n",
		"sums and a mean":            north + south + ",101,2.29,7320.25\n",
		"another language":           north + south + "Yhteensä," + sums,
		"means":                      north + south + "\n," + means,
		"labelled means":             north + south + "Average," + means,
		"statistics":                 north + south + "Sum:," + sums + "Mean," + means + "Std dev,9.1,1.4,195\nMin,4,0.75,760.75\nMax,30,4.75,1333.5\nCount,7,7,7\n",
		"pandas's describe":          north + south + "count,7,7,7\nmean," + means + "std,9.1,1.4,195\nmin,4,0.75,760.75\n25%,8,1.38,935\nmax,30,4.75,1333.5\n",
		"a median":                   north + south + "\nMedian,12,2,1040.5\n",
		"means, deviations":          north + south + "\n," + means + ",9.1,1.4,195\n",
		"sums out of date":           north + south + "\n,80,14,6215\n",
		"sums above":                 "All sites," + sums + north + south,
		"subtotals":                  subtotals("north total", "south total") + "Grand Total," + sums,
		"subtotals called total":     subtotals("Total", "Total"),
		"subtotals with no label":    subtotals("", "") + "," + sums,
		"subtotals that look as any": subtotals("north", "south"),
		"subtotals above":            "Total north,49,5.5,3230.75\n" + north + "Total south,52,10.5,4089.5\n" + south,
		"means of groups":            north + "Mean,16.33,1.83,1076.92\n" + south + "Mean,13,2.63,1022.38\n",
	} {
		t.Run(name, func(t *testing.T) { expectSameTable(t, header+rows, header+north+south, dataset.Spec{}) })
	}
	book := workbook([][]any{{"a", "y"}, {0.13, 1118}, {-0.64, 1055}, {0.1, 872}, {0.36, 997}, {}, {-0.05000000000000004, 4042}}, nil)
	spec := dataset.Spec{Task: dataset.Regression}
	expectSameTable(t, book, "a,y\n0.13,1118\n-0.64,1055\n0.1,872\n0.36,997\n", spec)
	expectNote(t, load(t, textSpec(t, book, spec)), "passed over totals or statistics of the other rows: line 7")
}

func TestRowsThatOnlyLookLikeTotalsStay(t *testing.T) {
	for name, content := range map[string]string{
		"a brand":          "brand,litres,y\nShell,40,61.5\nEsso,35,52.5\nShell,12,19.25\nTotal,28,44.5\n",
		"a name":           "name,age,y\nAnna,31,61.5\nAnna,35,52.5\nBen,12,19.25\nMax,28,44.5\n",
		"a grade":          "grade,a,y\nGood,2,4.5\nPoor,4,2.5\nAverage,3,3.5\nAverage,1,0.5\nGood,5,1.5\nAverage,5,6.5\n",
		"a centre point":   "a,b,c,y\n10,1,5,3.5\n20,1,7,4.5\n10,3,7,6.25\n20,3,5,8.5\n15,2,6,7.75\n",
		"a gap at the end": "site,a,y\nu,1,2.5\nv,3,6.5\nu,2,1.5\nv,7,3.5\n,5,4.5\n",
		"an outlier":       "a,y\n" + strings.Repeat("1,2.5\n3,6.5\n2,1.5\n", 5) + "70,91.5\n",
		"a line":           "a,y\n1,2.5\n3,6.5\n2,4.5\n",
		"zeros":            "a,b,y\n0,1,0.5\n0,-1,-0.5\n0,0,0\n",
		"Fibonacci's row":  "a,y\n1,1.5\n2,2.5\n3,4\n5,6.5\n8,10.5\n",
	} {
		expect(t, name, load(t, textSpec(t, content, dataset.Spec{})).Rows, strings.Count(content, "\n")-1)
	}
}

// Small tables of small numbers are those in which a row is most often the sum or mean of others by chance.
func TestRandomTablesLoseTheirTotalsAndNoOtherRow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draws := []func() float64{
		func() float64 { return float64(random.IntN(2)) },
		func() float64 { return float64(1 + random.IntN(5)) },
		func() float64 { return math.Round(3 * random.NormFloat64()) },
		func() float64 { return math.Round(10*random.NormFloat64()) / 10 },
		func() float64 { return math.Floor(math.Exp(2 * random.NormFloat64())) },
	}
	for range 400 {
		rows, sums, draw := 20+random.IntN(60), make([]float64, 2+random.IntN(3)), draws[random.IntN(len(draws))]
		content := strings.Join([]string{"y", "a", "b", "c"}[:len(sums)], ",") + "\n"
		line := func(values []float64) string {
			return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",") + "\n"
		}
		for range rows {
			values := make([]float64, len(sums))
			for i := range values {
				values[i] = draw()
				sums[i] += values[i]
			}
			content += line(values)
		}
		spec := dataset.Spec{Task: dataset.Regression}
		expect(t, content, load(t, textSpec(t, content, spec)).Rows, rows)
		expect(t, content+"with sums", load(t, textSpec(t, content+"\n"+line(sums), spec)).Rows, rows)
	}
}

func TestParquetLosesItsTotalsAsTextDoes(t *testing.T) {
	type row struct{ A, Y float64 }
	path := filepath.Join(t.TempDir(), "table.parquet")
	writeParquet(t, path, row{1.25, 1040.5}, row{3.5, 980.25}, row{0.75, 1210}, row{2.25, 760.75}, row{7.75, 3991.5})
	p := load(t, dataset.Spec{Path: path, Target: []string{"y"}, Split: []float64{1, 0, 0}})
	expect(t, "rows", p.Rows, 4)
	expectNote(t, p, "passed over totals or statistics of the other rows: row 5")
}
