package emit

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// An accumulator is the range of an outer product's vector that one loop over the rows adds up in registers.
type accumulator struct {
	into       *expr.Var
	begin, end int
	sums       string
}

// inLanes prints a pass for Lane, where each thread takes its own rows through every stage.
func (s *pass) inLanes() {
	for i, accumulators := range s.rowLoops() {
		s.block("", func() {
			for _, acc := range accumulators {
				s.line("real %s[%d] = {};", acc.sums, acc.end-acc.begin)
			}
			s.eachChunk(func() { s.stagesInThread(accumulators, i == 0) })
			for _, acc := range accumulators {
				s.line("store_total<%d>(%s() + %d, %s, %s);", (acc.end-acc.begin)/4, s.name(acc.into), acc.begin, acc.sums, s.stores(acc.into))
			}
		})
	}
	s.sync()
}

// rowLoops divides the outer products among as few loops over the rows as the registers allow. There is at least one.
func (s *pass) rowLoops() [][]accumulator {
	loops, room := [][]accumulator{nil}, s.Accumulators
	for _, a := range s.Assignments {
		if a.Value.Op != expr.Outer {
			continue
		}
		for begin := 0; begin < s.Vector; {
			if room == 0 {
				loops, room = append(loops, nil), s.Accumulators
			}
			end := min(begin+room, s.Vector)
			loops[len(loops)-1] = append(loops[len(loops)-1], accumulator{a.Into, begin, end, s.fresh("sums")})
			room, begin = room-(end-begin), end
		}
	}
	return loops
}

// stagesInThread prints the stages. The compiler drops those that the accumulators do not need.
func (s *pass) stagesInThread(accumulators []accumulator, withRowSums bool) {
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
			for _, acc := range accumulators {
				if acc.into == st.Into {
					s.outerInThread(st.Term, acc)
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

func (s *pass) outerInThread(term expr.Term, acc accumulator) {
	block := term.Block
	if block.At(0, 0) >= acc.end || block.At(block.Out-1, block.In-1) < acc.begin {
		return
	}
	inRange := func(format string) {
		s.each("k", func() {
			s.line("const int i = %d + j * %d + k * %d;", block.Offset-acc.begin, block.OutStride, block.InStride)
			s.line("if (0 <= i && i < %d) "+format, acc.end-acc.begin, acc.sums)
		})
	}
	shape := s.shape(block.Out, block.In, nil, false)
	s.eachRegisterTile(shape, "", func() {
		inRange("z = %s[i];")
		s.multiply(shape, factors{s.byFeature(term.Left), s.byFeature(term.Right), s.Rows}, 0, "", "", "")
		inRange("%s[i] = z;")
	})
}
