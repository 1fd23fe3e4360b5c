package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryMethodSpendsTheBudgetAndIsWrittenUp(t *testing.T) {
	const budget = 20
	dir := t.TempDir()
	ranking, err := run(t.Context(), comparison(2, budget), dir)
	if err != nil {
		t.Fatal(err)
	}
	epochs := map[string]float64{"sam": budget / 2, "scg": budget / 2, "lbfgs": budget, "adamw": budget, "lion": budget}
	for _, p := range ranking.Problems {
		for _, e := range p.Best(p.Len()) {
			if e.Gradients != budget || float64(e.Epochs) != epochs[e.Method] {
				t.Errorf("%s spent %v gradients in %v epochs on %s", e.Method, e.Gradients, e.Epochs, p.Name)
			}
		}
	}
	for _, name := range []string{"table.md", "charts/performance-profile.svg"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		for method := range epochs {
			if !strings.Contains(string(text), method) {
				t.Errorf("%s lacks %s; error: %v", name, method, err)
			}
		}
	}
}
