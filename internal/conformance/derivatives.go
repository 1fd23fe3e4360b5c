package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
)

func (s *suite) derivatives(t *testing.T) {
	random := rand.New(rand.NewPCG(s.Seed, 2))
	var shapes []shape
	for i := range s.Shapes {
		shapes = append(shapes, randomShape(i, random))
	}
	custom := Problem{Layers: mlp.Layers{Inputs: 3, Outputs: 2}, Counts: [3]int{45}}
	for _, network := range []graph.NetworkFunc{unusual, direction} {
		shapes = append(shapes, shape{Problem: custom, definition: graph.Definition{
			Network: network, Inputs: 3, Outputs: 2, Output: "linear", Loss: "squared",
		}})
	}
	shapes = append(shapes, shape{Problem: custom, definition: ownComponents})
	if !s.Brief {
		wide := Problem{Layers: mlp.Layers{Inputs: 150, Hidden: []int{70}, Outputs: 3, Activation: "tanh", Output: "linear"}, Counts: [3]int{1700}}
		shapes = append(shapes, shape{Problem: wide, definition: wide.Definition("squared")})
	}
	for i, sh := range shapes {
		name := fmt.Sprintf("%d:%v_rows=%d_batch=%d", i, sh, sh.Counts[0], sh.batch)
		s.each(t, name, func(t *testing.T, precision kernels.Precision) { s.checkShape(t, sh, precision, uint64(i)) })
	}
}

// The vectors that a probe can leave in the weights, by its setting "which".
const (
	probeGradient = iota
	probeSquares
	probeDiagonal
	probeVectors
)

const probeStep = 0.25

// probe computes every derivative at w along p. The objective is that of the last batch.
func probe(w, p []float64) Method {
	return func(s *kernels.Step) func() {
		weights, direction, step := s.Weights(), s.Constant("p", p), kernels.Number(probeStep)
		scalars := []kernels.Value{s.Scalar("loss"), s.Scalar("slope"), s.Scalar("curvature")}
		gradient := s.Vector("gradient")
		weights.Set(s.Constant("w", w))
		s.Internals().EachBatch(func() {
			line := s.Line(weights, direction)
			loss, g := line.Gradient(step)
			gradient.Set(g)
			for i, value := range []kernels.Value{loss, line.Slope(step), line.Curvature()} {
				scalars[i].Set(value)
			}
		})
		_, squares := s.GradientMoments(weights)
		which := s.Setting("which")
		weights.Set(which.Select(which.Equal(kernels.Number(probeSquares)).Select(squares, s.HessianDiagonal(weights)), gradient))
		s.Halt(kernels.Finished, kernels.Number(1))
		return func() { s.Output(scalars...) }
	}
}

func (s *suite) checkShape(t *testing.T, sh shape, precision kernels.Precision, seed uint64) {
	model, data := lower(t, sh.definition), sh.Data(seed)
	random := rand.New(rand.NewPCG(seed, 3))
	w, p := make([]float64, model.Weights), make([]float64, model.Weights)
	for i := range w {
		w[i], p[i] = random.NormFloat64()/math.Sqrt(model.FanIn[i]), random.NormFloat64()/math.Sqrt(model.FanIn[i])
	}
	settings := func(which int) program.Settings {
		return program.Settings{"which": float64(which), "alpha": 0.7, program.BandSetting: 0.4, "variance_weight": 1.5, "huber_delta": 0.6, program.SmoothingSetting: 0.1}
	}
	var runs []engine.Run
	for which := range probeVectors {
		runs = append(runs, engine.Run{Data: data, Settings: settings(which)})
	}
	recipe := kernels.Recipe{Model: model, Method: probe(w, p), Precision: precision, Batch: sh.batch, Counts: sh.Counts}
	results := Train(t, s.backend, recipe, runs...)

	oracle, train := reference.NewOracle(sh.definition, kernels.Float64), data.Rows[kernels.Train]
	at := func(rows []int32, distance float64, along []float64) reference.Values {
		values, err := oracle.At(data, rows, floats.AddScaledTo(make([]float64, len(w)), w, distance, along), settings(0))
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	const h = 1e-7 // short, so that no unit crosses a kink
	exact, differenced := pick(precision, 1e-4, 1e-11), pick(precision, 1e-4, 2e-6)
	batch := train[(len(train)-1)/recipe.BatchRows()*recipe.BatchRows():]
	want, got := at(batch, probeStep, p), results[probeGradient]
	slopeScale := floats.Norm(want.Gradient, 2) * floats.Norm(p, 2) / math.Sqrt(float64(len(w)))
	Near(t, "loss", got.Outputs[:1], []float64{want.Loss}, exact)
	Near(t, "gradient", got.Weights, want.Gradient, exact)
	slope := (at(batch, probeStep+h, p).Loss - at(batch, probeStep-h, p).Loss) / (2 * h)
	Near(t, "slope by differences", []float64{got.Outputs[1], slopeScale}, []float64{slope, slopeScale}, differenced)
	curvature := (floats.Dot(at(batch, h, p).Gradient, p) - floats.Dot(at(batch, -h, p).Gradient, p)) / (2 * h)
	Near(t, "curvature by differences", []float64{got.Outputs[2], slopeScale}, []float64{curvature, slopeScale}, differenced)

	if sh.definition.Loss == "minimum-variance" || sh.definition.OwnLosses != nil || len(train) > 100 {
		return // the rows have no losses of their own, or are too many to take one by one
	}
	squares := make([]float64, len(w))
	for row := range slices.Chunk(train, 1) {
		g := at(row, 0, p).Gradient
		floats.Add(squares, floats.MulTo(g, g, g))
	}
	Near(t, "squared gradients", results[probeSquares].Weights, squares, exact)

	// The diagonal is exact for one hidden layer under a loss that sums over the outputs, or under softmax cross-entropy.
	if _, layered := sh.definition.Network.(mlp.Layers); !layered || len(sh.Hidden) > 1 || (sh.Output == "softmax" && sh.definition.Loss == "squared") {
		return
	}
	var gotDiagonal, wantDiagonal []float64
	for i := 0; i < len(w); i += 1 + len(w)/12 {
		axis := make([]float64, len(w))
		axis[i] = 1
		gotDiagonal = append(gotDiagonal, results[probeDiagonal].Weights[i])
		wantDiagonal = append(wantDiagonal, (at(train, h, axis).Gradient[i]-at(train, -h, axis).Gradient[i])/(2*h))
	}
	Near(t, "diagonal of the Hessian", gotDiagonal, wantDiagonal, differenced)
}
