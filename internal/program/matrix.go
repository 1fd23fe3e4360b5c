package program

import (
	"cmp"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// This file has the statements on matrices. A Matrix variable is Height rows of Width numbers, dense and row-major. It is
// State, which a checkpoint holds in that order, or Temp. Besides these statements, only a Pass with a Gram writes one.
//
// A statement never reads the variable that it writes. Its scalar and vector operands are a Const or a Load.
// A predicated program has no matrices.

// ErrPredicatedMatrices is the error of tracing a method with matrices for a predicated program.
const ErrPredicatedMatrices = expr.Error("a predicated program cannot have matrices")

// A Matrix is a block of a Matrix or Vector variable. It has Out rows and In columns, and element (i, j) is number
// At(i, j) of the variable. The block of a Matrix variable is all of it, perhaps transposed.
type Matrix struct {
	Var *expr.Var
	expr.Block
}

// Whole is all of a Matrix variable.
func Whole(v *expr.Var) Matrix { return Matrix{v, expr.Dense(v.Height, v.Width)} }

// Combine sets Into to the sum of the terms, which have its shape. With no terms that is zero.
// Into is the Whole of a Matrix variable, or else a block of a Vector variable, whose other elements stay as they are.
// In that case the one term is the Whole of a Matrix variable, times 1.
type Combine struct {
	Into  Matrix
	Terms []Scaled
}

// Scaled is a matrix times a scalar.
type Scaled struct {
	Scale *expr.Node
	Matrix
}

// Multiply sets the matrix Into to the product A·B.
type Multiply struct {
	Into *expr.Var
	A, B Matrix
}

// Inner sets the scalar Into to Σ A[i][j]·B[i][j].
type Inner struct {
	Into *expr.Var
	A, B Matrix
}

// Solve sets the n×m matrix Into to (A + diag(Damping))⁻¹·B by Cholesky's factorisation, without pivoting.
// A is n×n and symmetric, so either triangle will do. Damping is a scalar or, if n is the number of weights, a vector.
// If a pivot is not positive, at least one element of Into is infinite or NaN, as its square root or the division by it makes them.
type Solve struct {
	Into    *expr.Var
	A, B    Matrix
	Damping *expr.Node
}

// InverseDiagonal sets the n×1 matrix Into to the diagonal of (A + diag(Damping))⁻¹. The rest is as for [Solve].
type InverseDiagonal struct {
	Into    *expr.Var
	A       Matrix
	Damping *expr.Node
}

func (*Combine) statement()         {}
func (*Multiply) statement()        {}
func (*Inner) statement()           {}
func (*Solve) statement()           {}
func (*InverseDiagonal) statement() {}

// UsesMatrices reports whether the program has any statement on matrices.
func (p *Program) UsesMatrices() bool {
	for statement := range p.all() {
		if into, _, _ := matrixOperands(statement); into != nil {
			return true
		}
	}
	return slices.ContainsFunc(p.Variables(), func(v *expr.Var) bool { return v.Domain == expr.Matrix })
}

// matrixOperands locates the variables of a statement on matrices. For any other statement, into is nil.
func matrixOperands(statement Statement) (into **expr.Var, matrices []*Matrix, others []*expr.Node) {
	switch s := statement.(type) {
	case *Combine:
		for i, term := range s.Terms {
			matrices, others = append(matrices, &s.Terms[i].Matrix), append(others, term.Scale)
		}
		return &s.Into.Var, matrices, others
	case *Multiply:
		return &s.Into, []*Matrix{&s.A, &s.B}, nil
	case *Inner:
		return &s.Into, []*Matrix{&s.A, &s.B}, nil
	case *Solve:
		return &s.Into, []*Matrix{&s.A, &s.B}, []*expr.Node{s.Damping}
	case *InverseDiagonal:
		return &s.Into, []*Matrix{&s.A}, []*expr.Node{s.Damping}
	}
	return nil, nil, nil
}

// matrixStatements executes an assignment whose value is a matrix operation on leaves, or a copy of a matrix.
func matrixStatements(a Assignment) []Statement {
	n := a.Value
	operand := func(i int) Matrix { return Matrix{n.Args[i].Var, n.Blocks[i]} }
	copyOf := func(v *expr.Var) []Scaled { return []Scaled{{expr.Number(1), Whole(v)}} }
	switch others := n.Args[len(n.Blocks):]; n.Op {
	case expr.Load:
		return []Statement{&Combine{Whole(a.Into), copyOf(n.Var)}}
	case expr.Combine:
		s := &Combine{Into: Whole(a.Into)}
		for i, scale := range others {
			s.Terms = append(s.Terms, Scaled{scale, operand(i)})
		}
		return []Statement{s}
	case expr.MatrixProduct:
		return []Statement{&Multiply{a.Into, operand(0), operand(1)}}
	case expr.Inner:
		return []Statement{&Inner{a.Into, operand(0), operand(1)}}
	case expr.Solve:
		return []Statement{&Solve{a.Into, operand(0), operand(1), others[0]}}
	case expr.InverseDiagonal:
		return []Statement{&InverseDiagonal{a.Into, operand(0), others[0]}}
	default: // Insert
		statements := []Statement{&Map{expr.Vector, []Assignment{{a.Into, others[0]}}}}
		for i, block := range n.Blocks {
			statements = append(statements, &Combine{Matrix{a.Into, block}, copyOf(n.Args[i].Var)})
		}
		return statements
	}
}

// shareMatrices lets a Temp matrix take the place of an earlier one of its shape that is no longer live, so that an
// iterative method needs the memory of one iteration. It leaves alone those that are used outside the list of statements that writes them.
func (p *Program) shareMatrices() {
	lastRead := map[*expr.Var]Statement{}
	for statement := range p.all() {
		_, matrices, _ := matrixOperands(statement)
		for _, m := range matrices {
			lastRead[m.Var] = statement
		}
	}
	shareWithin(p.Epoch, lastRead)
	for statement := range All(p.Epoch) {
		if body := bodyOf(statement); body != nil {
			shareWithin(*body, lastRead)
		}
	}
}

func shareWithin(statements []Statement, lastRead map[*expr.Var]Statement) {
	free, renamed := map[[2]int][]*expr.Var{}, map[*expr.Var]*expr.Var{}
	shape := func(v *expr.Var) [2]int { return [2]int{v.Height, v.Width} }
	for _, outer := range statements {
		for statement := range All([]Statement{outer}) {
			into, matrices, _ := matrixOperands(statement)
			if statement == outer && into != nil && (*into).Domain == expr.Matrix && (*into).Kind == expr.Temp && slices.Contains(statements, lastRead[*into]) {
				v := *into
				if places := free[shape(v)]; len(places) > 0 {
					*into, free[shape(v)] = places[len(places)-1], places[:len(places)-1]
				}
				renamed[v] = *into
			}
			for _, m := range matrices {
				v := m.Var
				m.Var = cmp.Or(renamed[v], v)
				if renamed[v] != nil && lastRead[v] == statement && !slices.Contains(free[shape(v)], m.Var) {
					free[shape(v)] = append(free[shape(v)], m.Var)
				}
			}
		}
	}
}
