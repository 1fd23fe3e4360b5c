package dataset_test

import (
	"testing"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/kernels"
)

func TestWeightsOfRowsAndClasses(t *testing.T) {
	const text = "x,count,share,part,y\n1.5,1,0.1,train,a\n2.5,2,0.2,train,a\n9.5,0,0,train,c\n0.5,3,0.3,train,a\n4.5,2,0.2,train,b\n" +
		"3.5,5,0.5,test,a\n6.5,1,0.1,test,b\n"
	for _, c := range []struct {
		column, classes string
		train, test     []float64
	}{
		{"count", "", []float64{1, 2, 3, 2}, []float64{5, 1}},
		{"share", "", []float64{0.5, 1, 1.5, 1}, []float64{5.0 / 3, 1.0 / 3}},
		{"", "balanced", []float64{5.0 / 9, 5.0 / 9, 5.0 / 3, 5.0 / 9, 5.0 / 3}, []float64{1, 1}}, // rows / (classes · rows of the class)
		{"count", "balanced", []float64{2.0 / 3, 4.0 / 3, 2, 4}, []float64{3, 3}},
	} {
		p := load(t, textSpec(t, text, dataset.Spec{WeightColumn: c.column, ClassWeight: c.classes, SplitColumn: "part", Ignore: []string{"count", "share"}}))
		for _, output := range []string{"softmax", "tanh"} {
			data := replicate(t, p, output, 0)
			expect(t, c.column+c.classes+" train", data.Table.RowWeights(data.Rows[kernels.Train]), c.train)
			expect(t, c.column+c.classes+" test", data.Table.RowWeights(data.Rows[kernels.Test]), c.test)
		}
	}
	p := load(t, textSpec(t, text, dataset.Spec{WeightColumn: "count", SplitColumn: "part", Ignore: []string{"share"}}))
	expect(t, "inputs", p.ColumnNames(), []string{"x"})
	expect(t, "classes", p.Classes, []string{"a", "b"})
	expect(t, "weighted mean", replicate(t, p, "", 0).Columns[0].Shift, (1.5+2*2.5+3*0.5+2*4.5)/8)
}

func TestBadWeights(t *testing.T) {
	for _, c := range []struct {
		weights [2]string
		spec    dataset.Spec
		message string
	}{
		{[2]string{"1", "-2"}, dataset.Spec{WeightColumn: "w"}, `"-2" is no weight`},
		{[2]string{"1", "heavy"}, dataset.Spec{WeightColumn: "w"}, `"heavy" is no weight`},
		{[2]string{"1", ""}, dataset.Spec{WeightColumn: "w"}, "the weight is missing"},
		{[2]string{"0", "0"}, dataset.Spec{WeightColumn: "w"}, "every weight"},
		{[2]string{"1", "2"}, dataset.Spec{WeightColumn: "y"}, "two uses"},
		{[2]string{"1", "2"}, dataset.Spec{WeightColumn: "mass"}, "mass"},
		{[2]string{"1", "2"}, dataset.Spec{ClassWeight: "equal"}, `is not "balanced"`},
		{[2]string{"1", "2"}, dataset.Spec{ClassWeight: "balanced", Task: dataset.Regression}, "needs classes"},
	} {
		_, err := dataset.Load(t.Context(), textSpec(t, "x,w,y\n0.5,"+c.weights[0]+",1.5\n2.5,"+c.weights[1]+",0.25\n", c.spec))
		expectBadInput(t, err, c.message)
	}
}
