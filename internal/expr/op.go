package expr

import "math"

// An Op is an operation. Operands are called a, b and c.
type Op uint8

// The operations.
const (
	Const       Op = iota // Value
	Load                  // Var
	Placeholder           // stands for something that tracing supplies, by Name
	Input                 // a row's scaled inputs
	Target                // a row's scaled targets
	Unit                  // what a scaled target's 1 is in the units of errors: engine.Data.TargetUnit

	// Elementwise. A scalar operand, or a Rows operand of width 1, is repeated to fit the others.

	Add
	Sub
	Mul
	Div
	Min       // a < b ? a : b, so NaN in either gives b
	Max       // a > b ? a : b
	Less      // 1 or 0; comparisons with NaN give 0
	LessEqual //
	Equal     //
	Select    // a ≠ 0 ? b : c
	Abs
	Sqrt
	Floor
	Tanh
	Exp
	Expm1
	Log

	// Within a row.

	Product    // out[j] = Σ_k a[Blocks[0].At(j, k)]·b[k], for a vector a and rows b
	Spread     // a scalar, or rows of width 1, repeated to Width features
	Concat     // the operands' features, one after another
	Slice      // Width features of a, from Offset
	FeatureSum // Σ_k a[k]
	FeatureMax // max_k a[k]; differentiation holds it constant

	// Across rows or weights.

	RowSum   // the scalar Σ a over the rows of Part; a has width 1
	Outer    // the vector that, for each pair (d, x) of operands and its block, gains Σ_rows d[j]·x[k] at At(j, k)
	Sum      // the scalar Σ a over the weights
	Smallest // the scalar that is the b-th smallest element of the vector a ≥ 0, from 1; b is clamped; NaN is largest
	Draw     // a vector uniform in [−1, 1), from the run's seed and the whole number a

	// Gram is the matrix Σ v·vᵀ over the rows of Part and each row's vectors v, which have a number for each weight. See [Factor].
	Gram

	// Matrix operations. Operand i is taken as the matrix Blocks[i] of a matrix or a vector; any others follow those.
	// The statements in package program say more.

	Combine         // the sum of the matrices, each times one of the scalars that follow them
	MatrixProduct   // a·b
	Inner           // the scalar Σ a[i][j]·b[i][j]
	Solve           // (a + diag(c))⁻¹·b
	InverseDiagonal // the diagonal of (a + diag(b))⁻¹, as a column
	Insert          // the last operand as a vector, with the whole of matrix i in place of Blocks[i]

	// Oracle is what Name says (see [OracleLoss]) at the weights a, as another program computes them.
	// The remaining operands are the model's settings.
	Oracle
)

var opNames = [...]string{
	"const", "load", "placeholder", "input", "target", "unit",
	"add", "sub", "mul", "div", "min", "max", "less", "less-equal", "equal", "select",
	"abs", "sqrt", "floor", "tanh", "exp", "expm1", "log",
	"product", "spread", "concat", "slice", "feature-sum", "feature-max",
	"row-sum", "outer", "sum", "smallest", "draw",
	"gram", "combine", "matrix-product", "inner", "solve", "inverse-diagonal", "insert", "oracle",
}

func (op Op) String() string { return opNames[op] }

// Elementwise reports whether each element of the result depends only on the matching elements of the operands.
func (op Op) Elementwise() bool { return Add <= op && op <= Log }

// OnMatrices reports whether op is one of the matrix operations.
func (op Op) OnMatrices() bool { return Combine <= op && op <= Insert }

var unary = map[Op]func(float64) float64{
	Abs: math.Abs, Sqrt: math.Sqrt, Floor: math.Floor, Tanh: math.Tanh, Exp: math.Exp, Expm1: math.Expm1, Log: math.Log,
}

// Apply defines the elementwise operations on numbers. Operands that op lacks are ignored.
func (op Op) Apply(a, b, c float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Min:
		return choose(a < b, a, b)
	case Max:
		return choose(a > b, a, b)
	case Less:
		return choose(a < b, 1, 0)
	case LessEqual:
		return choose(a <= b, 1, 0)
	case Equal:
		return choose(a == b, 1, 0)
	case Select:
		return choose(a != 0, b, c)
	default:
		return unary[op](a)
	}
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

// Names of the placeholders in a model. Any other name is a setting.
const (
	WeightsPlaceholder = "(weights)"
	RowsPlaceholder    = "(rows)"
)

// Names of the Oracle nodes in a program that leaves the network to its backend.
const (
	OracleLoss     = "loss"
	OracleGradient = "gradient"
	OracleNet      = "net"
	OracleSquares  = "squares" // of the gradients of the rows' own losses, summed
)
