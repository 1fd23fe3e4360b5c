package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep/spec"
)

func TestTheFinalModelComesFirst(t *testing.T) {
	for target, words := range map[string]map[string]string{
		"side": {"Scores": "recall of east" + markup, "ROC": "west" + markup, "Calibration": "west" + markup},
		"y":    {"Scores": "R²", "Predicted against actual": "y" + markup},
	} {
		page := render(t, train(t, spec.Spec{Seeds: 3, Ensemble: 2, Data: []dataset.Spec{table(t, target)}, Network: spec.Choices{"hidden": []string{"", "2"}}}))
		for title, word := range words {
			if text := textOf(page.figure(t, title)); !strings.Contains(text, word) {
				t.Errorf("%s lacks %q: %s", title, word, text)
			}
		}
		if first := textOf(elements(page.Node, "h3")[0]); first != "Scores on test rows" {
			t.Errorf("the page begins with %q", first)
		}
		if top := textOf(elements(page.figure(t, "Importance"), "th")[2]); top != "across"+markup {
			t.Errorf("the most important column is %q", top)
		}
	}
}

func TestCurvesOfOutcomes(t *testing.T) {
	outcomes := []point{{0.125, 0}, {0.5, 0}, {0.5, 1}, {0.875, 1}}
	if got, want := rocCurve(outcomes), []point{{0, 0}, {0, 0.5}, {0.5, 1}, {1, 1}}; !slices.Equal(got, want) {
		t.Errorf("the ROC curve is %v, want %v", got, want)
	}
	outcomes = slices.Concat(slices.Repeat([]point{{0.25, 0}, {0.25, 1}}, 10), slices.Repeat([]point{{0.5, 1}}, 15), slices.Repeat([]point{{1, 1}}, 15))
	if got, want := calibrationCurve(outcomes), []point{{0.25, 0.5}, {0.75, 1}}; !slices.Equal(got, want) {
		t.Errorf("the calibration curve is %v, want %v", got, want)
	}
}
