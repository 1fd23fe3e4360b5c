package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/kernels"
)

// lines is a header and a line for each of some rows, drawn with a fixed seed.
func lines(header string, rows int, line func(i int, random *rand.Rand) string) string {
	text, random := []string{header}, rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		text = append(text, line(i, random))
	}
	return strings.Join(text, "\n") + "\n"
}

// inTurn is a table whose target takes some labels in turn, and whose input tells them apart if the step is not 0.
func inTurn(step float64, labels ...string) string {
	return lines("x,y", 40*len(labels), func(i int, random *rand.Rand) string {
		return fmt.Sprint(step*float64(i%len(labels))+random.Float64(), ",", labels[i%len(labels)])
	})
}

func TestLabelsThatDifferStayDifferent(t *testing.T) {
	classification := dataset.Spec{Task: dataset.Classification}
	for _, c := range []struct {
		content string
		spec    dataset.Spec
		want    []string
	}{
		{inTurn(0, "1.1", "1.10", "1.2"), classification, []string{"1.1", "1.10", "1.2"}},
		{inTurn(0, "3.9", "3.10"), dataset.Spec{}, []string{"3.10", "3.9"}},
		{inTurn(0, "1.1", "1.10", "a", "b", "c"), dataset.Spec{}, []string{"1.1", "1.10", "a", "b", "c"}},
		{inTurn(0, "1e3", "1000", "5%", "0.05"), classification, []string{"0.05", "5%", "1000", "1e3"}},
		{inTurn(0, "9007199254740992", "9007199254740993"), classification, []string{"9007199254740992", "9007199254740993"}},
		{inTurn(0, "7", "07", "007"), dataset.Spec{}, []string{"007", "07", "7"}},
		{inTurn(0, "1", "2", "3", "other"), classification, []string{"1", "2", "3", "other"}},
		{inTurn(0, "AA", "Aa", "aa"), dataset.Spec{}, []string{"AA", "Aa", "aa"}},
		{inTurn(1, "Co", "CO", "Fe"), dataset.Spec{}, []string{"CO", "Co", "Fe"}},
		{inTurn(1, "St", "St.", "Ave"), dataset.Spec{}, []string{"Ave", "St", "St."}},
		{inTurn(0, "Na", "K", "NA"), dataset.Spec{}, []string{"K", "Na"}},
		{inTurn(0, "Nan", "Rosa", "nan", "NaN"), dataset.Spec{}, []string{"Nan", "Rosa"}},
		{inTurn(0, "Na", "K", "Cl"), dataset.Spec{Missing: []string{"Na"}}, []string{"Cl", "K"}},
		{inTurn(0, "0", "1", "Na"), dataset.Spec{}, []string{"0", "1"}},
		// These are one label typed in two ways.
		{inTurn(0, "0", "0.0", "1", "+1", "1.00"), dataset.Spec{}, []string{"0", "1"}},
		{inTurn(0, "Co", "CO", "Fe"), dataset.Spec{}, []string{"Co", "Fe"}},
		{inTurn(1, "yes", "YES", "no"), dataset.Spec{}, []string{"no", "yes"}},
		{inTurn(0, "TRUE", "1", "false", "0"), dataset.Spec{}, []string{"0", "1"}},
	} {
		expect(t, "classes", load(t, textSpec(t, c.content, c.spec)).Classes, c.want)
	}
}

func TestTheTargetShowsWhetherCaseMatters(t *testing.T) {
	for step, want := range map[float64][]string{0: {"y=mW", "y=W"}, 1: {"y=MW", "y=W", "y=mW"}} {
		p := load(t, textSpec(t, inTurn(step, "mW", "MW", "W"), dataset.Spec{Target: []string{"x"}}))
		expect(t, "inputs", p.ColumnNames(), want)
	}
}

func TestExplicitKeysWinOverGuesses(t *testing.T) {
	type s = dataset.Spec
	a := []string{"a"}
	for _, c := range []struct {
		content string
		spec    s
		want    []string
	}{
		{"a,y\n02139,u\n60601,v\n", s{}, []string{"a=02139", "a=60601"}},
		{"a,y\n02139,u\n60601,v\n", s{Numeric: a}, a},
		{"a,y\n01.5,u\n02,v\n", s{}, a},
		{lines("a,y", 50, func(i int, _ *rand.Rand) string { return fmt.Sprintf("%05d,%d", i*i, i%2) }), s{}, a},
		{"a,y\ntrue,u\nFALSE,v\n", s{Numeric: a}, a},
		{"a,y\nnone,u\n-,v\n", s{Categorical: a}, []string{"a=-", "a=none"}},
		{"Unnamed: 0,a,y\n5,1,u\n3,2,v\n", s{Numeric: []string{"Unnamed: 0"}}, []string{"Unnamed: 0", "a"}},
		{",a,y\np,1,u\nq,2,v\n", s{Categorical: []string{"column 1"}}, []string{"column 1=p", "column 1=q", "a"}},
		{"a,y\nNone,u\nNone,u\n2,v\n", s{NotMissing: []string{"None"}}, []string{"a=2", "a=None"}},
	} {
		expect(t, c.content, load(t, textSpec(t, c.content, c.spec)).ColumnNames(), c.want)
	}
	expect(t, "task", load(t, textSpec(t, inTurn(0, "1", "2", "3"), s{Numeric: []string{"y"}})).Task, dataset.Regression)
}

