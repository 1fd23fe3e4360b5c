package sweep

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/scores"
	"github.com/myriad/myriad/sweep/internal/blend"
	"github.com/myriad/myriad/sweep/internal/csvtext"
)

// scoresOf gives the [Final.Scores] of some answers.
func scoresOf(answers [][]float64, truth blend.Truth, classes []string) (named map[string]float64) {
	if truth.Classifies {
		c := scores.Classification{Probabilities: answers, Weights: truth.Weights}
		for row := range answers {
			c.Predicted, c.Actual = append(c.Predicted, floats.MaxIdx(answers[row])), append(c.Actual, floats.MaxIdx(truth.Targets[row]))
		}
		named = map[string]float64{"log_loss": c.LogLoss(), "error": c.Error(), "auc": c.AUC()}
		for class, recall := range c.Recalls() {
			named["recall "+classes[class]] = recall
		}
	} else {
		r := scores.Regression{Predicted: answers, Actual: truth.Targets, Weights: truth.Weights}
		named = map[string]float64{"rmse": math.Sqrt(r.MeanSquaredError()), "mae": r.MeanAbsoluteError(), "r2": r.R2()}
	}
	maps.DeleteFunc(named, func(_ string, score float64) bool { return math.IsNaN(score) || math.IsInf(score, 0) })
	return named
}

func raiseToZero(answers [][]float64, marked []bool) {
	for _, values := range answers {
		for j := range min(len(values), len(marked)) {
			if marked[j] {
				values[j] = max(values[j], 0)
			}
		}
	}
}

// answered lists the rows that have an answer.
func answered(answers [][]float64) (rows []int32) {
	for row := range answers {
		if answers[row] != nil {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// errorsOf gives the [model.Model.Errors] of a regression. Of many rows it keeps the errors that give the levels 0.001 to 0.999.
func errorsOf(data *dataset.Problem, answers [][]float64) (errors [][]float64) {
	const most = 999
	if data.Task != dataset.Regression {
		return nil
	}
	rows := answered(answers)
	truth := truthOf(data, rows)
	for j := range data.Targets {
		all := scores.Column(truth.Targets, j)
		for i, row := range rows {
			all[i] = math.Abs(all[i] - answers[row][j])
		}
		slices.Sort(all)
		kept := make([]float64, min(len(all), most))
		for i := range kept {
			kept[i] = all[((len(all)+1)*(i+1)+len(kept))/(len(kept)+1)-1]
		}
		errors = append(errors, kept)
	}
	return errors
}

// outOfFoldCSV has a line for each row with an answer: its line in the file, its true value, and the columns of a prediction.
func outOfFoldCSV(data *dataset.Problem, answers [][]float64) []byte {
	text := []byte("line")
	fields := func(prefix string, names ...string) {
		for _, name := range names {
			text = csvtext.Append(append(text, ','), prefix+name)
		}
	}
	numbers := func(values []float64) {
		for _, value := range values {
			text = strconv.AppendFloat(append(text, ','), value, 'g', -1, 64)
		}
	}
	if data.Task == dataset.Regression && len(data.Targets) > 1 {
		fields("actual_", data.Targets...)
		fields("prediction_", data.Targets...)
	} else {
		fields("", "actual", "prediction")
		fields("probability_", data.Classes...)
	}
	rows := answered(answers)
	truth := truthOf(data, rows)
	for i, row := range rows {
		if text = strconv.AppendInt(append(text, '\n'), int64(data.Lines[row]), 10); truth.Classifies {
			fields("", data.Classes[floats.MaxIdx(truth.Targets[i])], data.Classes[floats.MaxIdx(answers[row])])
		} else {
			numbers(truth.Targets[i])
		}
		numbers(answers[row])
	}
	return append(text, '\n')
}
