package emit

import (
	"fmt"
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// factors are the operands of one product, and the length of its inner index.
type factors struct {
	a, b  matrix
	depth int
}

// products splits a stage's sum into its matrix products and its biases, where the weights are in memory.
func (s *pass) products(st *stage.Stage) (products []factors, biases []string) {
	if st.Sum == nil || s.rowLoop != nil {
		return nil, nil
	}
	for _, product := range expr.Summands(st.Sum) {
		if product.IsBias() {
			biases = append(biases, s.bias(product, "j"))
			continue
		}
		block := product.Blocks[0]
		weights := fmt.Sprintf("%s() + %d", s.name(product.Args[0].Var), block.Offset)
		products = append(products,
			factors{newMatrix(weights, block.Offset, block.OutStride, block.InStride), s.byRow(product.Args[1]), block.In})
	}
	return products, biases
}

// compute prints a stage other than a Load or an Outer.
func (s *pass) compute(st *stage.Stage) {
	products, biases := s.products(st)
	shape := s.shape(st.Node.Width, s.Rows, products, false)
	s.eachRegisterTile(shape, "left", func() {
		if biases != nil {
			s.each("r", func() { s.line("z += %s;", strings.Join(biases, " + ")) })
		}
		for _, product := range products {
			s.multiply(shape, product, st.Node.Width, "left", "0", fmt.Sprint(product.depth))
		}
		if s.rowLoop != nil && st.Sum != nil {
			s.addFragments(st.Sum)
		}
		switch st.Kind {
		case stage.RowSum:
			s.line("real part = -0.;")
			s.each("r", func() { s.line("part += %s;", s.masked(s.element(st, st.Node, "j"))) })
			s.line("%s += part;", s.totals[st.Into])
		case stage.Keep:
			s.each("r", func() { s.line("z = %s;", s.element(st, st.Node, "j")) })
			s.line("tile.store<%d>(%s);", s.keptPitch(), s.kept(st.Into).address)
		default:
			s.each("r", func() { s.fill(st) })
			s.line("tile.store<%d>(%s);", s.Pitch(), s.buffer(st.Buffer))
		}
	})
}

// fill prints the computation of an element of a buffer.
func (s *pass) fill(st *stage.Stage) {
	value := "z"
	if st.Kind == stage.Across {
		features := st.Node.Args[0]
		if s.Kind == mapping.Lane { // the features are in registers
			s.line("#pragma unroll")
		} else { // left to itself, NVRTC spends minutes unrolling a wide softmax
			s.line("#pragma unroll 16")
		}
		s.block(fmt.Sprintf("for (int k = 0; k < %d; k++)", features.Width), func() {
			if x := s.element(st, features, "k"); st.Node.Op == expr.FeatureSum {
				s.line("z += %s;", x)
			} else {
				s.line("z = k > 0 && z > %s ? z : %[1]s;", x)
			}
		})
	} else {
		value = s.element(st, st.Node, "j")
	}
	if st.Buffer.Masked {
		value = s.masked(value)
	}
	s.line("z = %s;", value)
}

// each prints a visit to every element z of the thread's register tile, at j and a second index.
func (s *pass) each(index string, body func()) {
	s.nest(fmt.Sprintf("tile.each([&](int j, int %s, real &z) {", index), "});", body)
}
