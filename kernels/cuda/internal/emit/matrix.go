package emit

import (
	"fmt"
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// matrixStatement prints a statement on matrices. Its threads read one another's elements, so it stands between barriers.
func (p *printer) matrixStatement(statement program.Statement) {
	p.sync()
	switch s := statement.(type) {
	case *program.Combine:
		terms := []string{"real(0)"}
		for _, term := range s.Terms {
			terms = append(terms, p.operand(term.Scale, "")+" * "+p.matrixElement(term.Matrix))
		}
		p.eachElement(s.Into.Block, func() { p.line("%s = %s;", p.matrixElement(s.Into), strings.Join(terms, " + ")) })
	case *program.Multiply:
		p.multiplyMatrices(s)
	case *program.Inner:
		sum := p.fresh("sum")
		p.line("real %s = 0;", sum)
		p.eachElement(s.A.Block, func() { p.line("%s += %s * %s;", sum, p.matrixElement(s.A), p.matrixElement(s.B)) })
		p.setShared(s.Into, "team.sum("+sum+")")
	case *program.Solve:
		p.factor(s.A, s.Damping, s.B.In, p.matrixElement(s.B), fmt.Sprintf("solve(team, %s())", p.name(s.Into)))
	case *program.InverseDiagonal:
		p.factor(s.A, s.Damping, s.A.In, "real(i == j)", fmt.Sprintf("squared_lengths(%s())", p.name(s.Into)))
	}
	p.sync()
}

// operand is the text of a scalar, or of an element of a vector.
func (p *printer) operand(n *expr.Node, index string) string {
	return p.evaluate(n, "0", func(n *expr.Node, _ string) string { return fmt.Sprintf("%s()[%s]", p.name(n.Var), index) })
}

// matrixElement is the text of element (i, j).
func (p *printer) matrixElement(m program.Matrix) string {
	return fmt.Sprintf("%s()[%d + i * %d + j * %d]", p.name(m.Var), m.Offset, m.OutStride, m.InStride)
}

// eachElement prints the team's loop over the elements (i, j) of a matrix.
func (p *printer) eachElement(shape expr.Block, body func()) {
	p.line("#pragma unroll 4")
	p.block(fmt.Sprintf("for (unsigned e = Team::rank(); e < %d; e += Team::SIZE)", shape.Out*shape.In), func() {
		p.line("const int i = e / %d, j = e %% %[1]d;", shape.In)
		body()
	})
}

func (p *printer) multiplyMatrices(s *program.Multiply) {
	rowsOf := func(v *expr.Var, block expr.Block) matrix {
		return newMatrix(fmt.Sprintf("%s() + %d", p.name(v), block.Offset), block.Offset, block.OutStride, block.InStride)
	}
	product := factors{rowsOf(s.A.Var, s.A.Block), rowsOf(s.B.Var, s.B.Transposed()), s.A.In}
	shape, columns := p.shape(s.A.Out, s.B.In, []factors{product}, false), fmt.Sprint(s.B.In)
	p.eachRegisterTile(shape, columns, func() {
		p.multiply(shape, product, s.A.Out, columns, "0", fmt.Sprint(product.depth))
		p.line("tile.store<%d>(%s());", s.B.In, p.name(s.Into))
	})
}

// factor prints the factorisation of a + diag(damping), with some right-hand sides whose element (i, j) is b, and then a method of the result.
func (p *printer) factor(a program.Matrix, damping *expr.Node, sides int, b, method string) {
	p.block("", func() {
		p.line("const Cholesky<%d, %d> cholesky{%s};", a.In, sides, p.workspace(choleskySpace(a.In, sides)))
		p.line("cholesky.factor(team, [&](int i, int j) { return %s + (i == j ? %s : 0); }, [&](int i, int j) { return %s; });",
			p.matrixElement(a), p.operand(damping, "i"), b)
		p.line("cholesky.%s;", method)
	})
}

// choleskySpace is the numbers in the stripes of a Cholesky<n, sides>.
func choleskySpace(n, sides int) int {
	stripes := ceilDiv(n, 4)
	return 4 * (2*stripes*(stripes+1) + stripes*sides)
}

// workspaces lists the numbers that each factorisation of the program works in.
func (p *printer) workspaces() (lengths []int) {
	for _, statement := range p.statements() {
		switch s := statement.(type) {
		case *program.Solve:
			lengths = append(lengths, choleskySpace(s.A.In, s.B.In))
		case *program.InverseDiagonal:
			lengths = append(lengths, choleskySpace(s.A.In, s.A.In))
		}
	}
	return lengths
}

// workspace is memory for one statement: the buffers of passes, which are free between passes, if they are large enough.
func (p *printer) workspace(numbers int) string {
	if numbers <= p.bufferSpace {
		return p.buffers
	}
	return p.takeScratch(numbers)
}
