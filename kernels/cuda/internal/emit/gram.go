package emit

import (
	"fmt"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// declareGram prints the Gram of matrix.cuh that adds up a matrix during a pass, and returns its name.
func (s *pass) declareGram(into *expr.Var) string {
	const leastRows = 16 // of a split: with fewer, reading and writing its sums would cost more than its products
	perThread := 32 / s.Size
	tiles := ceilDiv(into.Width, 4*perThread)
	tasks := tiles * (tiles + 1) / 2 * 16
	splits := max(min(s.Team*s.Blocks/tasks, s.Rows/leastRows), 1)
	name := s.fresh("gram")
	s.line("const Gram<%d, %d, %d, %d> %s{%s};", into.Width, s.Rows, s.Pitch(), splits, name, s.takeScratch(tasks*splits*perThread*perThread))
	return name
}

// gram prints one output's rows of the Jacobian into the stage's buffer, and adds their outer products to a Gram.
func (s *pass) gram(st *stage.Stage, name string) {
	jacobian, cover, store := s.buffer(st.Buffer), expr.CoverOf(st.Node.Blocks, st.Node.Width), "="
	if cover != expr.Exactly {
		s.eachElement(expr.Dense(st.Node.Width, s.Rows), func() { s.line("%s[i * %d + j] = 0;", jacobian, s.Pitch()) })
		s.sync()
		store = "+="
	}
	for _, factor := range st.Node.Factors() {
		block := factor.Block
		s.eachRegisterTile(s.shape(block.Out*block.In, s.Rows, nil, false), fmt.Sprintf("min(left + 3, %d)", s.Rows), func() {
			s.nest("tile.each([&](unsigned e, int r, real &) {", "});", func() {
				s.line("const int j = e / %d, k = e %% %[1]d;", block.In)
				value := s.element(st, factor.Lefts[st.Output], "j") + " * " + s.element(st, factor.Right, "k")
				index := fmt.Sprintf("%d + j * %d + k * %d", block.Offset, block.OutStride, block.InStride)
				s.line("%s[(%s) * %d + r] %s %s;", jacobian, index, s.Pitch(), store, s.masked(value))
			})
		})
		if cover == expr.Twice {
			s.sync()
		}
	}
	s.sync()
	s.line("%s.add(%s, left, %v && start == 0);", name, jacobian, st.Output == 0)
}
