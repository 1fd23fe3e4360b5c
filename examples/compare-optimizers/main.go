// Command compare-optimizers benchmarks an optimizer of its own against SCG, L-BFGS, AdamW and Lion on five problems.
// Every method has the same budget of gradients, and six settings to be tuned over on validation rows.
//
//	go run ./examples/compare-optimizers runs/optimizers
//
// It leaves the sweep in that folder, with table.md and charts/performance-profile.svg.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/report"
	"github.com/myriad/myriad/sweep/spec"
)

// sam is sharpness-aware minimisation over Adam: it follows the gradient at a point that lies radius uphill.
// myriad counts its two gradients, so a budget gives it half as many epochs as Adam.
type sam struct{}

func (sam) Step(s *kernels.Step) {
	w, one, tiny := s.Weights(), kernels.Number(1), kernels.Number(1e-8)
	_, uphill := s.Gradient(w)
	_, g := s.Gradient(w.Add(uphill.Mul(s.Setting("radius").Div(uphill.Dot(uphill).Sqrt().Add(tiny)))))
	average := func(name string, beta float64, x kernels.Value) kernels.Value {
		mean := s.Vector(name)
		mean.Set(mean.Scale(beta).Add(x.Scale(1 - beta)))
		return mean.Div(one.Sub(kernels.Number(beta).Pow(s.StepNumber())))
	}
	m, v := average("mean", 0.9, g), average("mean square", 0.999, g.Square())
	w.Set(w.Sub(m.Div(v.Sqrt().Add(tiny)).Mul(s.Setting("rate"))))
}

func comparison(seeds, budget int) *spec.Spec {
	decays, rates := []float64{0, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2}, []float64{0.003, 0.01, 0.03}
	s := &spec.Spec{
		Seeds:      seeds,
		Optimizers: []optim.Kind{optim.Define("sam", sam{}, optim.Choices{"rate": 0.001, "radius": 0.05, "batch": 32})},
		Network:    spec.Choices{"hidden": "16"},
		// With this much patience a run spends its whole budget, and keeps the weights that validated best.
		Train: spec.Choices{"budget": budget, "stop": "patience:1000", "schedule": "cosine", "warmup": 5},
		Methods: []spec.Choices{
			{"optimizer": "sam", "rate": rates, "radius": []float64{0.03, 0.3}},
			{"optimizer": "scg", "decay": decays},
			{"optimizer": "lbfgs", "decay": decays},
			{"name": "adamw", "optimizer": "adam", "rate": rates, "weight_decay": []float64{0.01, 0.1}},
			// Lion wants a smaller rate than AdamW, and a larger decay.
			{"optimizer": "lion", "rate": []float64{0.0003, 0.001, 0.003}, "weight_decay": []float64{0.1, 1}},
		},
	}
	for _, process := range []string{"exp_3_n", "sin_0_n", "sin_3_n", "n_1_id", "net_3_n"} {
		s.Data = append(s.Data, dataset.Spec{Name: process, Generator: "finnoff:" + process})
	}
	return s
}

func run(ctx context.Context, s *spec.Spec, dir string) (*rank.Ranking, error) {
	folder, err := sweep.Run(ctx, s, dir, sweep.Options{})
	if err != nil {
		return nil, err
	}
	byMethod := rank.Options{ByMethod: true}
	page, err := report.New(ctx, folder, report.Options{Options: byMethod})
	if err != nil {
		return nil, err
	}
	if _, err := page.SaveCharts(filepath.Join(dir, "charts")); err != nil {
		return nil, err
	}
	ranking, err := rank.New(ctx, folder, byMethod)
	if err != nil {
		return nil, err
	}
	var table bytes.Buffer
	if err := ranking.WriteMarkdown(&table, len(s.Methods)); err != nil {
		return nil, err
	}
	return ranking, os.WriteFile(filepath.Join(dir, "table.md"), table.Bytes(), 0o666)
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: compare-optimizers DIR")
		os.Exit(2)
	}
	s := comparison(16, 400)
	ranking, err := run(context.Background(), s, os.Args[1])
	if err == nil {
		err = ranking.WriteText(os.Stdout, len(s.Methods))
	}
	if err != nil {
		log.Fatal(err)
	}
}
