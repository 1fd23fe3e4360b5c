// Command own-matrix-optimizer sweeps an optimizer that works on each layer's weights as a matrix, beside SGD.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// preconditioned turns each layer's gradient G away from the directions that recent gradients have taken most, and keeps its length:
//
//	C = memory·C + GGᵀ    D = (C + damping·I)⁻¹G    W −= rate·D·‖G‖/‖D‖
//
// The biases follow plain gradient descent.
type preconditioned struct{}

// Step is called once, on symbolic values. A Matrix is state that each run keeps.
func (preconditioned) Step(s *kernels.Step) {
	w := s.Weights()
	_, gradient := s.Gradient(w)
	step := gradient
	for i, layer := range s.Layers() {
		g, c := layer.Of(gradient), s.Matrix(fmt.Sprint("covariance", i), layer.Units, layer.Units)
		c.Set(c.Times(s.Setting("memory")).Add(g.Mul(g.T())))
		d, solved := c.Solve(s.Setting("damping"), g)
		length := g.Dot(g).Div(d.Dot(d)).Sqrt()
		step = solved.And(length.Finite()).Select(layer.Replace(step, d.Times(length)), step)
	}
	w.Set(w.Sub(step.Mul(s.Setting("rate"))))
}

func run() error {
	dir, err := os.MkdirTemp("", "own-matrix-optimizer")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary

	defaults := optim.Choices{"rate": 0.1, "memory": 0.99, "damping": 1e-3, "batch": 32}
	folder, err := sweep.Run(context.Background(), &spec.Spec{
		Seeds:      8,
		Data:       []dataset.Spec{{Generator: "finnoff:n_0_id"}},
		Optimizers: []optim.Kind{optim.Define("preconditioned", preconditioned{}, defaults)},
		Network:    spec.Choices{"hidden": "10"},
		Train:      spec.Choices{"optimizer": []string{"sgd", "preconditioned"}, "rate": []float64{0.03, 0.1}, "epochs": 60},
	}, dir, sweep.Options{})
	if err != nil {
		return err
	}
	fmt.Println("best:", folder.Method(folder.Leaders(0, 1)[0].Configuration))
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
