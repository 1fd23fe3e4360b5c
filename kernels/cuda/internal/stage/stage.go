// Package stage cuts a pass over rows into stages that every mapping executes alike. A stage is one sum of products
// with the elementwise work that follows it, and its result is a buffer of features × rows.
package stage

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A Kind says what a stage does with the elements of its node.
type Kind uint8

// The kinds.
const (
	Load   Kind = iota // copies the rows' inputs and targets into Buffer
	Store              // stores Node in Buffer
	Across             // stores in Buffer the FeatureSum or FeatureMax that Node is
	RowSum             // adds every element of Node to the scalar Into
	Keep               // stores Node in the Rows variable Into
	Outer              // adds Term to the vector Into
	Gram               // stores in Buffer the Jacobian of one Output of the Gram that Node is, and adds its square to the matrix Into
)

// A Stage is work that threads can share with no barrier.
type Stage struct {
	Kind Kind
	Node *expr.Node
	// Sum, if not nil, is the sum of products below Node that the stage accumulates in registers.
	Sum    *expr.Node
	Buffer *Buffer
	Into   *expr.Var
	Term   expr.Term
	Output int
	Reads  []*Buffer

	crosses []*Buffer // those of Reads that an element's thread reads at other elements
}

// A Buffer holds a node for the rows that are processed together.
type Buffer struct {
	ID, Width int
	// Offset is its first feature in a space that buffers share when their lives do not overlap.
	Offset int
	// Masked says that it must be zero in rows past the end, because an outer product sums over it.
	Masked bool
}

// A Plan is a pass as stages.
type Plan struct {
	Stages  []*Stage
	Buffers map[*expr.Node]*Buffer
	// Row holds each row's inputs and targets. It is nil if they are read where they lie.
	Row *Buffer
	// Features is the size of the space that the buffers share.
	Features int
}

// A use is one way in which a stage needs a node.
type use struct {
	by  *Stage
	how access
}

// An access says which elements of a node a stage reads for each of its own.
type access uint8

const (
	aligned  access = iota // feature j for the stage's feature j
	shifted                // each feature about once, but not at its own index
	repeated               // its one feature for many
	operand                // all of it, in a product
	left                   // as the left operand of an outer product
)

// Cut plans a pass. columns is the length of a row that the first stage loads; 0 loads none.
func Cut(pass *program.Pass, columns int) *Plan {
	c := cutter{Plan: &Plan{Buffers: map[*expr.Node]*Buffer{}}, uses: map[*expr.Node][]use{}}
	sinks := c.sinks(pass)
	var makers []*Stage
	for _, n := range slices.Backward(expr.Order(program.Values(pass.Assignments)...)) {
		if maker := c.assign(n); maker != nil {
			makers = append(makers, maker)
		}
	}
	if columns > 0 {
		c.Row = &Buffer{Width: columns}
		makers = append(makers, &Stage{Kind: Load, Buffer: c.Row})
	}
	slices.Reverse(makers)
	c.findReads()
	c.arrange(makers, sinks)
	c.allocate()
	return c.Plan
}

type cutter struct {
	*Plan
	uses  map[*expr.Node][]use
	reads []read
}

// A read is a use of a buffer, or of the row.
type read struct {
	use
	node *expr.Node
}

func (c *cutter) need(n *expr.Node, by *Stage, how access) {
	if n.Domain == expr.Rows {
		c.uses[n] = append(c.uses[n], use{by, how})
	}
}

