package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/sweep/model"
)

// linear is 2·a + 3·[colour is red], and makes no use of b. Its second class is the answer where that is above 0.
func linear(t *testing.T, task dataset.Task) *model.Model {
	fields := `"output": "linear", "coding": {"outputs": 1}`
	if task == dataset.Classification {
		fields = `"output": "sigmoid", "coding": {"outputs": 1, "high": 1}, "classes": ["no", "yes"]`
	}
	m, err := model.Read(write(t, fmt.Sprintf(`{"format_version": 2, "task": %q, %s, "targets": ["y"], "weight_column": "w", "precision": "float64",
		"inputs": [{"name": "a"}, {"name": "colour", "categories": ["blue", "red"]}, {"name": "b"}],
		"input_scaling": [{"scale": 1}, {"scale": 1}, {"scale": 1}, {"scale": 1}], "output_scaling": [{"scale": 1}],
		"layers": [{"weights": [[2, 0, 3, 0]], "bias": [0]}]}`, task, fields)))
	check(t, err)
	return m
}

func evaluate(t *testing.T, task dataset.Task, text string) (*model.Evaluation, error) {
	return linear(t, task).Evaluate(t.Context(), dataset.Source{Reader: strings.NewReader(text)}, model.EvaluateOptions{Importance: true})
}

func TestEvaluate(t *testing.T) {
	// The predictions are 2, 7 and −2.
	e, err := evaluate(t, dataset.Regression, "y,b,colour,a\n3,0,blue,1\n5,0,red,2\n,0,red,9\n-2,0,blue,-1\n")
	check(t, err)
	expect(t, []float64{float64(e.Rows), e.RMSE, e.MAE, e.R2}, []float64{3, math.Sqrt(5.0 / 3), 1, 1 - 5.0/26}, 1e-12)

	e, err = evaluate(t, dataset.Classification, "y,b,colour,a,w\nYes,0,blue,1,3\nno,0,red,2,1\nmaybe,0,red,9,0\nno,0,blue,-1,4\n")
	check(t, err)
	logLoss := (3*math.Log1p(math.Exp(-2)) + math.Log1p(math.Exp(7)) + 4*math.Log1p(math.Exp(-2))) / 8
	expect(t, []float64{float64(e.Rows), e.LogLoss, e.Error, e.BalancedError, e.AUC, e.F1}, []float64{3, logLoss, 1.0 / 8, 0.1, 0.8, 6.0 / 7}, 1e-12)
}

// Where a model is exact, shuffling a term raises its squared error by twice that term's variance.
func TestImportance(t *testing.T) {
	random, text := rand.New(rand.NewPCG(7, 8)), "name,a,colour,b,y\n"
	var ofA, ofColour []float64
	var totals [3]float64
	for i := range 400 {
		a, red, b := float64(random.IntN(2000))/100, random.IntN(2), float64(random.IntN(2000))/100
		y := 2*a + 3*float64(red)
		text += fmt.Sprintf("n%d,%.2f,%s,%.2f,%.2f\n", i, a, []string{"blue", "red"}[red], b, y)
		ofA, ofColour, totals = append(ofA, 2*a), append(ofColour, 3*float64(red)), [3]float64{totals[0] + a, totals[1] + b, totals[2] + y}
	}
	e, err := evaluate(t, dataset.Regression, text)
	check(t, err)
	expect(t, e.Importance, []float64{2 * stat.PopVariance(ofA, nil), 2 * stat.PopVariance(ofColour, nil), 0}, 0.02)

	withTotals, err := evaluate(t, dataset.Regression, text+fmt.Sprintf(",%.2f,,%.2f,%.2f\n", totals[0], totals[1], totals[2]))
	check(t, err)
	expect(t, withTotals.Importance, e.Importance, 0)
}

func TestEvaluateRefuses(t *testing.T) {
	for _, c := range []struct {
		task          dataset.Task
		text, message string
	}{
		{dataset.Regression, "a,colour,b\n1,red,2\n", `no column "y"`},
		{dataset.Regression, "a,colour,b,y\n1,red,2,\n", "no row has a value"},
		{dataset.Regression, "a,colour,b,y\n1,red,2,3\n2,red,2,high\n3,red,1,4\n", `line 3, column "y": "high" is not a number`},
		{dataset.Regression, "a,colour,b,y,w\n1,red,2,3,-1\n", "is no weight"},
		{dataset.Regression, "a,colour,b,y,w\n1,red,2,3,0\n", "every weight"},
		{dataset.Classification, "a,colour,b,y\n1,red,2,maybe\n", `"maybe" is none of the model's classes`},
	} {
		_, err := evaluate(t, c.task, c.text)
		expectBadInput(t, err, c.message)
	}
}
