package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/deal"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
	"github.com/myriad/myriad/kernels/expr"
	"github.com/myriad/myriad/kernels/program"
)

// A dealing is a loop being printed that trains row by row with its vectors in registers. In its code `lane` is the
// thread's rank, `row` the row, and a vector's name gives the lane's hand. Lanes meet through buffers in shared memory.
type dealing struct {
	deal.Hand
	// entered is the condition under which the loop may change the run's state.
	entered string
	// features is how many of the step's buffers have been placed.
	features int
	// terms holds the outer products of each gradient whose pass has been printed.
	terms map[*expr.Var][]term
}

// A term adds left[j]·right[k] to element (j, k) of a block.
type term struct {
	block       expr.Block
	left, right matrix
}

func (p *printer) dealtBatches(s *program.Batches) {
	p.dealing = &dealing{Hand: p.step.Deal(p.Team), entered: p.on, terms: map[*expr.Var][]term{}}
	rows := p.Rows
	p.Rows = 1
	defer func() { p.dealing, p.Rows = nil, rows }()

	hand := []string{fmt.Sprint(p.dealing.Size)}
	for i, piece := range p.dealing.Pieces {
		p.line("using Piece%d = Piece<%d, %d, %d, %d, %d, %d>;", i, piece.First, piece.Out, piece.In, piece.Offset, piece.OutStride, piece.InStride)
		hand = append(hand, fmt.Sprint("Piece", i))
	}
	p.line("using Own = Hand<%s>;", strings.Join(hand, ", "))
	p.line("const int lane = Team::rank();")
	p.line("team.sync();")
	// These names hide the methods of the same names.
	p.eachOf(p.step.Vectors, "Held<Own> %s(this->%[1]s(), lane);")
	p.eachOf(p.step.Masks, "Mask<Own> %s(this->%[1]s(), lane);")
	p.declareFeatures("row", p.Line)
	p.line("Fetched next;")
	fetch := func(position string) { p.line("next.fetch(%s, lane);", p.lineAt(kernels.Batch, position)) }
	if p.Ahead {
		fetch("0")
	}
	p.eachBatch(func() {
		if !p.Ahead {
			fetch("batch")
		}
		p.meet()
		p.line("next.put(row, lane);")
		p.meet()
		if p.Ahead {
			fetch("min(batch + 1, TRAIN_ROWS - 1)")
		}
		p.eachOf(p.step.Masks, "%s.keep_packed();")
		p.body(s.Body)
	})
	for _, v := range p.step.Vectors {
		if changes(s.Body, v) {
			p.line("%s%s.put_back(this->%[2]s(), lane);", p.guard(v), p.name(v))
		}
	}
	p.line("team.sync();")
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

// meet is a barrier for the buffers of a step. A lone thread has them in registers.
func (p *printer) meet() {
	if p.Team > 1 {
		p.line("team.sync();")
	}
}

// declareFeatures gives a buffer a place of its own, since the step's maps still read it after its pass.
func (p *printer) declareFeatures(name string, count int) {
	if p.Team == 1 {
		p.line("alignas(16) real %s[%d];", name, count)
		return
	}
	p.line("real *%s = %s + %d;", name, p.buffers, p.dealing.features)
	p.dealing.features += record.Pad(count)
}

// dealt prints a pass over the step's row, with no scope of its own. Lane l has the features l, l + TEAM, ... of each stage.
func (s *pass) dealt() {
	for _, st := range s.Stages {
		switch {
		case st.Kind == stage.Load:
			s.line("const real *%s = row;", s.buffer(st.Buffer))
		case st.Kind == stage.Outer:
			s.dealing.terms[st.Into] = append(s.dealing.terms[st.Into], term{st.Term.Block, s.byFeature(st.Term.Left), s.byFeature(st.Term.Right)})
		case st.Buffer == nil:
			s.compute(st)
		default:
			s.declareFeatures(s.buffer(st.Buffer), st.Buffer.Width)
			s.compute(st)
			s.meet()
		}
	}
}

// addDealt prints the addition of a stage's sum to the patch. Where the lanes have a product's inputs rather than
// its outputs, each makes a part of every sum.
func (s *pass) addDealt(sum *expr.Node) {
	var own, parts []string
	for _, product := range expr.Summands(sum) {
		operands := fmt.Sprintf("%s(), %v", s.name(product.Args[0].Var), s.byRow(product.Args[1]))
		if product.IsBias() {
			operands = s.name(product.Args[0].Var) + "(), Ones{}"
		}
		for i, piece := range s.dealing.Pieces {
			if piece.Same(product.Blocks[0]) {
				own = append(own, fmt.Sprintf("Piece%d(lane).multiply(patch.sums, %s);", i, operands))
			} else if piece.Same(product.Blocks[0].Transposed()) {
				parts = append(parts, fmt.Sprintf("Piece%d(lane).multiply_part(parts.numbers, %s);", i, operands))
			}
		}
	}
	if parts != nil {
		parts = slices.Concat([]string{fmt.Sprintf("Parts<%d> parts;", sum.Width)}, parts, []string{"parts.add_totals(patch.sums);"})
	}
	slices.Reverse(own) // a layer's bias comes last in its sum, and costs nothing if it is added first
	for _, call := range slices.Concat(own, parts) {
		s.line("%s", call)
	}
}
