package kernels

import (
	"crypto/sha256"
	"fmt"
	"hash"

	"github.com/myriad/myriad/internal/expr"
)

// This file identifies a user's own optimizer by the calls that it makes to Value, Matrix, Step and Line, with all their
// arguments. What those calls expand to is left out, so myriad can rewrite any of them without changing a run's id.
// Every exported method therefore labels its result with [Value.as], or begins with [Step.statement].
// The names given there are hashed into ids, and must never change.

// A call is a function of this package and its arguments. An argument that was a Value is held as the call that made it.
type call struct {
	name string
	args []any
}

func newCall(name string, args ...any) *call {
	for i, arg := range args {
		if operand, ok := arg.(interface{ source() *call }); ok {
			args[i] = operand.source()
		}
	}
	return &call{name, args}
}

// as labels v as the result of a call.
func (v Value) as(name string, args ...any) Value {
	v.call = newCall(name, args...)
	return v
}

// source is the call that gives v's present value. For a state, that depends on how many statements have come before.
func (v Value) source() *call {
	if v.state == nil {
		return v.call
	}
	return newCall("read", v.call, v.state.step.own.statements)
}

func (m Matrix) as(name string, args ...any) Matrix {
	m.call = newCall(name, args...)
	return m
}

func (m Matrix) source() *call { return Value{state: m.state, call: m.call}.source() }

// result labels v as the result of a call that may depend on the statements before it.
func (s *Step) result(v Value, name string, args ...any) Value {
	return v.as(name, append(args, s.own.statements)...)
}

// ownCode gathers the statements made inside Own.
type ownCode struct {
	// active is true while the user's code runs, and false while one of its statements is being expanded.
	active     bool
	statements int
	hash       hash.Hash
	digests    map[*call]string
}

// Own calls trace, which is a user's code. It refuses whatever would spoil a run's record, and hashes the calls that
// trace makes into the program's OwnCode.
func (s internals) Own(name string, trace func()) {
	if s.own.hash == nil {
		s.own.hash, s.own.digests = sha256.New(), map[*call]string{}
	}
	outer := s.own.active
	s.own.active = true
	s.mark(name)
	trace()
	s.own.active = outer
	s.program.OwnCode = fmt.Sprintf("%.16x", s.own.hash.Sum(nil))
}

// mark records a call that has an effect, if a user's code made it.
func (s *Step) mark(name string, args ...any) {
	if s.own.active {
		s.own.hash.Write([]byte(s.own.digest(newCall(name, args...))))
		s.own.statements++
	}
}

// statement is mark for a call that makes further statements. Those are not recorded, until done is called.
func (s *Step) statement(name string, args ...any) (done func()) {
	s.mark(name, args...)
	outer := s.own.active
	s.own.active = false
	return func() { s.own.active = outer }
}

func (o *ownCode) digest(c *call) string {
	if c == nil {
		expr.Fail("a Value is used before it is made")
	}
	if o.digests[c] == "" {
		text := []byte(c.name)
		for _, arg := range c.args {
			if operand, ok := arg.(*call); ok {
				arg = o.digest(operand)
			}
			text = fmt.Appendf(text, " %q", fmt.Sprint(arg))
		}
		o.digests[c] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return o.digests[c]
}