// sinks returns the stages that give the pass's results.
func (c *cutter) sinks(pass *program.Pass) []*Stage {
	var sinks []*Stage
	for _, a := range pass.Assignments {
		if a.Value.Op == expr.Gram {
			sinks = append(sinks, c.grams(a)...)
			continue
		}
		if a.Value.Op == expr.Outer {
			for _, term := range a.Value.Terms() {
				sink := &Stage{Kind: Outer, Into: a.Into, Term: term}
				c.need(term.Left, sink, left)
				if !term.Right.Is(1) {
					c.need(term.Right, sink, operand)
				}
				sinks = append(sinks, sink)
			}
			continue
		}
		sink := &Stage{Kind: Keep, Into: a.Into, Node: a.Value}
		if a.Value.Op == expr.RowSum {
			if sink.Kind, sink.Node = RowSum, a.Value.Args[0]; sink.Node.Op == expr.FeatureSum {
				sink.Node = sink.Node.Args[0]
			}
		}
		c.need(sink.Node, sink, aligned)
		sinks = append(sinks, sink)
	}
	return sinks
}

// gramTile is the side of the largest tile of a Gram. Its Jacobian has room for whole tiles.
const gramTile = 32

// grams returns a stage for each output of a Gram.
func (c *cutter) grams(a program.Assignment) (stages []*Stage) {
	factors := a.Value.Factors()
	for output := range factors[0].Lefts {
		jacobian := &Buffer{Width: (a.Value.Width + gramTile - 1) / gramTile * gramTile}
		sink := &Stage{Kind: Gram, Into: a.Into, Node: a.Value, Output: output, Buffer: jacobian}
		for _, factor := range factors {
			c.need(factor.Lefts[output], sink, repeated)
			c.need(factor.Right, sink, repeated)
		}
		stages = append(stages, sink)
	}
	return stages
}

// assign decides whether the stages that use n compute it, or a new one, which it returns.
func (c *cutter) assign(n *expr.Node) (maker *Stage) {
	uses := c.uses[n]
	if len(uses) == 0 {
		return nil
	}
	if mustStore(n, uses) {
		maker = &Stage{Kind: Store, Node: n, Buffer: &Buffer{Width: n.Width, Masked: has(uses, left)}}
		c.Buffers[n] = maker.Buffer
		c.note(n, uses)
		uses = []use{{maker, aligned}}
	}
	switch {
	case n.Op == expr.Input || n.Op == expr.Target:
		for _, u := range uses {
			c.reads = append(c.reads, read{use{u.by, max(u.how, shifted)}, nil})
		}
	case n.Op == expr.FeatureSum || n.Op == expr.FeatureMax:
		maker.Kind = Across
		c.need(n.Args[0], maker, shifted)
	case Multiplies(n):
		uses[0].by.Sum = n
		for _, product := range expr.Summands(n) {
			if !product.IsBias() {
				c.need(product.Args[1], uses[0].by, operand)
			}
		}
	case n.Op != expr.Product:
		for _, arg := range n.Args {
			for _, u := range uses {
				c.need(arg, u.by, max(u.how, accessOf(n, arg)))
			}
		}
	}
	return maker
}

func (c *cutter) note(n *expr.Node, uses []use) {
	for _, u := range uses {
		c.reads = append(c.reads, read{u, n})
	}
}

func accessOf(n, arg *expr.Node) access {
	switch {
	case n.Op == expr.Slice || n.Op == expr.Concat:
		return shifted
	case arg.Width != n.Width:
		return repeated
	}
	return aligned
}

func has(uses []use, how access) bool {
	return slices.ContainsFunc(uses, func(u use) bool { return u.how == how })
}

// Multiplies reports whether n is a sum of products, not all of them biases.
func Multiplies(n *expr.Node) bool {
	return slices.ContainsFunc(expr.Summands(n), func(product *expr.Node) bool { return !product.IsBias() })
}

func mustStore(n *expr.Node, uses []use) bool {
	inMemory := n.Op == expr.Input || n.Op == expr.Target || n.Op == expr.Load
	shared := slices.ContainsFunc(uses, func(u use) bool { return u.by != uses[0].by })
	switch {
	case has(uses, left), has(uses, operand) && !inMemory, n.Op == expr.FeatureSum, n.Op == expr.FeatureMax:
		return true
	case Multiplies(n):
		return shared || has(uses, shifted) || has(uses, repeated) || uses[0].by.Sum != nil
	}
	return n.Op.Elementwise() && (shared || has(uses, repeated))
}
