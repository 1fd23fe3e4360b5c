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
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// matrices checks the statements on matrices, and then whole runs that use them.
func (s *suite) matrices(t *testing.T) {
	t.Run("algebra", s.algebra)
	t.Run("gauss-newton", s.gaussNewton)
	configuration, recipe := classes.Configure(t, with(hasty, optim.Choices{
		"optimizer": "lm", "loss": "cross-entropy", "precision": "float64", "epochs": 14, "prune": "magnitude", "stop": "none",
		"penalty": "decay", "penalty_schedule": "evidence", "penalty_strength": 0.01,
	}), nil)
	s.compareTraining(t, "bayesian with pruning", classes, recipe, configuration.Settings)
}

// everyStatement uses each statement on matrices: on layers, states and their transposes, in a loop, and under a condition that
// differs between runs. Its second solve fails, unless the setting damping is positive.
func everyStatement(s *kernels.Step) func() {
	w, number := s.Weights(), kernels.Number
	s.When(s.Epoch().Equal(number(1)), func() { w.Set(s.Draw(number(0))) })
	var reported []kernels.Value
	for i, layer := range s.Layers() {
		left, right := s.Matrix(fmt.Sprint("left", i), layer.Units, layer.Units), s.Matrix(fmt.Sprint("right", i), layer.Inputs, layer.Inputs)
		previous, size := s.Matrix(fmt.Sprint("previous", i), layer.Inputs, layer.Units), s.Scalar(fmt.Sprint("size", i))
		s.Internals().EachBatch(func() {
			x := layer.Of(w)
			older := previous.T().Scale(0.25)
			previous.Set(x.T())
			left.Set(left.Scale(0.5).Add(x.Mul(x.T())))
			s.When(s.Setting("damping").Greater(number(0)), func() { right.Set(x.T().Mul(x).Add(right.T().Scale(0.5))) })
			solution, _ := left.Solve(number(2), x.Add(older))
			diagonal, _ := right.InverseDiagonal(number(3))
			size.Set(diagonal.Dot(right.Mul(diagonal)).Add(previous.T().Dot(solution)))
			w.Set(layer.Replace(w, solution.Times(solution.Dot(solution).Sqrt().Tanh()).Add(x.Scale(0.5))))
		})
		reported = append(reported, size)
	}
	column, solved := s.Column(w.Tanh()), s.Scalar("solved")
	solution, ok := column.Mul(column.T()).Solve(w.Square().Add(number(1)).Mul(s.Setting("damping")), s.Column(w.Abs()))
	solved.Set(ok)
	w.SetIf(ok, solution.Vector().Tanh().Add(w))
	s.Halt(kernels.Finished, s.Epoch().AtLeast(number(2)))
	return func() { s.Output(append(reported, solved)...) }
}

// algebra compares with the reference backend, whose linear algebra is gonum's.
func (s *suite) algebra(t *testing.T) {
	sizes := [][3]int{{5, 19, 3}, {1, 1, 1}, {17, 8, 16}, {9, 1, 7}, {67, 4, 2}, {3, 64, 1}}
	if s.Brief {
		sizes = sizes[:1]
	}
	for _, size := range sizes {
		p := Problem{Layers: layers(size[0], size[1], size[2], "linear"), Counts: [3]int{4}}
		recipe := kernels.Recipe{Model: lower(t, p.Definition("squared")), Method: Method(everyStatement), Precision: kernels.Float64, Batch: 2, Counts: p.Counts}
		var runs []engine.Run
		for i, damping := range []float64{2, -1, 5} {
			runs = append(runs, engine.Run{Seed: uint64(i), Data: p.Data(0), Settings: program.Settings{"damping": damping}})
		}
		want := referenceResults(t, fmt.Sprint("algebra", size), recipe, runs)
		s.each(t, fmt.Sprint(size), func(t *testing.T, precision kernels.Precision) {
			recipe.Precision = precision
			for i, got := range Train(t, s.backend, recipe, runs...) {
				if solved := got.Outputs[len(got.Outputs)-1] == 1; solved != (i != 1) {
					t.Errorf("with a damping of %v, solved is %t", runs[i].Settings["damping"], solved)
				}
				Near(t, "weights", got.Weights, want[i].Weights, pick(precision, 1e-4, 1e-11))
				Near(t, "inner products", got.Outputs, want[i].Outputs, pick(precision, 1e-4, 1e-11))
			}
		})
	}
}

