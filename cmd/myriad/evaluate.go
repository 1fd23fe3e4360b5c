package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/sweep/model"
)

var evaluateCommand = command{
	name: "evaluate", operands: []string{"DIR|MODEL.json", "DATA"},
	summary: "score a model on a table that has the true answers",
	details: "DATA is any file that predict reads, with the target as well. Rows that the model was trained on flatter it.",
	examples: []string{
		"myriad evaluate runs/cancer examples/cancer.csv",
		"myriad evaluate runs/cancer examples/cancer.csv --importance --format json",
	},
	setup: func(flags *pflag.FlagSet) action {
		choice := addModelFlags(flags)
		format := flags.String("format", "text", "the `FORMAT`: text, or json for one object")
		var options model.EvaluateOptions
		flags.BoolVar(&options.Importance, "importance", false, "also give each column's rise in loss when it is shuffled")
		var source dataset.Source
		addFileFlags(flags, &source.Decimal, &source.Encoding, &source.Sheet)
		return func(ctx context.Context, operands []string) error {
			write := map[string]func(io.Writer, *model.Model, *model.Evaluation) error{"text": writeEvaluation, "json": writeEvaluationJSON}[*format]
			if write == nil {
				return badinput.At("--format", "%q is neither text nor json", *format)
			}
			m, err := loadModel(operands[0], *choice)
			if err != nil {
				return err
			}
			evaluation, err := m.Evaluate(ctx, withOperand(source, operands[1]), options)
			if err != nil {
				return err
			}
			for _, line := range append(evaluation.Summary, "evaluated "+describeModel(m)) {
				note(line)
			}
			return write(os.Stdout, m, evaluation)
		}
	},
}

// A score has a key in JSON, and a name and a form in text.
type score struct {
	key, name string
	value     float64
	show      func(float64) string
}

func scoresOf(m *model.Model, e *model.Evaluation) []score {
	if m.Schema.Task == dataset.Regression {
		return []score{
			{"rmse", "root mean squared error", e.RMSE, document.Number}, {"mae", "mean absolute error", e.MAE, document.Number}, {"r2", "R²", e.R2, figure},
		}
	}
	auc, f1 := "mean AUC of the classes", "mean F1 of the classes"
	if len(m.Schema.Classes) == 2 {
		auc, f1 = "AUC", "F1 of "+strconv.Quote(m.Schema.Classes[1])
	}
	return []score{
		{"log_loss", "log loss", e.LogLoss, figure}, {"error", "error", e.Error, percent}, {"balanced_error", "balanced error", e.BalancedError, percent},
		{"auc", auc, e.AUC, figure}, {"f1", f1, e.F1, figure},
	}
}

func writeEvaluation(w io.Writer, m *model.Model, e *model.Evaluation) error {
	sections := []document.Section{{Rows: [][]string{{"rows", strconv.Itoa(e.Rows)}}}}
	for _, s := range scoresOf(m, e) {
		sections[0].Rows = append(sections[0].Rows, []string{s.name, s.show(s.value)})
	}
	if e.Importance != nil {
		loss := map[dataset.Task]string{dataset.Regression: "mean squared error", dataset.Classification: "log loss"}[m.Schema.Task]
		rows, order := [][]string{{"column", "rise in " + loss + " when shuffled"}}, make([]int, len(e.Importance))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(e.Importance[b], e.Importance[a]) })
		for _, i := range order {
			rows = append(rows, []string{m.Schema.Inputs[i].Name, document.Number(e.Importance[i])})
		}
		sections = append(sections, document.Section{Rows: rows})
	}
	return document.Format(document.Text).Write(w, sections)
}

func writeEvaluationJSON(w io.Writer, m *model.Model, e *model.Evaluation) error {
	object := map[string]any{"rows": e.Rows}
	for _, s := range scoresOf(m, e) {
		object[s.key] = finiteOrNull(s.value)
	}
	if e.Importance != nil {
		importance := map[string]any{}
		for i, rise := range e.Importance {
			importance[m.Schema.Inputs[i].Name] = finiteOrNull(rise)
		}
		object["importance"] = importance
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(object)
}

func finiteOrNull(value float64) any {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return value
}
