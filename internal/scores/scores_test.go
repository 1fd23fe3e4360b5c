package scores_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/scores"
)

func TestScoresAreThoseOfScikitLearn(t *testing.T) {
	var cases []struct {
		Regression     *scores.Regression
		Classification *scores.Classification
		Scores         []float64
	}
	text, err := os.ReadFile("testdata/scikit-learn.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for i, recorded := range cases {
		var got []float64
		if r, c := recorded.Regression, recorded.Classification; r != nil {
			got = []float64{r.MeanSquaredError(), r.MeanAbsoluteError(), r.R2()}
		} else {
			got = []float64{c.LogLoss(), c.Error(), c.BalancedError(), c.AUC(), c.F1()}
		}
		if !floats.EqualApprox(got, recorded.Scores, 1e-12) {
			t.Errorf("case %d: got %v, want %v", i, got, recorded.Scores)
		}
	}
}

func TestAbsentClassesAndConstantTargets(t *testing.T) {
	one := scores.Classification{Probabilities: [][]float64{{0.9, 0.1}, {0.2, 0.8}}, Predicted: []int{0, 1}, Actual: []int{0, 0}}
	if !math.IsNaN(one.AUC()) || one.BalancedError() != 0.5 || one.F1() != 0 {
		t.Errorf("one class has the AUC %v, the balanced error %v and the F1 %v", one.AUC(), one.BalancedError(), one.F1())
	}
	two := scores.Classification{Probabilities: [][]float64{{0.7, 0.1, 0.2}, {0.2, 0.1, 0.7}}, Predicted: []int{0, 2}, Actual: []int{0, 2}}
	if two.AUC() != 1 || two.BalancedError() != 0 || two.F1() != 1 {
		t.Errorf("two of three classes have the AUC %v, the balanced error %v and the F1 %v", two.AUC(), two.BalancedError(), two.F1())
	}
	if r2 := (scores.Regression{Predicted: [][]float64{{1}, {2}}, Actual: [][]float64{{3}, {3}}}).R2(); !math.IsNaN(r2) {
		t.Errorf("a constant target has the R² %v", r2)
	}
}
