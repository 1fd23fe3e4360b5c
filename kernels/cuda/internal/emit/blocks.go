package emit

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// inBlocks prints a pass for Tile or Grid, where the team shares each stage and meets at barriers between them.
func (s *pass) inBlocks() {
	covers, grams := map[*expr.Var]expr.Cover{}, map[*expr.Var]string{}
	for _, a := range s.Assignments {
		if a.Value.Op == expr.Gram {
			grams[a.Into] = s.declareGram(a.Into)
		}
		if a.Value.Op == expr.Outer {
			if covers[a.Into] = expr.CoverOf(a.Value.Blocks, s.Recipe.Model.Weights); covers[a.Into] != expr.Exactly {
				s.line("%scopy(%s(), nullptr);", s.guard(a.Into), s.name(a.Into))
			}
		}
	}
	s.sync()
	s.eachChunk(func() {
		var unfinished []*stage.Stage // those since the last barrier
		for _, st := range s.Stages {
			if slices.ContainsFunc(unfinished, func(earlier *stage.Stage) bool {
				return st.Conflicts(earlier) || st.Into == earlier.Into && covers[st.Into] == expr.Twice
			}) {
				s.sync()
				unfinished = nil
			}
			unfinished = append(unfinished, st)
			if st.Buffer != nil {
				s.line("real *%s = %s + %d;", s.buffer(st.Buffer), s.buffers, st.Buffer.Offset*s.Pitch())
			}
			switch st.Kind {
			case stage.Load:
				s.loadInTeam()
			case stage.Outer:
				s.outerInTeam(st, covers[st.Into])
			case stage.Gram:
				s.gram(st, grams[st.Into])
			default:
				s.compute(st)
			}
		}
		s.sync()
	})
	for _, a := range s.Assignments {
		if a.Value.Op == expr.Gram {
			s.line("%s.store(%s());", grams[a.Into], s.name(a.Into))
			s.sync()
		}
	}
}

func (s *pass) loadInTeam() {
	quads := s.Rows * s.RowStride / 4
	s.block("", func() {
		s.line("const unsigned rank = Team::rank();")
		s.line("#pragma unroll 8")
		s.block(fmt.Sprintf("for (int round = 0; round < %d; round++)", ceilDiv(quads, s.Team*s.Blocks)), func() {
			s.line("const int r = (round * Team::SIZE %% %d + rank) %% %[1]d, q = (round * Team::SIZE + rank) / %[1]d;", s.Rows)
			s.line("if (q < ROW_STRIDE / 4) load_quad<%d>(%s, %s, q, r);", s.Pitch(), s.buffer(s.Row), s.rowOf("start + "+s.clamped("r")))
		})
	})
}

// outerInTeam adds a chunk's outer products to a block of a vector.
func (s *pass) outerInTeam(st *stage.Stage, cover expr.Cover) {
	block, product := st.Term.Block, factors{s.byFeature(st.Term.Left), s.byFeature(st.Term.Right), s.Rows}
	if block.In == 1 || block.Out > 1 && block.OutStride < block.InStride { // neighbouring threads should store neighbours
		block, product.a, product.b = block.Transposed(), product.b, product.a
	}
	element := fmt.Sprintf("%s()[%d + j * %d + k * %d]", s.name(st.Into), block.Offset, block.OutStride, block.InStride)
	accumulates := fmt.Sprintf("%v && start > 0", s.rows() > s.Rows)
	if cover != expr.Exactly {
		accumulates = "true"
	}
	shape, in := s.shape(block.Out, block.In, []factors{product}, true), fmt.Sprint(block.In)
	if shape.splits == 1 {
		s.eachRegisterTile(shape, in, func() {
			s.multiply(shape, product, block.Out, in, "0", "left")
			s.block("if ("+accumulates+")", func() { s.each("k", func() { s.line("z += %s;", element) }) })
			s.each("k", func() { s.line("%s%s = z;", s.guard(st.Into), element) })
		})
		return
	}

	// Too few tiles for the blocks: each takes some of the rows, and their parts are then added in order.
	size, rows := block.Out*block.In, ceilDiv(s.Rows, shape.splits*leastDepth)*leastDepth
	parts := s.takeScratch(shape.splits * size)
	s.eachRegisterTile(shape, in, func() {
		s.line("const int split = index / %d %% %d;", shape.m.tiles(), shape.splits)
		s.multiply(shape, product, block.Out, in, fmt.Sprint("split * ", rows), fmt.Sprintf("min((split + 1) * %d, left)", rows))
		s.each("k", func() { s.line("(%s)[split * %d + j * %d + k] = z;", parts, size, block.In) })
	})
	s.sync()
	s.block(fmt.Sprintf("for (int e = Team::rank(); e < %d; e += Team::SIZE)", size), func() {
		s.line("const int j = e / %d, k = e %% %[1]d;", block.In)
		s.line("real z = %s ? %s : 0;", accumulates, element)
		s.line("for (int split = 0; split < %d; split++) z += (%s)[split * %d + e];", shape.splits, parts, size)
		s.line("%s = z;", element)
	})
}
