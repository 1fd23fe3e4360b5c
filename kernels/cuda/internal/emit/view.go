package emit

import (
	"fmt"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

// A view is features × rows in memory.
type view struct {
	address              string
	featureStep, rowStep int
	// inPlace says that it is the run's data, which ends with the last row.
	inPlace bool
	// offset is the numbers by which the address is past an aligned one.
	offset int
}

func (s *pass) buffer(b *stage.Buffer) string { return fmt.Sprint(s.prefix, b.ID) }

// view returns where a node is, if it is anywhere.
func (s *pass) view(n *expr.Node) (view, bool) {
	if b := s.Buffers[n]; b != nil {
		return view{address: s.buffer(b), featureStep: s.Pitch(), rowStep: 1}, true
	}
	return s.source(n)
}

// source returns where a node that no stage has to compute is.
func (s *pass) source(n *expr.Node) (view, bool) {
	column := 0
	if n.Op == expr.Target {
		column = s.Recipe.Model.Inputs
	}
	switch {
	case n.Op == expr.Load:
		return s.kept(n.Var), true
	case n.Op == expr.Unit:
		return view{address: "data", featureStep: 1}, true
	case n.Op != expr.Input && n.Op != expr.Target:
		return view{}, false
	case s.Row == nil:
		return view{fmt.Sprintf("(%s + %d)", s.rowOf("start"), column), 1, s.RowStride, true, column}, true
	}
	return view{address: fmt.Sprintf("(%s + %d)", s.buffer(s.Row), column*s.Pitch()), featureStep: s.Pitch(), rowStep: 1}, true
}

func (s *pass) kept(v *expr.Var) view {
	return view{address: "(" + s.name(v) + "() + start)", featureStep: s.keptPitch(), rowStep: 1}
}

// element prints feature j of row r of a node that a stage evaluates. The stage's sum of products is in z.
func (s *pass) element(st *stage.Stage, root *expr.Node, j string) string {
	return s.evaluate(root, j, func(n *expr.Node, j string) string {
		locate := s.view
		if st.Buffer != nil && s.Buffers[n] == st.Buffer {
			locate = s.source
		}
		v, inMemory := locate(n)
		switch {
		case inMemory && v.inPlace:
			return fmt.Sprintf("%s[%s + %s * ROW_STRIDE]", v.address, j, s.clamped("r"))
		case inMemory:
			return fmt.Sprintf("%s[%s * %d + r * %d]", v.address, j, v.featureStep, v.rowStep)
		case n == st.Sum:
			return "z"
		case n.Op == expr.Product:
			return s.bias(n, j)
		}
		return ""
	})
}

func (s *pass) bias(product *expr.Node, j string) string {
	block := product.Blocks[0]
	return fmt.Sprintf("%s()[%d + %s * %d]", s.name(product.Args[0].Var), block.Offset, j, block.OutStride)
}

// A matrix is an operand of a product: element (i, k) is at address + i·stride + k·step. The zero value is all ones.
type matrix struct {
	address      string
	stride, step int
	aligned      bool
}

func (m matrix) String() string {
	if m.address == "" {
		return "Ones{}"
	}
	return fmt.Sprintf("Matrix<%d, %d, %v>{%s}", m.stride, m.step, m.aligned, m.address)
}

func newMatrix(address string, offset, stride, step int) matrix {
	return matrix{address, stride, step, offset%4 == 0 && (stride == 1 && step%4 == 0 || step == 1 && stride%4 == 0)}
}

// byFeature is a node as a matrix of features × rows, and byRow its transpose.
func (s *pass) byFeature(n *expr.Node) matrix {
	v, inMemory := s.view(n)
	if !inMemory {
		return matrix{}
	}
	return newMatrix(v.address, v.offset, v.featureStep, v.rowStep)
}

func (s *pass) byRow(n *expr.Node) matrix {
	m := s.byFeature(n)
	m.stride, m.step = m.step, m.stride
	return m
}