func (s *suite) gaussNewton(t *testing.T) {
	wideSoftmax := Problem{Layers: layers(9, 11, 4, "softmax"), Counts: [3]int{531}, Classes: true}
	wideSoftmax.Shortcuts = true
	custom := Problem{Layers: layers(3, 0, 2, "linear"), Counts: [3]int{45}, Classes: true}
	own := func(network graph.NetworkFunc, output string) shape {
		return shape{Problem: custom, definition: graph.Definition{Network: network, Inputs: 3, Outputs: 2, Output: output, Loss: "squared"}}
	}
	shapes := []shape{{Problem: wideSoftmax, definition: wideSoftmax.Definition("cross-entropy")}, own(tiedTwice, "tanh")}
	shapes[1].batch = 25
	if !s.Brief {
		long := Problem{Layers: layers(8, 12, 1, "linear"), Counts: [3]int{4001}}
		shapes = append(shapes, own(unusual, "linear"), own(direction, "softmax"), shape{Problem: long, definition: long.Definition("squared")})
		random := rand.New(rand.NewPCG(s.Seed, 4))
		for i := range s.Shapes {
			sh := randomShape(i, random)
			if loss := sh.definition.Loss; (loss == "squared" || loss == "cross-entropy") && sh.Weights() < 600 {
				shapes = append(shapes, sh)
			}
		}
	}
	for i, sh := range shapes {
		name := fmt.Sprintf("%d:%v_rows=%d_batch=%d", i, sh, sh.Counts[0], sh.batch)
		s.each(t, name, func(t *testing.T, precision kernels.Precision) { s.checkGaussNewton(t, sh, precision, uint64(i)) })
	}
}

// checkGaussNewton compares q·Hp, for the last batch and some random q, with differences of Gorgonia's outputs y and net inputs z:
// it is the mean of 2·dy(q)·dy(p) over rows and outputs for squared error, and of Σ dz(q)·dy(p) over rows for cross-entropy.
func (s *suite) checkGaussNewton(t *testing.T, sh shape, precision kernels.Precision, seed uint64) {
	model, data := lower(t, sh.definition), sh.Data(seed)
	random := rand.New(rand.NewPCG(seed, 5))
	draw := func() (v []float64) {
		for _, fanIn := range model.FanIn {
			v = append(v, random.NormFloat64()/math.Sqrt(fanIn))
		}
		return v
	}
	w, p, settings := draw(), draw(), program.Settings{}
	for _, name := range model.Settings {
		settings[name] = 0
	}
	recipe := kernels.Recipe{Model: model, Precision: precision, Batch: sh.batch, Counts: sh.Counts, Method: Method(func(s *kernels.Step) func() {
		s.Internals().EachBatch(func() { s.Weights().Set(s.GaussNewton(s.Constant("w", w)).Mul(s.Column(s.Constant("p", p))).Vector()) })
		s.Halt(kernels.Finished, kernels.Number(1))
		return nil
	})}
	product := Train(t, s.backend, recipe, engine.Run{Data: data, Settings: settings})[0].Weights

	oracle, train := reference.NewOracle(sh.definition, kernels.Float64), data.Rows[kernels.Train]
	batch := train[(len(train)-1)/recipe.BatchRows()*recipe.BatchRows():]
	rates := func(along []float64) (dz, dy []float64) {
		const h = 1e-7
		var z, y [2][]float64
		for i, distance := range []float64{h, -h} {
			values := must(oracle.At(data, batch, floats.AddScaledTo(make([]float64, len(w)), w, distance, along), settings))
			z[i], y[i] = values.Net, squashed(sh.definition.Output, model.Outputs, values.Net)
		}
		floats.Sub(z[0], z[1])
		floats.Sub(y[0], y[1])
		return floats.ScaleTo(z[0], 0.5/h, z[0]), floats.ScaleTo(y[0], 0.5/h, y[0])
	}
	_, alongP := rates(p)
	var got, want []float64
	for _, q := range [][]float64{p, draw(), draw()} {
		dz, dy := rates(q)
		form := floats.Dot(dz, alongP)
		if sh.definition.Loss == "squared" {
			form = 2 * floats.Dot(dy, alongP) / float64(model.Outputs)
		}
		got, want = append(got, floats.Dot(q, product)), append(want, form/float64(len(batch)))
	}
	Near(t, "q·Hp", got, want, pick(precision, 1e-4, 2e-6))
}

// squashed applies a kind of output unit to rows of net inputs.
func squashed(unit string, outputs int, net []float64) (y []float64) {
	for row := range slices.Chunk(net, outputs) {
		for _, z := range row {
			y = append(y, map[string]float64{
				"linear": z, "tanh": math.Tanh(z), "sigmoid": 1 / (1 + math.Exp(-z)), "softmax": math.Exp(z - floats.LogSumExp(row)),
			}[unit])
		}
	}
	return y
}
