package main

// A target spells operations for one architecture. A result comes first among the arguments. Any input may be in
// memory: the target loads what its instructions cannot read there.
type target interface {
	scalarTarget
	vectorTarget
}

// A scalarTarget works on 64-bit words in general registers, and on the flow of control.
type scalarTarget interface {
	// generalRegisters names those that may be used: first the ones that keep their values between instructions, in
	// the order of their declaration, and then the temporaries.
	generalRegisters() []string

	copyWord(to, from operand)
	addWord(to, by operand)
	multiplyWords(to *register, a, b operand)
	loadInt32(to *register, from memory)
	loadAddress(to *register, of memory)
	// copyIfAtMost sets to = from where count ≤ limit.
	copyIfAtMost(to, from, count *register, limit immediate)
	// walk prepares to address count vectors, or single numbers, that lie a stride apart and move on together by step.
	// It takes over the register first. A step of nil leaves them where they are.
	walk(first *register, stride operand, count int, step *register, numbers bool) walk

	// countDown takes one from count, and goes to a label if whether that leaves zero is as given.
	countDown(count operand, ifZero bool, label string)
	// dispatch moves pc on by some bytes, and jumps to the instruction there.
	dispatch(bytes int)
	// leave returns to Go.
	leave()
}

// A walk gives the addresses of some strided items. Each must be accessed exactly once between two calls of advance,
// since a target may move a pointer on as part of the access.
type walk struct {
	at      func(i int) memory
	advance func()
}

// A vectorTarget works on vectors.
type vectorTarget interface {
	// move copies, loads or stores.
	move(to, from operand)
	zero(to *register)
	// pattern is a vector with the same bits in every lane, which must not be written to.
	pattern(bits uint64) operand
	broadcast(to *register, number memory)
	// factor is a number for all lanes, in the cheapest form that can be the input a of mulAdd.
	factor(number memory) operand

	compute(op operation, to *register, inputs ...operand)

	compare(p predicate, a, b operand) mask
	// blend sets to = m ? yes : no.
	blend(to *register, m mask, yes, no operand)
	// keep sets to = m ? x : 0, for a mask of equal, less or lessEqual.
	keep(to *register, m mask, x operand)

	// addPairs replaces a by the sums of neighbours in a, then in b. The neighbours are elements within each piece
	// of 128 bits, or else whole pieces.
	addPairs(a, b *register, ofPieces bool)
	// interleave alternates items of 4 or 8 bytes from a and b, within each piece.
	interleave(itemBytes int, a, b *register) (low, high *register)
	// loadPiece loads one piece of a vector. Piece 0 must come first.
	loadPiece(to *register, piece int, from memory)
}

// An operation works on each lane of its inputs a, b and c.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	minimum // a < b ? a : b
	maximum // a > b ? a : b
	atMost  // b, limited to the number a; NaN stays NaN
	atLeast
	mulAdd    // a·b + c, rounded once
	mulSub    // a·b − c
	negMulAdd // c − a·b
	squareRoot
	roundDown

	// These take the lanes as unsigned integers.
	and
	or
	addBits
	shiftLeft // a, by the immediate b
	shiftRight
)

// A predicate compares a with b. The first three are false where either is NaN.
type predicate int

const (
	equal predicate = iota
	less
	lessEqual
	notEqual
	isNaN // of a, which b must repeat
)

// A mask is the lanes where a predicate holds.
type mask struct {
	*register
	inverted bool // the register has the other lanes
}
