package dataset_test

import (
	"fmt"
	"slices"
	"testing"

	public "github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/dataset"
)

func TestSettingsSettleWhatAFileLeavesOpen(t *testing.T) {
	type s = dataset.Spec
	for _, c := range []struct {
		content string
		spec    s
		columns []string
		inputs  []float64
	}{
		{"a;y\n1,234;u\n2;v\n", s{Decimal: ","}, []string{"a"}, []float64{1.234, 2}},
		{"a;y\n1,234;u\n2;v\n", s{Decimal: "."}, []string{"a"}, []float64{1234, 2}},
		{"a;b;y\n1,234;0,5;u\n2;1;v\n", s{}, []string{"a", "b"}, []float64{1.234, 0.5, 2, 1}},
		{"a,y\n-999.0,u\nunknown,v\n3,u\n", s{Missing: []string{"-999", "Unknown"}}, []string{"a"}, []float64{nan, nan, 3}},
		{"a,y\n10,u\n9,v\n10.0,u\n", s{Categorical: []string{"a"}}, []string{"a=9", "a=10"}, []float64{0, 1, 1, 0, 0, 1}},
		{"a,y\nAa,u\naa,v\n", s{CaseSensitive: true}, []string{"a=Aa", "a=aa"}, []float64{1, 0, 0, 1}},
		{"a,y\nnone,u\nmild,v\n", s{}, []string{"a=mild", "a=none"}, []float64{0, 1, 1, 0}},
		{"a,y\nNA,u\nEU,v\n", s{NotMissing: []string{"NA"}}, []string{"a=EU", "a=NA"}, []float64{0, 1, 1, 0}},
		{"a,y\nx,u\n,v\n", s{}, []string{"a=x", "a="}, []float64{1, 0, 0, 1}},
		{"id,a,y\n5,x,u\n7,z,v\n", s{Numeric: []string{"ID"}, Ignore: []string{"a"}}, []string{"id"}, []float64{5, 7}},
		{",x,y\n0,1,u\n1,2,u\n2,3,u\n3,4,u\n4,5,v\n5,6,v\n6,7,v\n7,8,v\n", s{}, []string{"x"}, []float64{1, 2, 3, 4, 5, 6, 7, 8}},
		{"a,,y\n1,2,u\n3,4,v\n", s{Ignore: []string{"column 2"}}, []string{"a"}, []float64{1, 3}},
		{"nm,nm,result\n400,410,y\n1,2,u\n3,4,v\n", s{}, []string{"400", "410"}, []float64{1, 2, 3, 4}},
		{"400,410,y\n1,2,u\n3,4,v\n", s{}, []string{"400", "410"}, []float64{1, 2, 3, 4}},
		{"a,y\nsum,u\npart,v\nsum,v\n", s{}, []string{"a=part", "a=sum"}, []float64{0, 1, 1, 0, 0, 1}},
		{"a,b,y\ntotal,1,u\npart,2,v\n", s{}, []string{"a=part", "a=total", "b"}, []float64{0, 1, 1, 1, 0, 2}},
	} {
		p := load(t, textSpec(t, c.content, c.spec))
		table := replicate(t, p, "", 0).Table
		var inputs []float64
		for row := range slices.Chunk(table.Values, table.Columns()) {
			inputs = append(inputs, row[:table.Inputs]...)
		}
		expect(t, c.content, []any{p.ColumnNames(), inputs}, []any{c.columns, c.inputs})
	}
}

func TestDoubtfulNumbersAreKeptWithANote(t *testing.T) {
	content := "account,paid,price,customer,y\n"
	for i := range 30 {
		content += fmt.Sprintf("%d,%d,%d,%d,%d\n", 5_000_000+7919*i, 45_000+i*i, 9000+500*i, 7*i%31, i%2)
	}
	expect(t, "summary", load(t, textSpec(t, content, dataset.Spec{})).Summary[1:], []string{
		`took column "account" as numbers, but they may be dates or identifiers; if so, list it under ignore`,
		`took column "paid" as numbers, but they may be dates or identifiers; if so, list it under ignore`,
		`took column "customer" as numbers, but they may be dates or identifiers; if so, list it under ignore`,
	})
}

func TestCodesThatAreMostlyDigitsAreLeftOut(t *testing.T) {
	content := "a,ticket,y\n"
	for i := range 100 {
		content += fmt.Sprintf("%d,%s%d,%d\n", i%7, []string{"PC ", "", "", ""}[i%4], 17*i, i%2)
	}
	p := load(t, textSpec(t, content, dataset.Spec{}))
	expect(t, "inputs", p.ColumnNames(), []string{"a"})
	expect(t, "summary", p.Summary[1:], []string{`left out column "ticket", which has too many different values to be categories; list it under categorical to use it`})
}

func TestCategoriesCountTowardTheLimits(t *testing.T) {
	spec := dataset.Spec{Target: []string{"c0"}, Split: []float64{1, 0, 0}}
	values := make([]float64, dataset.MaxCategories)
	for i := range values {
		values[i] = float64(i)
	}
	for j := range 21 {
		name := fmt.Sprint("c", j)
		spec.Columns, spec.Categorical = append(spec.Columns, dataset.Column{Name: name, Numbers: values}), append(spec.Categorical, name)
	}
	_, err := dataset.Load(t.Context(), spec)
	expectBadInput(t, err, "with a column for each category and class: 21000 columns are more than the limit")
}

func TestSlices(t *testing.T) {
	spec, _ := public.FromLabels([][]float64{{1, nan}, {2, 5}, {3, 6}, {4, 7}}, []string{"b", "NA", "B", "b"})
	p := load(t, spec)
	expect(t, "schema", []any{p.ColumnNames(), p.Classes, p.Rows}, []any{[]string{"x1", "x2"}, []string{"B", "NA", "b"}, 4})
	_, err := public.FromNumbers([][]float64{{1, 2}, {3}}, []float64{1, 2})
	expectBadInput(t, err, "row 2 has 1 inputs")
	spec, _ = public.FromNumbers([][]float64{{1}, {3}}, []float64{1})
	_, err = dataset.Load(t.Context(), spec)
	expectBadInput(t, err, `column "y" has 1 rows`)
}
