// Package expr is the expression language that networks, losses and optimizers are all reduced to.
// An expression is an immutable graph of nodes. Each node is one number for each run, for each weight,
// for each feature of each row, or for each element of a matrix.
package expr

import "fmt"

// A Domain says what a node has one value for.
type Domain uint8

// The domains. A scalar combines with a vector or with rows; those two meet only in Product and Outer.
// A matrix is an operand only of the matrix operations.
const (
	Scalar Domain = iota // each run
	Vector               // each weight
	Rows                 // each of Width features of each row
	Matrix               // each of Height × Width elements
)

func (d Domain) String() string { return [...]string{"scalar", "vector", "rows", "matrix"}[d] }

// Part is a set of a run's rows.
type Part uint8

// The parts. Batch is the rows of the current step.
const (
	Train Part = iota
	Validation
	Test
	Batch
)

func (p Part) String() string { return [...]string{"train", "validation", "test", "batch"}[p] }

// A Node is an operation and its operands.
type Node struct {
	Op     Op
	Domain Domain
	Width  int // features of a Rows node, columns of a matrix, else 1
	Height int // rows of a matrix
	Args   []*Node

	Value  float64 // Const
	Var    *Var    // Load
	Name   string  // Placeholder, Oracle
	Blocks []Block // one for Product; one for each pair of operands of Outer; see the matrix operations
	Offset int     // Slice
	Part   Part    // RowSum, Outer, Gram, Oracle

	// Region is the latest straight-line region of the trace in which the node reads a variable that changes.
	// Zero means that its value is the same throughout a run.
	Region int
}

// A Kind says where a variable's value comes from and how long it lasts.
type Kind uint8

// The kinds.
const (
	State    Kind = iota // zero when a run begins, and kept from epoch to epoch
	Setting              // a scalar given with each run
	Constant             // a vector that all runs share
	Temp                 // written before it is read, in the same epoch or in the program's Setup
	Local                // a Temp vector whose elements are used only inside one Map
)

// A Var is a variable. A Rows variable has a value for each training row.
type Var struct {
	Name   string
	Kind   Kind
	Domain Domain
	Width  int
	Height int       // Matrix
	Values []float64 // Constant
}

// Numbers counts those of a scalar, a vector over so many weights, or a matrix.
func (v *Var) Numbers(weights int) int {
	if v.Domain == Vector {
		return weights
	}
	return max(v.Height, 1) * v.Width
}

// An Error is a misuse of the language. Constructors panic with one, and [Recover] turns it into an error.
type Error string

func (e Error) Error() string { return string(e) }

// Fail panics with an [Error].
func Fail(format string, args ...any) { panic(Error(fmt.Sprintf(format, args...))) }

// Recover, when deferred, stores an [Error] panic in *err.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case Error:
		*err = cause
	default:
		panic(cause)
	}
}

// Is reports whether n is the given number, for every row if it is a Rows node.
func (n *Node) Is(value float64) bool {
	if n.Op == Spread {
		n = n.Args[0]
	}
	return n.Op == Const && n.Value == value
}

// Multiplications counts those of a Product, an Outer or a Gram for one row, and of a matrix operation in all.
// A Gram's are those of one triangle, with the outputs summed for each pair of units and not for each pair of weights.
func (n *Node) Multiplications() (total int) {
	switch n.Op {
	case Gram:
		factors, units := n.Factors(), map[*Node]int{}
		for _, f := range factors {
			units[f.Lefts[0]] = f.Block.Out
		}
		for _, count := range units {
			total += count
		}
		return (n.Width*(n.Width+1) + (len(factors[0].Lefts)-1)*total*(total+1)) / 2
	case MatrixProduct:
		return n.Height * n.Blocks[0].In * n.Width
	case Solve:
		return n.Height * n.Height * (n.Height + 6*n.Width) / 6
	case InverseDiagonal:
		return n.Height * n.Height * n.Height / 3
	case Product, Outer:
		for _, block := range n.Blocks {
			total += block.Out * block.In
		}
	}
	return total
}

// IsBias reports whether n is a product with a single 1, which gives each row a piece of a vector.
func (n *Node) IsBias() bool { return n.Op == Product && n.Blocks[0].In == 1 && n.Args[1].Is(1) }
