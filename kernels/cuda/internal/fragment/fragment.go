package fragment

import "github.com/myriad/myriad/internal/expr"

// A Vector is one lane's fragment of a vector of weights.
type Vector struct {
	Matrices []Matrix
	// Size is the numbers in it.
	Size int
}

// A Matrix is one lane's fragment of a matrix of weights: lane l has the rows l, l + lanes, l + 2·lanes and so on.
type Matrix struct {
	expr.Block
	// RowsPerLane is the most rows that a lane has, and First the index in the [Vector] at which they begin.
	RowsPerLane, First int
}

// Instructions for each weight in a fragment, and for each sum that must be reduced across the lanes.
const weightCost, sumCost = 3, 4

// Distribute splits each matrix among some lanes, by rows or by columns, whichever takes fewer instructions.
func (s *Step) Distribute(lanes int) Vector {
	rowsPerLane := func(b expr.Block) int { return (b.Out + lanes - 1) / lanes }
	cost := func(b expr.Block) int {
		total := weightCost * rowsPerLane(b) * b.In
		for _, product := range s.products {
			if b.Same(product.Transposed()) {
				total += sumCost * b.In
			}
		}
		return total
	}
	var vector Vector
	for _, matrix := range s.matrices {
		if cost(matrix.Transposed()) < cost(matrix) {
			matrix = matrix.Transposed()
		}
		vector.Matrices = append(vector.Matrices, Matrix{matrix, rowsPerLane(matrix), vector.Size})
		vector.Size += rowsPerLane(matrix) * matrix.In
	}
	return vector
}
