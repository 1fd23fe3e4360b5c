package rank

import (
	"fmt"
	"math"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// A Measure is one figure of a run's record, such as its test loss. Less is better.
type Measure struct {
	sweep.Criterion
	Task dataset.Task
	// Cost makes it the gradients that the run needed to be solved. The Criterion then only says whose error is shown beside it.
	Cost bool
}

func (m Measure) String() string {
	if m.Cost {
		return "gradients to solve"
	}
	return m.Criterion.String()
}

// IsShare reports whether the measure is the share of rows misclassified.
func (m Measure) IsShare() bool { return m.ByError && m.Task == dataset.Classification }

// AsError is the error on the same rows.
func (m Measure) AsError() Measure {
	m.ByError, m.Cost = true, false
	return m
}

// Format writes a value to four digits, a share as a percentage, and a dash where there is no value.
func (m Measure) Format(value Number) string {
	switch x := float64(value); {
	case m.IsShare() && !math.IsNaN(x):
		return fmt.Sprintf("%.2f%%", 100*x)
	case m.Cost && x == math.Trunc(x) && math.Abs(x) < 1e6:
		return fmt.Sprintf("%.0f", x)
	default:
		return document.Number(x)
	}
}

// FormatInterval writes "mean ± margin", with a sign if the mean is a difference.
func (m Measure) FormatInterval(interval Interval, signed bool) string {
	text, margin := m.formatBeside(interval.Mean, interval.Margin)
	if signed && interval.Mean > 0 {
		text = "+" + text
	}
	if interval.Margin.Exists() {
		text += " ± " + margin
	}
	return text
}

// formatBeside writes a value and its margin, rounded alike.
func (m Measure) formatBeside(value, margin Number) (valueText, marginText string) {
	if m.IsShare() || !(margin > 0) {
		return m.Format(value), m.Format(margin)
	}
	return document.Interval(float64(value), float64(margin))
}

// FormatP writes a p-value.
func FormatP(p Number) string {
	switch {
	case !p.Exists():
		return "-"
	case p < 0.001:
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", float64(p))
}

// chooseMeasure takes the test rows if there are any. Only a loss that all configurations share, and that is a mean
// over rows, can be the measure.
func chooseMeasure(chosenBy Measure, problem string, hasTest bool, loss any, asked string) (Measure, error) {
	m, comparable := chosenBy, !chosenBy.ByError && (loss == "squared" || loss == crossEntropy)
	m.Scaled = false
	if hasTest {
		m.Part = kernels.Test
	}
	switch {
	case asked == "cost":
		m.ByError, m.Cost = false, true
		return m, nil
	case asked != "" && asked != "loss" && asked != "error":
		return m, badinput.At("measure", "%q is not loss, error or cost", asked)
	case asked == "loss" && !comparable:
		return m, badinput.At("measure", "on %q only errors can be compared: losses must all be squared or all cross-entropy, on one kind of output", problem)
	}
	m.ByError = asked == "error" || !comparable
	return m, nil
}

const crossEntropy = "cross-entropy"
