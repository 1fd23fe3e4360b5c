package scores

import (
	"fmt"

	"github.com/myriad/myriad/internal/document"
)

// mostRecalls is the most classes whose recalls a table lists.
const mostRecalls = 20

// Table has a row for each of a final model's scores: its name, its value and a constant predictor's.
func Table(model, constant map[string]float64, classes []string) (rows [][]string) {
	add := func(key, name string, show func(float64) string) {
		if score, defined := model[key]; defined {
			rows = append(rows, []string{name, show(score), show(constant[key])})
		}
	}
	fixed := func(x float64) string { return fmt.Sprintf("%.4f", x) }
	percent := func(x float64) string { return fmt.Sprintf("%.2f%%", 100*x) }
	add("rmse", "RMSE", document.Number)
	add("mae", "MAE", document.Number)
	add("r2", "R²", fixed)
	add("log_loss", "log loss", document.Number)
	add("error", "misclassified", percent)
	add("auc", "AUC", fixed)
	if len(classes) <= mostRecalls {
		for _, class := range classes {
			add("recall "+class, "recall of "+class, percent)
		}
	}
	return rows
}
