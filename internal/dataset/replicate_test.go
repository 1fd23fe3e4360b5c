package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	public "github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

type failer interface {
	Fatalf(format string, args ...any)
}

// checkPartition checks that every row is in exactly one part, in order, and that the counts were foretold.
func checkPartition(t failer, p *dataset.Problem, data *engine.Data, k int) {
	all := slices.Sorted(slices.Values(slices.Concat(data.Rows[:]...)))
	if len(all) != p.Rows || len(slices.Compact(all)) != p.Rows || int(all[p.Rows-1]) != p.Rows-1 || len(data.Rows[kernels.Train]) == 0 {
		t.Fatalf("%v is no partition of %d rows", data.Rows, p.Rows)
	}
	for part, rows := range data.Rows {
		if !slices.IsSorted(rows) || (len(rows) == 0) != (p.Counts(0)[part] == 0) {
			t.Fatalf("part %d is %v, where replicate 0 has %v rows", part, rows, p.Counts(0))
		}
	}
	if data.Counts() != p.Counts(k) || p.EqualCounts() && data.Counts() != p.Counts(0) {
		t.Fatalf("the counts are %v, not %v (replicate 0: %v)", data.Counts(), p.Counts(k), p.Counts(0))
	}
}

func randomRows(rows, columns int) (inputs [][]float64, targets []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		row := make([]float64, columns+1)
		for j := range row {
			row[j] = random.NormFloat64()*float64(j+1) + 10
		}
		inputs, targets = append(inputs, row[:columns]), append(targets, row[columns])
	}
	return inputs, targets
}

func TestSplits(t *testing.T) {
	property := rapid.Custom(func(t *rapid.T) bool {
		rows := rapid.IntRange(40, 200).Draw(t, "rows")
		classes := rapid.SliceOfN(rapid.IntRange(0, 3), rows, rows).Draw(t, "classes")
		classes[0], classes[1] = 0, 1
		groups := rapid.SliceOfN(rapid.Float64Range(0, 30), rows, rows).Draw(t, "groups")
		inputs, _ := randomRows(rows, 1)
		labels := make([]string, rows)
		for i := range rows {
			if labels[i], groups[i] = fmt.Sprint(classes[i]), math.Floor(groups[i]); i < 8 {
				groups[i] = float64(i)
			}
		}
		spec, _ := public.FromLabels(inputs, labels)
		validation, test := rapid.Float64Range(0, 0.4).Draw(t, "validation"), rapid.SampledFrom([]float64{0, 0.1, 0.4}).Draw(t, "test")
		spec.Split, spec.Folds = []float64{1 - validation - test, validation, test}, rapid.SampledFrom([]int{0, 0, 2, 5}).Draw(t, "folds")
		if rapid.Bool().Draw(t, "grouped") {
			spec.Columns, spec.GroupColumn = append(spec.Columns, dataset.Column{Name: "g", Numbers: groups}), "g"
		}
		checkSplits(t, spec, classes, groups)
		return true
	})
	for seed := range 200 {
		property.Example(seed)
	}
}

