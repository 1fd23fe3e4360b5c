package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/myriad/myriad/internal/dataset"
)

// readNew gives the values and the summary of all the rows of a new file.
func readNew(t *testing.T, schema *dataset.Schema, content string) ([]float64, []string, error) {
	t.Helper()
	stream, err := schema.Open(dataset.Source{Path: write(t, content)})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = stream.Close() }()
	batch, err := stream.Read(1000)
	return batch.Values, stream.Summary(), err
}

func TestAStreamGivesEveryRow(t *testing.T) {
	two, one := []dataset.Input{{Name: "a"}, {Name: "b"}}, []dataset.Input{{Name: "a"}}
	sheet := workbook([][]any{{"a", "b"}, {1, 2}, {}, {}, {3, 4}}, func(book *excelize.File) { setFormat(book, "A6", "B9", "0.0") })
	for _, c := range []struct {
		inputs  []dataset.Input
		content string
		want    []float64
	}{
		{two, ",\na,b\n1,2\n,\n,\n3,4\n,\n", []float64{1, 2, nan, nan, nan, nan, 3, 4, nan, nan}},
		{two, "a,b\n\n1,2\n  \n3,4\n\n", []float64{1, 2, 3, 4}},
		{two, "name,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", []float64{1, 2, 3, 4, 4, 6}},
		{two, "a,b\n1,2\n3,4\nTotal,6\n", []float64{1, 2, 3, 4, nan, 6}},
		{two, "name,a,b\nx,1,2\nNew York,,\n", []float64{1, 2, nan, nan}},
		{two, "name,a,b\nx,1,2\n,,\nSource: the census,,\n", []float64{1, 2}},
		{one, "a\n1\n\n2\n\"\"\n3\n\"\"\n\n", []float64{1, nan, 2, nan, 3, nan}},
		{two, sheet, []float64{1, 2, nan, nan, nan, nan, 3, 4}},
	} {
		got, _, err := readNew(t, &dataset.Schema{Inputs: c.inputs}, c.content)
		expect(t, fmt.Sprintf("%.60q", c.content), []any{got, err}, []any{c.want, nil})
	}
}

func TestNewRowsTakeTheNumberMarksOfTraining(t *testing.T) {
	const thousands, fractions, points = "km\ty\n4.760\t4,69\n8.787\t8,86\n1.235\t1,22\n", "km;y\n4,76;u\n8,7;v\n1,2;u\n", "km,y\n1500.5,u\n8000.25,v\n"
	const wide = "km;y\n0,5;u\n8.700;v\n"
	for _, c := range []struct {
		trained, decimal, fresh string
		want                    []float64 // nil where it is refused
	}{
		{thousands, "", "km\tid\n5.000\ta\n900\tb\n", []float64{5000, 900}},
		{thousands, "", "km,id\n5.000,a\n", []float64{5000}},
		{thousands, "", "km\tid\n5.000\ta\n5.5\tb\n", []float64{5, 5.5}},
		{thousands, "", "km,price\n\"5,000\",1.5\n", []float64{5000}},
		{"km\ty\n1.234\tu\n2.500\tv\n", ",", "km\ty\n1.234\tu\n", []float64{1234}},
		{fractions, "", "km;id\n5,250;a\n", []float64{5.25}},
		{fractions, "", "km,id\n5.250,a\n", []float64{5.25}},
		{fractions, "", "km\tid\n5.250\ta\n", nil},
		{wide, "", "km\n5.250\n", []float64{5250}},
		{wide, "", "km,id\n5.250,a\n", nil},
		{fractions, "", "km,price\n5.250,1.5\n", []float64{5.25}},
		{points, "", "km\tid\n5,250\ta\n", []float64{5250}},
		{points, "", "km;price\n5.250;1,5\n", []float64{5250}},
		{"km,y\n1500,u\n8000,v\n", "", "km\tid\n5.250\ta\n", nil},
	} {
		p := load(t, textSpec(t, c.trained, dataset.Spec{Decimal: c.decimal}))
		got, _, err := readNew(t, &p.Schema, c.fresh)
		if c.want == nil {
			expectBadInput(t, err, "could have a decimal mark or a thousands separator")
		} else {
			expect(t, c.trained+c.fresh, []any{got, err}, []any{c.want, nil})
		}
	}
}

func TestNewRowsMeanWhatTheyDidInTraining(t *testing.T) {
	type s = dataset.Spec
	for _, c := range []struct {
		trained string
		spec    s
		fresh   string
		want    []float64
	}{
		{"a,y\nTRUE,u\nFALSE,v\n", s{}, "a\n1\n0\nyes\nf\n", []float64{0, 1, 1, 0, 0, 1, 1, 0}},
		{"a,y\nTRUE,u\nFALSE,v\n", s{CaseSensitive: true}, workbook([][]any{{"a"}, {true}}, nil), []float64{0, 1}},
		{"a,y\n1,u\n0,v\n", s{}, "a\nTrue\nFALSE\n", []float64{1, 0}},
		{"a;y\n1,5;u\n2,5;v\n", s{Categorical: []string{"a"}}, workbook([][]any{{"a"}, {2.5}}, nil), []float64{0, 1}},
		{"a;y\n1,5;u\n2,5;v\n-9,9;v\n", s{Missing: []string{"-9,9"}}, "a\n-9.90\n", []float64{nan}},
		{"a;y\n1,5;u\n2,5;v\n9.999;v\n", s{Missing: []string{"9.999"}}, "a\n9999\n", []float64{nan}},
		{"a,y\n1,u\n2,v\n-9.0,v\n", s{Categorical: []string{"a"}, Missing: []string{"-9"}}, "a\n-9.00\n2.00\n", []float64{nan, nan, 0, 1}},
		{"a,y\n007,u\n12,v\n-,v\n", s{}, "a\n7\n-\n", []float64{1, 0, nan, nan}},
		{"a,y\nAA,u\nAa,v\naa,v\n", s{}, "a\naa\nAa\naA\n", []float64{0, 0, 1, 0, 1, 0, 0, 0, 0}},
	} {
		p := load(t, textSpec(t, c.trained, c.spec))
		got, _, err := readNew(t, &p.Schema, c.fresh)
		expect(t, c.trained, []any{got, err}, []any{c.want, nil})
	}
}

func TestNumbersFarFromTrainingAreCounted(t *testing.T) {
	p := load(t, textSpec(t, "temp,y\n10,u\n20,v\n", dataset.Spec{}))
	_, summary, err := readNew(t, &p.Schema, "temp\n15\n24\n288.15\n-9999\n6\n")
	expect(t, "summary", []any{strings.Join(summary, "\n"), err},
		[]any{`column "temp" has 2 rows far outside the range of training, 10 to 20, such as 288.15; their predictions are extrapolations`, nil})
}