func TestTheSummaryNamesLikelyMissingCodesAndClasses(t *testing.T) {
	with := func(code string) string {
		return lines("temp,y", 100, func(i int, random *rand.Rand) string {
			return fmt.Sprintf("%s,%.3f", []string{fmt.Sprintf("%.1f", 40*random.Float64()-5), code}[i/95], random.Float64())
		})
	}
	for _, code := range []string{"-9999", "999.9", "-99", "32767"} {
		p := load(t, textSpec(t, with(code), dataset.Spec{}))
		expect(t, code, p.Summary[1:], []string{fmt.Sprintf(`column "temp" holds %s in 5 rows, far from its other numbers; if that stands for a missing value, list it under missing (--missing=%[1]s)`, code)})
		expect(t, "with the remedy", load(t, textSpec(t, with(code), dataset.Spec{Missing: []string{code}})).Summary[1:], []string{`filled 5 missing values from the training rows, in "temp"`})
	}
	expect(t, "a measurement", load(t, textSpec(t, with("-9"), dataset.Spec{})).Summary[1:], []string{})
	letters := lines("x,y", 260, func(i int, random *rand.Rand) string { return fmt.Sprint(random.Float64(), ",", i%26) })
	expectNote(t, load(t, textSpec(t, letters, dataset.Spec{})), `took the 26 different whole numbers of column "y" as amounts; if they are classes, set task to "classification" (--task classification)`)
}

func TestRoundingErrorsAreNoSignal(t *testing.T) {
	for values, signal := range map[string]bool{
		"0.3 0.30000000000000004":                       false,
		"0.3 0.299999999999999 0.3":                     false,
		"0.1 0.10000000149011612":                       false,
		"0 5.551115123125783e-17 -1.11022302462516e-16": false,
		"3e-25 3.0000000000000004e-25":                  false,
		"1000000000.001 1000000000.002":                 true,
		"1000000000000001 1000000000000002":             true,
		"0 3e-17 7e-17":                                 true,
		"1e-100 3e-100":                                 true,
	} {
		numbers := strings.Fields(values)
		content := lines("a,y", 60, func(i int, random *rand.Rand) string {
			return fmt.Sprint(numbers[i%len(numbers)], ",", random.Float64())
		})
		data := replicate(t, load(t, textSpec(t, content, dataset.Spec{})), "", 0)
		expect(t, values, data.Columns[0].Scale != 0, signal)
	}
	_, err := dataset.Load(t.Context(), textSpec(t, "a,y\n1e-200,u\n3e-200,v\n", dataset.Spec{}))
	expectBadInput(t, err, `the numbers of column "a" all lie within 1e-140 of one another`)
}

func TestCopiesStayOnOneSideOfEverySplit(t *testing.T) {
	// Each original has an identifier for each of its copies. A tenth of the originals are of the rare class.
	copies := func(common, rare int) string {
		return lines("id,a,b,c,y", 200, func(i int, random *rand.Rand) string {
			class, n := "common", common
			if i%10 == 0 {
				class, n = "rare", rare
			}
			var rows []string
			for copy, values := 0, fmt.Sprintf("%.2f,%.2f,%.2f", random.NormFloat64(), random.NormFloat64(), random.NormFloat64()); copy < n; copy++ {
				rows = append(rows, fmt.Sprint(10*i+copy, ",", values, ",", class))
			}
			return strings.Join(rows, "\n")
		})
	}
	for _, content := range []string{copies(3, 3), copies(1, 2)} {
		for _, folds := range []int{0, 4} {
			p := load(t, textSpec(t, content, dataset.Spec{Split: []float64{0.5, 0.25, 0.25}, Folds: folds}))
			for k := range 8 {
				data, partOf := replicate(t, p, "", k), map[[3]float64]int{}
				expect(t, "counts", data.Counts(), p.Counts(k))
				var rare [3]float64
				for part, rows := range data.Rows {
					for _, row := range rows {
						values := data.Table.Values[int(row)*data.Table.Columns():]
						if other, seen := partOf[[3]float64(values)]; seen && other != part {
							t.Fatalf("replicate %d has copies of row %d in two parts", k, row)
						}
						partOf[[3]float64(values)], rare[part] = part, rare[part]+values[4]
					}
				}
				if share := rare[kernels.Test] / (rare[0] + rare[1] + rare[2]); math.Abs(share-0.25) > 0.05 || slices.Min(rare[:]) == 0 {
					t.Errorf("the rare class is split as %v", rare)
				}
			}
		}
	}
}

func TestRowsThatAgreeByChanceAreSplitOneByOne(t *testing.T) {
	for name, line := range map[string]func(int, *rand.Rand) string{
		"few values": func(_ int, r *rand.Rand) string {
			return fmt.Sprintf("%d,%d,%d,%d", r.IntN(3), r.IntN(4), r.IntN(9), r.IntN(2))
		},
		"a formula": func(_ int, r *rand.Rand) string {
			x, z := math.Round(100*r.NormFloat64())/100, r.IntN(3)
			return fmt.Sprintf("%v,%d,0,%v", x, z, x+float64(10*z))
		},
		"columns that describe a town": func(_ int, r *rand.Rand) string {
			town := float64(r.IntN(40))
			return fmt.Sprintf("%v,%v,%v,%d", math.Sin(town), math.Cos(town), math.Sqrt(town), r.IntN(2))
		},
		"a few copies": func(i int, _ *rand.Rand) string {
			x := float64(i % 590)
			return fmt.Sprintf("%v,%v,%v,%d", math.Sin(x), math.Cos(x), math.Sqrt(x), i%2)
		},
	} {
		if p := load(t, textSpec(t, lines("a,b,c,y", 600, line), dataset.Spec{Split: []float64{0.5, 0.25, 0.25}})); p.Groups() != nil {
			t.Errorf("%s: %q", name, p.Summary)
		}
	}
}
