package deal

import "github.com/myriad/myriad/kernels/expr"

// A Hand is what each lane holds of a vector.
type Hand struct {
	Pieces []Piece
	// Size is the numbers in it.
	Size int
}

// A Piece is a matrix of which lane l has the rows j = l, l + lanes, and so on.
type Piece struct {
	expr.Block
	// Share is the most rows that a lane has, and First the place in the hand at which they begin.
	Share, First int
}

// Instructions for each weight in a hand, and for each sum that must be added up across the lanes.
const weightCost, sumCost = 3, 4

// Deal deals each matrix along the side that takes fewer instructions.
func (s *Step) Deal(lanes int) Hand {
	share := func(b expr.Block) int { return (b.Out + lanes - 1) / lanes }
	cost := func(b expr.Block) int {
		total := weightCost * share(b) * b.In
		for _, product := range s.products {
			if b.Same(product.Transposed()) {
				total += sumCost * b.In
			}
		}
		return total
	}
	var hand Hand
	for _, matrix := range s.matrices {
		if cost(matrix.Transposed()) < cost(matrix) {
			matrix = matrix.Transposed()
		}
		hand.Pieces = append(hand.Pieces, Piece{matrix, share(matrix), hand.Size})
		hand.Size += share(matrix) * matrix.In
	}
	return hand
}
