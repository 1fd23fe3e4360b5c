package emit

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// A window is the part of an outer product's vector that one sweep over the rows accumulates in registers.
type window struct {
	into       *expr.Var
	begin, end int
	sums       string
}

// inLanes prints a pass for Lane, where each thread takes its own rows through every stage.
func (s *pass) inLanes() {
	for i, windows := range s.sweeps() {
		s.block("", func() {
			for _, w := range windows {
				s.line("real %s[%d] = {};", w.sums, w.end-w.begin)
			}
			s.eachChunk(func() { s.stagesAlone(windows, i == 0) })
			for _, w := range windows {
				s.line("store_total<%d>(%s() + %d, %s, %s);", (w.end-w.begin)/4, s.name(w.into), w.begin, w.sums, s.stores(w.into))
			}
		})
	}
	s.sync()
}

// sweeps divides the outer products among as few sweeps as the registers allow. There is at least one.
func (s *pass) sweeps() [][]window {
	sweeps, room := [][]window{nil}, s.Accumulators
	for _, a := range s.Assignments {
		if a.Value.Op != expr.Outer {
			continue
		}
		for begin := 0; begin < s.Vector; {
			if room == 0 {
				sweeps, room = append(sweeps, nil), s.Accumulators
			}
			end := min(begin+room, s.Vector)
			sweeps[len(sweeps)-1] = append(sweeps[len(sweeps)-1], window{a.Into, begin, end, s.fresh("sums")})
			room, begin = room-(end-begin), end
		}
	}
	return sweeps
}

// stagesAlone prints the stages. The compiler drops those that the windows do not need.
func (s *pass) stagesAlone(windows []window, withRowSums bool) {
	for _, st := range s.Stages {
		if st.Buffer != nil {
			s.line("real %s[%d];", s.buffer(st.Buffer), st.Buffer.Width*s.Rows)
		}
		switch {
		case st.Kind == stage.Load:
			s.line("EACH(r, %d) EACH(q, ROW_STRIDE / 4) load_quad<%[1]d>(%s, %s, q, r);",
				s.Rows, s.buffer(st.Buffer), s.rowOf("start + "+s.clamped("r")))
			s.fenceWeights()
		case st.Kind == stage.Outer:
			for _, w := range windows {
				if w.into == st.Into {
					s.outerAlone(st.Term, w)
				}
			}
		case st.Kind != stage.RowSum || withRowSums:
			if st.Sum != nil {
				s.fenceWeights()
			}
			s.compute(st)
		}
	}
}

// fenceWeights orders the reads of weights after the team's stores, and keeps them inside the loop over rows.
func (s *pass) fenceWeights() {
	if s.Team > 1 {
		s.sync()
	}
	reads, _ := program.Uses(s.Pass)
	s.fence(reads)
}

func (s *pass) outerAlone(term expr.Term, w window) {
	block := term.Block
	if block.At(0, 0) >= w.end || block.At(block.Out-1, block.In-1) < w.begin {
		return
	}
	inWindow := func(format string) {
		s.each("k", func() {
			s.line("const int i = %d + j * %d + k * %d;", block.Offset-w.begin, block.OutStride, block.InStride)
			s.line("if (0 <= i && i < %d) "+format, w.end-w.begin, w.sums)
		})
	}
	shape := s.shape(block.Out, block.In, nil, false)
	s.eachRegisterTile(shape, "", func() {
		inWindow("z = %s[i];")
		s.multiply(shape, factors{s.byFeature(term.Left), s.byFeature(term.Right), s.Rows}, 0, "", "", "")
		inWindow("%s[i] = z;")
	})
}
