package machine

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// An outer compiles a sum of outer products over rows, such as a gradient.
//
// With runs in the lanes it is a plain multiplication. With rows in the lanes, each term goes one of two ways. A small
// block keeps a vector of partial sums for each weight, whose lanes are folded together at the end. A large block
// transposes its right side, so that the lanes are neighbouring weights.
type outer struct {
	to      int
	terms   []outerTerm
	groups  []*foldGroup
	descent *descent
	adds    bool // the result is there already, or has been zeroed
	exact   bool // the terms write each weight once; if not, they all add to zeros
}

type outerTerm struct {
	expr.Term
	derivative *expr.Node // the side whose zeros keep the rows past the end out of the sum
	group      *foldGroup // nil if the term goes straight into the result
}

// A foldGroup is the partial sums of some whole vectors of weights. Those that no term writes stay zero.
type foldGroup struct {
	first, vectors, partial int
	blocks                  []expr.Block
}

// span is the first weight of a block, and the one after its last.
func span(b expr.Block) (first, end int) { return b.Offset, b.At(b.Out-1, b.In-1) + 1 }

// beginOuter begins the index-th value of a pass.
func (a *assembler) beginOuter(n *expr.Node, index, to int, tiles []tile, d *descent) *outer {
	o := &outer{to: to, descent: d, adds: d != nil}
	var folded []int
	for _, term := range n.Terms() {
		if left := term.Left; left.Is(1) || slices.Contains([]expr.Op{expr.Input, expr.Target, expr.Load, expr.Slice}, left.Op) {
			// Its lanes past the last row will be cleared, so it needs a buffer that no other pass reads.
			term.Left = expr.Make(expr.Node{Op: expr.Concat, Domain: expr.Rows, Width: left.Width}, left)
		}
		derivative := term.Left
		if term.Block.InStride != 1 || term.Block.In == 1 {
			term = expr.Term{Block: term.Block.Transposed(), Left: term.Right, Right: term.Left}
		}
		if !a.RunsInLanes && a.foldingIsCheaper(term.Block, tiles) {
			folded = append(folded, len(o.terms))
		}
		o.terms = append(o.terms, outerTerm{Term: term, derivative: derivative})
	}
	o.exact = expr.CoverOf(n.Blocks, a.Recipe.Model.Weights) == expr.Exactly
	o.group(a, index, folded)
	if !o.adds && (!o.exact || (!a.RunsInLanes && len(folded) < len(o.terms))) {
		a.fill(to, a.weightVectors, 0)
		o.adds = true
	}
	for _, g := range o.groups {
		if !o.exact {
			a.fill(g.partial, g.vectors*a.Set.Lanes(), 0)
		}
	}
	return o
}

// foldingIsCheaper compares estimates of the cycles that the two ways take for a tile.
func (a *assembler) foldingIsCheaper(b expr.Block, tiles []tile) bool {
	vectors, lanes := float64(a.vectorsOf(tiles[0].rows)), float64(a.Set.Lanes())
	traffic := 1.5
	if b.Out*b.In*a.Set.VectorBytes > levelOneBytes/2 {
		traffic = 4
	}
	folding := float64(b.Out*b.In) * (vectors/2 + traffic + 1.5/float64(len(tiles)))
	rightVectors := float64(ceilDiv(b.In, a.Set.Lanes())) * vectors * lanes
	return b.InStride != 1 || folding <= rightVectors*(float64(b.Out)/2+2.5)
}

// group gives the terms that are folded their partial sums, shared where their vectors of weights meet.
func (o *outer) group(a *assembler, index int, folded []int) {
	slices.SortFunc(folded, func(i, j int) int { return o.terms[i].Block.Offset - o.terms[j].Block.Offset })
	lanes := a.Set.Lanes()
	for _, i := range folded {
		first, end := span(o.terms[i].Block)
		if n := len(o.groups); n == 0 || first/lanes > o.groups[n-1].first+o.groups[n-1].vectors {
			o.groups = append(o.groups, &foldGroup{first: first / lanes})
		}
		g := o.groups[len(o.groups)-1]
		g.vectors, o.terms[i].group = max(g.vectors, ceilDiv(end, lanes)-g.first), g
		g.blocks = append(g.blocks, o.terms[i].Block)
	}
	for _, g := range o.groups {
		g.partial = a.scratch.dedicated(fmt.Sprint(index, g.blocks), g.vectors*lanes)
	}
}

