package reference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/myriad/myriad/internal/expr"
)

// dense copies a block of some numbers.
func dense(numbers []float64, block expr.Block) *mat.Dense {
	m := mat.NewDense(block.Out, block.In, nil)
	m.Apply(func(i, j int, _ float64) float64 { return numbers[block.At(i, j)] }, m)
	return m
}

// algebra computes a matrix operation with gonum.
func (e *evaluation) algebra(n *expr.Node, args [][]float64) []float64 {
	operand := func(i int) *mat.Dense { return dense(args[i], n.Blocks[i]) }
	others := args[len(n.Blocks):]
	switch n.Op {
	case expr.Inner:
		return []float64{floats.Dot(operand(0).RawMatrix().Data, operand(1).RawMatrix().Data)}
	case expr.Insert:
		vector := slices.Clone(e.fit(e.program.Weights, others[0]))
		for i, block := range n.Blocks {
			for k, value := range args[i] {
				vector[block.At(k/block.In, k%block.In)] = value
			}
		}
		return vector
	}
	numbers := make([]float64, n.Height*n.Width)
	switch result := mat.NewDense(n.Height, n.Width, numbers); n.Op {
	case expr.Combine:
		for i, scale := range others {
			floats.AddScaled(numbers, scale[0], operand(i).RawMatrix().Data)
		}
	case expr.MatrixProduct:
		result.Mul(operand(0), operand(1))
	case expr.Solve:
		result.Copy(solve(operand(0), others[0], operand(1)))
	default:
		identity := mat.NewDiagDense(n.Height, slices.Repeat([]float64{1}, n.Height))
		inverse := solve(operand(0), others[0], identity)
		for i := range numbers {
			numbers[i] = inverse.At(i, i)
		}
	}
	return numbers
}

// solve is (a + diag(damping))⁻¹·b, or NaNs if that matrix is not positive definite.
func solve(a *mat.Dense, damping []float64, b mat.Matrix) *mat.Dense {
	size, columns := b.Dims()
	for i := range size {
		a.Set(i, i, a.At(i, i)+damping[i%len(damping)])
	}
	x := mat.NewDense(size, columns, slices.Repeat([]float64{math.NaN()}, size*columns))
	var factors mat.Cholesky
	if factors.Factorize(mat.NewSymDense(size, a.RawMatrix().Data)) {
		_ = factors.SolveTo(x, b) // it warns of a large condition number, and solves all the same
	}
	return x
}

// gram writes out the vectors of a Gram, and multiplies them.
func (e *evaluation) gram(n *expr.Node) []float64 {
	factors, rows := n.Factors(), len(e.rows(n.Part))
	perRow := len(factors[0].Lefts)
	vectors := mat.NewDense(rows*perRow, n.Width, nil)
	for _, f := range factors {
		right := e.value(f.Right, n.Part)
		for o, node := range f.Lefts {
			for i, left := range e.value(node, n.Part) {
				row, j := i/f.Block.Out, i%f.Block.Out
				for k := range f.Block.In {
					vectors.RawRowView(row*perRow + o)[f.Block.At(j, k)] += left * right[row*f.Block.In+k]
				}
			}
		}
	}
	var product mat.Dense
	product.Mul(vectors.T(), vectors)
	return product.RawMatrix().Data
}

// withinRows computes a Product, Concat or Slice. Only the factors of a Gram have them, since the rest is Gorgonia's.
func withinRows(n *expr.Node, rows int, args [][]float64) (result []float64) {
	if n.Op == expr.Product {
		var product mat.Dense
		product.Mul(mat.NewDense(rows, n.Blocks[0].In, args[1]), dense(args[0], n.Blocks[0].Transposed()))
		return product.RawMatrix().Data
	}
	for row := range rows {
		var features []float64
		for i, arg := range n.Args {
			features = append(features, args[i][row*arg.Width:][:arg.Width]...)
		}
		result = append(result, features[n.Offset:][:n.Width]...)
	}
	return result
}
