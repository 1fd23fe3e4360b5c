package report

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

// svgText is all the text of a well-formed file, which must have only the elements of a chart.
func svgText(t *testing.T, path string) (text string) {
	decoder := xml.NewDecoder(strings.NewReader(string(must(os.ReadFile(path)))))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		switch token := must(token, err).(type) {
		case xml.CharData:
			text += string(token)
		case xml.StartElement:
			if !slices.Contains(strings.Fields("svg title desc style rect path text image g circle"), token.Name.Local) {
				t.Errorf("%s has an element %s", path, token.Name.Local)
			}
		}
	}
}

func TestEveryChartIsAFile(t *testing.T) {
	data := []dataset.Spec{table(t, "side"), table(t, "y")}
	data[0].Name, data[1].Name = "../Same", "same!"
	folder := train(t, spec.Spec{
		Seeds: 3, Data: data, Train: spec.Choices{"budget": 40, "stop": "loss:0.3"},
		Methods: []spec.Choices{{"name": "plain" + markup + "\x01"}, {"optimizer": "sgd", "rate": []float64{0.1, 1e9}}},
	})
	r, dir := must(New(t.Context(), folder, Options{Options: rank.Options{Measure: "cost", ByMethod: true}})), filepath.Join(t.TempDir(), "new")
	must(r.SaveCharts(dir))
	paths := must(r.SaveCharts(dir))
	if files := must(os.ReadDir(dir)); len(files) != len(paths) {
		t.Errorf("%v are in the folder, of %v", files, paths)
	}
	for _, path := range paths {
		svgText(t, path)
	}
	for name, word := range map[string]string{
		"performance-profile": "plain", "same-ranking": "plain", "same-ranking-2": "plain", "same-runs-solved": "plain", "same-loss-on-train-rows": "plain",
		"same-result-against-settings-tried": "plain", "same-effect-of-method": "plain", "same-error-against-weights-left": "plain", "same-decision-surface": "up",
	} {
		if text := svgText(t, filepath.Join(dir, name+".svg")); !strings.Contains(text, word+markup) {
			t.Errorf("%s lacks %q: %s", name, word+markup, text)
		}
	}

	const drawing = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	must(0, os.WriteFile(paths[0], []byte(drawing), 0o600))
	if _, err := r.SaveCharts(dir); !badinput.Is(err) || string(must(os.ReadFile(paths[0]))) != drawing {
		t.Errorf("saving over the user's own drawing gave %v", err)
	}
}