// add adds one tile's rows.
func (o *outer) add(r *rows, first bool) {
	// Everything is computed before anything is written, since the result may be the weights themselves.
	for _, term := range o.terms {
		r.matrix(term.Left)
		r.matrix(term.Right)
	}
	r.settle()
	r.gatherAhead()
	trimmed := map[*expr.Node]bool{}
	for _, term := range o.terms {
		if term.group == nil && !r.RunsInLanes {
			o.addTransposed(r, term.Term)
			continue
		}
		left, right := r.matrix(term.Left), r.matrix(term.Right)
		if side, mask := term.derivative, r.mask(r.tile.rows); mask != 0 && !trimmed[side] {
			trimmed[side] = true
			r.trim(r.matrix(side), side.Width, mask)
		}
		mu := multiplication{rows: term.Block.Out, columns: term.Block.In, factors: []factors{{left, right.transposed(), r.vectors}}}
		if g, vector := term.group, r.Set.VectorBytes; g != nil {
			at := g.partial + (term.Block.Offset-g.first*r.Set.Lanes())*vector
			mu.c = matrix{fixed(at), term.Block.OutStride * vector, term.Block.InStride * vector}
		} else {
			mu.c = r.weights(o.to, term.Block)
		}
		if !first || !o.exact || (o.adds && term.group == nil) {
			mu.start = &mu.c
		}
		if d := o.descent; d != nil && d.decay != nil {
			mu.before = &matrix{moving: fixed(r.address[d.decay])}
		}
		if d := o.descent; d != nil && d.mask != nil {
			mu.after = new(r.weights(r.address[d.mask], term.Block))
		}
		r.multiply(mu)
	}
}

func (r *rows) trim(m matrix, width, mask int) {
	r.emit(opcode.Instruction{Op: opcode.TrimEach}, m.at(0, r.vectors-1), fixed(m.down), fixed(width), fixed(mask))
}

func (o *outer) addTransposed(r *rows, term expr.Term) {
	lanes, vector := r.Set.Lanes(), r.Set.VectorBytes
	columns := ceilDiv(term.Block.In, lanes)
	// An odd number of vectors from row to row keeps a panel's rows out of each other's cache sets.
	stride := columns | 1
	right, transposed := r.value(term.Right), r.scratch.take(stride*r.vectors*lanes)
	r.transpose(right, r.featureBytes(), term.Block.In, r.tile.rows, matrix{fixed(transposed), stride * vector, vector})
	left := matrix{r.value(term.Left), r.featureBytes(), r.Set.ElementBytes}
	c := r.weights(o.to, term.Block)
	c.across = vector
	r.multiply(multiplication{
		c: c, start: &c, rows: term.Block.Out, columns: columns, numbers: true,
		factors: []factors{{left, matrix{fixed(transposed), stride * vector, vector}, r.tile.rows}},
	})
	r.scratch.release(transposed)
}

func (o *outer) end(a *assembler) {
	for _, g := range o.groups {
		to := o.to + g.first*a.Set.VectorBytes
		sums := to
		if o.adds {
			sums = a.scratch.take(g.vectors)
		}
		a.emit(opcode.Instruction{Op: opcode.Fold}, fixed(g.partial), fixed(sums), fixed(g.vectors))
		if o.adds {
			e := a.elementwise(g.vectors)
			e.assign(fixed(to), expr.Map(expr.Add, e.array(fixed(to)), e.array(fixed(sums))))
			e.flush()
			a.scratch.release(sums)
		}
	}
}
