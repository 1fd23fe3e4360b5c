package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/fragment"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// A rowLoop is a loop being printed that trains row by row with its vectors in registers. In its code `lane` is the thread's
// rank, `row` the row, and a vector's name gives the lane's fragment. Lanes exchange activations through shared memory.
type rowLoop struct {
	fragment.Vector
	// entered is the condition under which the loop may change the run's state.
	entered string
	// features is how many of the step's buffers have been allocated.
	features int
	// terms holds the outer products of each gradient whose pass has been printed.
	terms map[*expr.Var][]term
}

// A term adds left[j]·right[k] to element (j, k) of a block.
type term struct {
	block       expr.Block
	left, right matrix
}

func (p *printer) rowByRow(s *program.Batches) {
	p.rowLoop = &rowLoop{Vector: p.step.Distribute(p.Team), entered: p.on, terms: map[*expr.Var][]term{}}
	rows := p.Rows
	p.Rows = 1
	defer func() { p.rowLoop, p.Rows = nil, rows }()

	layout := []string{fmt.Sprint(p.rowLoop.Size)}
	for i, part := range p.rowLoop.Matrices {
		p.line("using Matrix%d = MatrixFragment<%d, %d, %d, %d, %d, %d>;", i, part.First, part.Out, part.In, part.Offset, part.OutStride, part.InStride)
		layout = append(layout, fmt.Sprint("Matrix", i))
	}
	p.line("using Own = FragmentLayout<%s>;", strings.Join(layout, ", "))
	p.line("const int lane = Team::rank();")
	p.sync()
	// These names hide the methods of the same names.
	p.eachOf(p.step.Vectors, "Fragment<Own> %s(this->%[1]s(), lane);")
	p.eachOf(p.step.Masks, "Mask<Own> %s(this->%[1]s(), lane);")
	p.declareFeatures("row", p.RowStride)
	p.line("Fetched next;")
	fetch := func(position string) { p.line("next.fetch(%s, lane);", p.rowAt(kernels.Batch, position)) }
	if p.Prefetch {
		fetch("0")
	}
	p.eachBatch(func() {
		if !p.Prefetch {
			fetch("batch")
		}
		p.syncLanes()
		p.line("next.put(row, lane);")
		p.syncLanes()
		if p.Prefetch {
			fetch("min(batch + 1, TRAIN_ROWS - 1)")
		}
		p.eachOf(p.step.Masks, "%s.keep_packed();")
		p.body(s.Body)
	})
	for _, v := range p.step.Vectors {
		if changes(s.Body, v) {
			p.line("%s%s.store(this->%[2]s(), lane);", p.guard(v), p.name(v))
		}
	}
	p.sync()
}

func changes(body []program.Statement, v *expr.Var) bool {
	for statement := range program.All(body) {
		if _, writes := program.Uses(statement); slices.Contains(writes, v) {
			return true
		}
	}
	return false
}

func (p *printer) eachOf(vectors []*expr.Var, format string) {
	for _, v := range vectors {
		p.line(format, p.name(v))
	}
}

// syncLanes prints a barrier for the buffers of a step. A lone thread has them in registers.
func (p *printer) syncLanes() {
	if p.Team > 1 {
		p.sync()
	}
}

// declareFeatures gives a buffer memory of its own, since the step's maps still read it after its pass.
func (p *printer) declareFeatures(name string, count int) {
	if p.Team == 1 {
		p.line("alignas(16) real %s[%d];", name, count)
		return
	}
	p.line("real *%s = %s + %d;", name, p.buffers, p.rowLoop.features)
	p.rowLoop.features += record.Pad(count)
}

// overOneRow prints a pass over the step's row, with no scope of its own. Lane l has the features l, l + TEAM, ... of each stage.
func (s *pass) overOneRow() {
	for _, st := range s.Stages {
		switch {
		case st.Kind == stage.Load:
			s.line("const real *%s = row;", s.buffer(st.Buffer))
		case st.Kind == stage.Outer:
			s.rowLoop.terms[st.Into] = append(s.rowLoop.terms[st.Into], term{st.Term.Block, s.byFeature(st.Term.Left), s.byFeature(st.Term.Right)})
		case st.Buffer == nil:
			s.compute(st)
		default:
			s.declareFeatures(s.buffer(st.Buffer), st.Buffer.Width)
			s.compute(st)
			s.syncLanes()
		}
	}
}

// addFragments prints the addition of a stage's sum to the register tile. Where the lanes have a product's inputs rather than
// its outputs, each makes a part of every sum.
func (s *pass) addFragments(sum *expr.Node) {
	var own, parts []string
	for _, product := range expr.Summands(sum) {
		operands := fmt.Sprintf("%s(), %v", s.name(product.Args[0].Var), s.byRow(product.Args[1]))
		if product.IsBias() {
			operands = s.name(product.Args[0].Var) + "(), Ones{}"
		}
		for i, part := range s.rowLoop.Matrices {
			if part.Same(product.Blocks[0]) {
				own = append(own, fmt.Sprintf("Matrix%d(lane).multiply(tile.sums, %s);", i, operands))
			} else if part.Same(product.Blocks[0].Transposed()) {
				parts = append(parts, fmt.Sprintf("Matrix%d(lane).multiply_part(parts.numbers, %s);", i, operands))
			}
		}
	}
	if parts != nil {
		parts = slices.Concat([]string{fmt.Sprintf("PartialSums<%d> parts;", sum.Width)}, parts, []string{"parts.add_totals(tile.sums);"})
	}
	slices.Reverse(own) // a layer's bias comes last in its sum, and costs nothing if it is added first
	for _, call := range slices.Concat(own, parts) {
		s.line("%s", call)
	}
}