func checkSplits(t *rapid.T, spec dataset.Spec, classes []int, groups []float64) {
	p, err := dataset.Load(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	for row, group := range p.Groups() {
		if groups[row] != groups[slices.Index(p.Groups(), group)] || group != p.Groups()[slices.Index(groups, groups[row])] {
			t.Fatalf("row %d is in the wrong group", row)
		}
	}
	view, _ := p.View("")
	var validated []int32
	for k := range 2 * max(2, spec.Folds) {
		data := view.Replicate(k)
		checkPartition(t, p, data, k)
		if !slices.Equal(data.Rows[kernels.Test], view.Replicate(0).Rows[kernels.Test]) {
			t.Fatalf("replicate %d has other test rows", k)
		}
		partOf := map[float64]int{}
		for part, rows := range data.Rows {
			var share, all [4]float64
			for _, class := range classes {
				all[class] += float64(len(rows)) / float64(len(classes))
			}
			for _, row := range rows {
				share[classes[row]]++
				if other, seen := partOf[groups[row]]; spec.GroupColumn != "" && seen && other != part {
					t.Fatalf("group %g is in two parts", groups[row])
				}
				partOf[groups[row]] = part
			}
			for class := range share {
				if spec.GroupColumn == "" && math.Abs(share[class]-all[class]) > 2 {
					t.Fatalf("part %d has %v of each class, not about %v", part, share, all)
				}
			}
		}
		if validated = append(validated, data.Rows[kernels.Validation]...); spec.Folds > 0 && (k+1)%spec.Folds == 0 {
			slices.Sort(validated)
			if outside := p.Rows - p.Counts(0)[kernels.Test]; len(validated) != outside || len(slices.Compact(validated)) != outside {
				t.Fatalf("a round of folds does not validate each row once")
			}
			validated = nil
		}
	}
}

func TestEveryRowValidatesAboutAsOften(t *testing.T) {
	spec, _ := public.FromNumbers(randomRows(40, 1))
	p := load(t, spec)
	const replicates = 3000
	times := map[int32]float64{}
	for k := range replicates {
		for _, row := range replicate(t, p, "", k).Rows[kernels.Validation] {
			times[row]++
		}
	}
	expect(t, "rows that ever validate", len(times), 30)
	for row, n := range times { // binomial, with p = 1/3 and a deviation of 26
		if math.Abs(n-replicates/3) > 110 {
			t.Errorf("row %d validates %g times of %d", row, n, replicates)
		}
	}
}

func TestReplicatesDependOnlyOnTheirNumber(t *testing.T) {
	spec, _ := public.FromNumbers(randomRows(50, 2))
	for _, spec := range []dataset.Spec{spec, {Generator: "finnoff:id_7_n", Rows: []int{5, 5, 5}}} {
		first, second := load(t, spec), load(t, spec)
		var group sync.WaitGroup
		for _, k := range []int{7, 1031, 7, 0, 1031} { // 7 and 1031 share a slot of the cache
			group.Go(func() {
				a, b := replicate(t, first, "", k), replicate(t, second, "", k)
				second.Release()
				expect(t, "replicate", []any{a.Rows, a.Columns, a.Table.Values}, []any{b.Rows, b.Columns, b.Table.Values})
			})
		}
		group.Wait()
		if a, b := replicate(t, first, "", 3), replicate(t, first, "", 4); a != replicate(t, first, "", 3) || a == b || (a.Table == b.Table) == first.Fresh {
			t.Errorf("%s: pointers are not shared as promised", first.Name)
		}
		spec.Seed = 1
		if load(t, spec).Hash == first.Hash {
			t.Error("the seed is not in the hash")
		}
	}
}

func TestFixedSplits(t *testing.T) {
	for _, c := range []struct {
		content string
		spec    dataset.Spec
		want    [3][]int32
	}{
		{"a,y\n3,u\n1,v\n2,u\n", dataset.Spec{}, [3][]int32{{0, 1, 2}}},
		{"a,p,y\n3,test,u\n1,Train,v\n2,validation,u\n5,train,u\n", dataset.Spec{SplitColumn: "p"}, [3][]int32{{1, 3}, {2}, {0}}},
		{"a,t,y\n3,13/1/2024,u\n1,2/3/2023,v\n2,1/2/2024,u\n5,3/2/2023,u\n", dataset.Spec{TimeColumn: "t", Split: []float64{0.5, 0.25, 0.25}}, [3][]int32{{1, 3}, {0}, {2}}},
		{"a,t,y\n3,2,u\n1,1,v\n2,2,u\n5,3,u\n", dataset.Spec{TimeColumn: "t", Split: []float64{0.5, 0.25, 0.25}}, [3][]int32{{1}, {0, 2}, {3}}},
	} {
		p := load(t, textSpec(t, c.content, c.spec))
		expect(t, c.content, []any{replicate(t, p, "", 0).Rows, p.ColumnNames()}, []any{c.want, []string{"a"}})
		if replicate(t, p, "", 0) != replicate(t, p, "", 5) {
			t.Errorf("%q: the replicates are not one", c.content)
		}
	}
}

func TestScalingMatchesGonumOnTheTrainingRows(t *testing.T) {
	inputs, targets := randomRows(103, 40)
	for i, row := range inputs {
		if row[0] += 1e9; i%5 == 0 {
			row[1] = nan
		}
	}
	spec, _ := public.FromNumbers(inputs, targets)
	data := replicate(t, load(t, spec), "", 3)
	for c, got := range data.Columns {
		var values []float64
		for _, row := range data.Rows[kernels.Train] {
			if value := data.Table.Values[int(row)*41+c]; !math.IsNaN(value) {
				values = append(values, value)
			}
		}
		mean, deviation := stat.PopMeanStdDev(values, nil)
		expect(t, fmt.Sprint("column ", c), got, engine.Affine{Shift: mean, Scale: 1 / deviation})
	}
	if stored := engine.Stored[float32](data.Table)[0]; math.Abs(float64(stored)+data.Table.Origin[0]-inputs[0][0]) > 1e-6 {
		t.Errorf("float32 lost the digits of %v", inputs[0][0])
	}
}

func TestOnlyTrainingRowsAreFitted(t *testing.T) {
	const content = "a,flat,gap,kind,p,y\n1,0.1,,x,train,10\n5,0.1,,z,train,30\n,0.1,,z,train,30\n3,0.1,,z,train,10\n900,8,1,new,validation,900\n-70,9,2,x,test,-5\n"
	type a = engine.Affine
	deviation := math.Sqrt(8.0 / 3)
	for _, c := range []struct {
		scale, output string
		want          []a
	}{
		{"standard", "linear", []a{{Shift: 3, Scale: 1 / deviation}, {Shift: 0.1}, {}, {}, {Shift: 0.25, Scale: 1}, {Shift: 0.75, Scale: 1}, {Shift: 20, Scale: 0.1}}},
		{"standard", "sigmoid", []a{{Shift: 3, Scale: 1 / deviation}, {Shift: 0.1}, {}, {}, {Shift: 0.25, Scale: 1}, {Shift: 0.75, Scale: 1}, {Shift: 7.5, Scale: 0.04}}},
		{"none", "tanh", []a{{Scale: 1, Fill: 3}, {Scale: 1, Fill: 0.1}, {}, {}, {Scale: 1, Fill: 0.25}, {Scale: 1, Fill: 0.75}, {Scale: 1}}},
	} {
		p := load(t, textSpec(t, content, dataset.Spec{SplitColumn: "p", Task: dataset.Regression, Scale: c.scale}))
		expect(t, c.scale+" "+c.output, replicate(t, p, c.output, 0).Columns, c.want)
	}
	oneRow := load(t, textSpec(t, "a,y\n2,0.5\n", dataset.Spec{}))
	expect(t, "one row", replicate(t, oneRow, "", 0).Columns, []a{{Shift: 2}, {Shift: 0.5, Scale: 1}})
}

func TestTestRowsAddNoCategory(t *testing.T) {
	const content = "kind,tick,p,y\nx,v,train,u\nz,,train,v\nnew,,test,u\n,v,test,v\n"
	p := load(t, textSpec(t, content, dataset.Spec{SplitColumn: "p"}))
	expect(t, "columns", p.ColumnNames(), []string{"kind=x", "kind=z", "tick=v", "tick="})
	expect(t, "values", replicate(t, p, "sigmoid", 0).Table.Values, []float64{
		1, 0, 1, 0, 0,
		0, 1, 0, 1, 1,
		0, 0, 0, 1, 0,
		nan, nan, 1, 0, 1,
	})
	ticked := load(t, textSpec(t, strings.Replace(content, "new,,", "new,w,", 1), dataset.Spec{SplitColumn: "p"}))
	expect(t, "columns with another word in a test row", ticked.ColumnNames(), p.ColumnNames())
}

func TestTasksAndCodings(t *testing.T) {
	many := "a,y\n"
	for i := range 21 {
		many += fmt.Sprintf("%d,%d\n", i%2, i)
	}
	for _, c := range []struct {
		content, output string
		spec            dataset.Spec
		classes         []string
		targets         []float64 // of the first two rows
	}{
		{"a,y\n1,v\n2,u\n", "", dataset.Spec{}, []string{"u", "v"}, []float64{0, 1, 1, 0}},
		{"a,y\n1,v\n2,u\n", "linear", dataset.Spec{}, []string{"u", "v"}, []float64{0, 1, 1, 0}},
		{"a,y\n1,v\n2,u\n", "sigmoid", dataset.Spec{}, []string{"u", "v"}, []float64{1, 0}},
		{"a,y\n1,10\n2,9\n", "tanh", dataset.Spec{}, []string{"9", "10"}, []float64{1, -1}},
		{"a,y\n1,007\n2,010\n", "", dataset.Spec{}, []string{"007", "010"}, []float64{1, 0, 0, 1}},
		{"a,y\n1,3\n2,1\n3,2\n", "tanh", dataset.Spec{Task: dataset.Classification}, []string{"1", "2", "3"}, []float64{-1, -1, 1, 1, -1, -1}},
		{"a,v,u\n1,0,1\n2,1,0\n", "", dataset.Spec{Target: []string{"v", "u"}}, []string{"v", "u"}, []float64{0, 1, 1, 0}},
		{"a,v,u\n1,1,1\n2,1,0\n", "", dataset.Spec{Target: []string{"u", "v"}}, nil, []float64{1, 1, 0, 1}},
		{"a,y\n1,0.5\n2,1\n3,2\n", "", dataset.Spec{}, nil, []float64{0.5, 1}},
		{"a,y\n1,0\n1,1\n0,5\n1,9\n0,4\n1,7\n0,3\n1,12\n", "", dataset.Spec{}, nil, []float64{0, 1}},
		{many, "", dataset.Spec{}, nil, []float64{0, 1}},
	} {
		p := load(t, textSpec(t, c.content, c.spec))
		table := replicate(t, p, c.output, 0).Table
		targets := slices.Concat(table.Values[1:table.Columns()], table.Values[table.Columns()+1:2*table.Columns()])
		expect(t, c.content+c.output, []any{p.Classes, p.Task == dataset.Regression, targets}, []any{c.classes, c.classes == nil, c.targets})
	}
	_, err := load(t, textSpec(t, many, dataset.Spec{})).View("softmax")
	expectBadInput(t, err, "needs classes")
}

func BenchmarkReplicate(b *testing.B) {
	spec, _ := public.FromNumbers(randomRows(400, 10))
	view, _ := load(b, spec).View("")
	b.ReportAllocs()
	for k := 0; b.Loop(); k++ {
		view.Replicate(k)
	}
}

// BenchmarkLoad reads a tenth of a million rows by 30 columns.
func BenchmarkLoad(b *testing.B) {
	var content strings.Builder
	for j := range 29 {
		fmt.Fprintf(&content, "x%d,", j)
	}
	content.WriteString("y\n")
	inputs, targets := randomRows(100_000, 29)
	for i, row := range inputs {
		for _, value := range row {
			fmt.Fprintf(&content, "%.6g,", value)
		}
		fmt.Fprintf(&content, "%.6g\n", targets[i])
	}
	spec := dataset.Spec{Path: write(b, content.String()), Target: []string{"y"}}
	b.SetBytes(int64(content.Len()))
	for b.Loop() {
		load(b, spec)
	}
}
