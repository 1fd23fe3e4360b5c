package dataset_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
)

func encoded(t *testing.T, spec dataset.Spec, encoding dataset.Encoding) *engine.Data {
	view, err := load(t, spec).View("")
	if err == nil {
		view, err = view.Encoded(encoding)
	}
	if err != nil {
		t.Fatal(err)
	}
	return view.Replicate(0)
}

// seen is what a network gets of one row.
func seen(data *engine.Data, row int32, encoding dataset.Encoding) (inputs []float64) {
	for j, value := range data.Table.Row(row)[:data.Table.Inputs] {
		inputs = append(inputs, encoding.Clip()(expr.Number(data.Columns[j].Apply(value))).Value)
	}
	return inputs
}

func TestEncodings(t *testing.T) {
	// In training, x is i² + 0.5 for i from 0 to 16. rare is 0 but for two rows, and level is 1, 2 or 3.
	text := "x,rare,level,colour,part,y\n"
	for i := range 17 {
		text += fmt.Sprintf("%d.5,%g,%d,%s,train,%d.25\n", i*i, max(0, 1.5*float64(i-14)), 1+i%3, []string{"red", "blue"}[i%2], i*7%5)
	}
	text += "1e25,1.5,3,red,test,1.5\n,,,,test,2.5\n26.5,2.25,2,blue,test,0.5\n"
	spec := textSpec(t, text, dataset.Spec{SplitColumn: "part", Numeric: []string{"x"}})
	clip := func(z float64) float64 { return z / math.Sqrt(1+z*z/9) }
	const red = 9.0 / 17

	// The quartiles of x are 16.5, 64.5 and 144.5, and those of level 1, 2 and 3.
	robust, deviation := encoded(t, spec, dataset.Robust), math.Sqrt((1.5*1.5+3*3)/17-4.5*4.5/17/17)
	expect(t, "an outlier", seen(robust, 17, dataset.Robust), []float64{3, 0, clip(1.5 / deviation), 0, clip(0.5), 0, clip(red - 1), clip(1 - red)})
	expect(t, "missing values", seen(robust, 18, dataset.Robust), make([]float64, 8))
	expect(t, "a plain number", seen(robust, 19, dataset.Robust)[0], clip((26.5-64.5)/128))

	// The edges of x are at i = 0, 2, 4 and so on, those of rare 0, 1.5 and 3, and those of level 1, 2 and 3.
	bins := encoded(t, spec, dataset.Piecewise)
	expect(t, "an outlier", seen(bins, 17, dataset.Piecewise), []float64{1, 1, 1, 1, 1, 1, 1, 1, 0, 1, -1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, red - 1, 1 - red})
	expect(t, "missing values", seen(bins, 18, dataset.Piecewise), []float64{1, 1, 1, 1, -1, -1, -1, -1, 0, -1, -1, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, 0, 0})
	expect(t, "within bins", seen(bins, 19, dataset.Piecewise), []float64{1, 1, 0, -1, -1, -1, -1, -1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, red, -red})
	expect(t, "the target's map", bins.Columns[23], robust.Columns[8])

	// Each number's last column marks its gaps, but only once a training row has one.
	spec = textSpec(t, text+",0,1,red,train,1.25\n", dataset.Spec{SplitColumn: "part", Numeric: []string{"x"}})
	bins = encoded(t, spec, dataset.Piecewise)
	missing, present := seen(bins, 18, dataset.Piecewise), seen(bins, 19, dataset.Piecewise)
	expect(t, "the marks of gaps", []float64{missing[8], present[8], missing[17]}, []float64{1, 0, 0})
}

func TestQuantilesOfALongPeriodicColumn(t *testing.T) {
	x, y := make([]float64, 1<<17), make([]float64, 1<<17)
	for i := range x {
		x[i], y[i] = float64(i%4)+float64(i)/float64(len(x)), float64(i)/3
	}
	spec := dataset.Spec{Columns: []dataset.Column{{Name: "x", Numbers: x}, {Name: "y", Numbers: y}}, Target: []string{"y"}, Split: []float64{1, 0, 0}}
	if got := encoded(t, spec, dataset.Robust).Columns[0]; math.Abs(got.Shift-2) > 0.05 || math.Abs(got.Scale-0.5) > 0.02 {
		t.Errorf("numbers that are uniform from 0 to 4 get %+v", got)
	}
}
