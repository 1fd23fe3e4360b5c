package mapping

import (
	"math/bits"
	"slices"

	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/fragment"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// shape is what the choice of a mapping depends on.
type shape struct {
	Card
	runs, weights, inputs int
	size                  int // bytes in a number
	batch, train          int // rows in a step and in an epoch
	features, widest      int // of the buffers in a pass, and of its widest product
	rowStride             int // numbers in a row of data
	// multiplications and stages are the most that one epoch can execute.
	multiplications, stages float64
	step                    *fragment.Step
	// matrices says that the program has matrices, which only Tile and Grid hold, and gram that a pass adds up a Gram matrix.
	matrices, gram bool
}

func measure(layout *record.Layout, runs int, card Card) shape {
	recipe, p := layout.Recipe, layout.Program
	s := shape{
		Card: card, runs: max(runs, 1), weights: recipe.Model.Weights, inputs: recipe.Model.Inputs, size: layout.Size,
		features: 1, widest: 1, rowStride: layout.RowStride, step: fragment.StepOf(layout), matrices: p.UsesMatrices(),
		batch: recipe.Counts[kernels.Train], train: recipe.Counts[kernels.Train],
	}
	for statement := range program.All(slices.Concat(p.Epoch, p.Finish)) {
		switch statement := statement.(type) {
		case *program.Batches:
			s.batch = recipe.BatchRows()
		case *program.Multiply:
			s.countEachStep(statement.A.Out*statement.A.In*statement.B.In, 1)
		case *program.Solve:
			s.countFactorisation(statement.A.In, statement.B.In)
		case *program.InverseDiagonal:
			s.countFactorisation(statement.A.In, statement.A.In)
		case *program.Pass:
			plan, rows, repeats := stage.Cut(statement, layout.RowStride), recipe.Counts[statement.Part%kernels.Batch], 1
			if statement.Part == kernels.Batch {
				repeats = ceilDiv(rows, recipe.BatchRows())
			}
			s.multiplications += float64(statement.Multiplications()) * float64(rows)
			s.stages += float64(len(plan.Stages) * repeats)
			s.features = max(s.features, plan.Features)
			for _, st := range plan.Stages {
				s.gram = s.gram || st.Kind == stage.Gram
				if st.Sum != nil {
					s.widest = max(s.widest, st.Sum.Width)
				}
			}
		}
	}
	return s
}

// countEachStep counts a statement on matrices as if every step executed it.
func (s *shape) countEachStep(multiplications, stages int) {
	steps := float64(ceilDiv(s.train, max(s.batch, 1)))
	s.multiplications, s.stages = s.multiplications+steps*float64(multiplications), s.stages+steps*float64(stages)
}

func (s *shape) countFactorisation(n, sides int) { s.countEachStep(n*n*(n/6+sides), n) }

// rowWork is a third of the multiplications for one row of a step: the weights, unless a Gram matrix's N²/2 dwarfs a gradient's 3N.
func (s shape) rowWork() int {
	if s.gram {
		return s.weights * (1 + s.weights/6)
	}
	return s.weights
}

// words is the 32-bit registers that some numbers take.
func (s shape) words(numbers int) int { return numbers * s.size / 4 }

// vector is the bytes in a vector of weights.
func (s shape) vector() int { return record.Pad(s.weights) * s.size }

// ceilPower is the least power of two that is at least n.
func ceilPower(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
