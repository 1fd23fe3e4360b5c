// Package record lays out, and converts, everything that passes between the host and a kernel.
// The same structs are declared in emit/device/records.cuh, and each kernel asserts that the sizes agree.
package record

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

var order = binary.LittleEndian

// A Layout is the shape of the records of one program. Lengths are in numbers, sizes in bytes.
type Layout struct {
	Recipe  kernels.Recipe
	Program *program.Program
	// Size is the size of a number.
	Size int
	// Scalars and Arrays, which are vectors and matrices, are the State variables. Reported are the scalars of a result.
	Settings, Scalars, Arrays, Constants, Reported []*expr.Var
	// Vector, Log and RowStride are the lengths of a vector, the log and a row of data, padded to whole quads.
	Vector, Log, RowStride int
	// Shuffles is the shuffler's permutations, one after another, if there is shuffling.
	Shuffles []int32
}

// Pad rounds a length up to whole quads of four numbers, and to at least one.
func Pad(length int) int { return max((length+3)&^3, 4) }

// SizeOf is the size of a number.
func SizeOf(precision kernels.Precision) int {
	if precision == kernels.Float64 {
		return 8
	}
	return 4
}

// New lays out the records of a recipe's program.
func New(recipe kernels.Recipe, p *program.Program) *Layout {
	l := &Layout{
		Recipe: recipe, Program: p, Size: SizeOf(recipe.Precision), Reported: append([]*expr.Var{p.Status, p.Epochs}, p.Outputs...),
		Vector: Pad(recipe.Model.Weights), Log: Pad(p.LogLimit), RowStride: Pad(recipe.Model.Inputs + recipe.Model.Targets()),
	}
	if l.Shuffled() {
		l.Shuffles = program.NewShuffler(recipe.Counts[kernels.Train]).Tables
	}
	for _, v := range p.Variables() {
		switch {
		case v.Kind == expr.Setting:
			l.Settings = append(l.Settings, v)
		case v.Kind == expr.Constant:
			l.Constants = append(l.Constants, v)
		case v.Kind == expr.State && v.Domain == expr.Scalar:
			l.Scalars = append(l.Scalars, v)
		case v.Kind == expr.State:
			l.Arrays = append(l.Arrays, v)
		}
	}
	return l
}

// Length is the numbers of a vector or matrix, padded to whole quads.
func (l *Layout) Length(v *expr.Var) int { return Pad(v.Numbers(l.Recipe.Model.Weights)) }

// ArrayAt is the index at which a State vector or matrix begins among the arrays of a state.
func (l *Layout) ArrayAt(v *expr.Var) (index int) {
	for _, earlier := range l.Arrays {
		if earlier == v {
			break
		}
		index += l.Length(earlier)
	}
	return index
}

// ArraysLength is the length of all the arrays of a state.
func (l *Layout) ArraysLength() int { return l.ArrayAt(nil) }

// put stores numbers in a record, from an index.
func (l *Layout) put(record []byte, index int, values ...float64) {
	record = record[index*l.Size:]
	for i, value := range values {
		if l.Size == 4 {
			order.PutUint32(record[4*i:], math.Float32bits(float32(value)))
		} else {
			order.PutUint64(record[8*i:], math.Float64bits(value))
		}
	}
}

// get appends count numbers of a record, from an index.
func (l *Layout) get(values []float64, record []byte, index, count int) []float64 {
	record, values = record[index*l.Size:], slices.Grow(values, count)
	for i := range count {
		if l.Size == 4 {
			values = append(values, float64(math.Float32frombits(order.Uint32(record[4*i:]))))
		} else {
			values = append(values, math.Float64frombits(order.Uint64(record[8*i:])))
		}
	}
	return values
}

// A Launch is a kernel's one argument. Addresses are the device's.
type Launch struct {
	Slots, Scratch, Jobs, Results, Constants uint64
	// AnyRows is the data of some run, which threads that have none may read.
	AnyRows  uint64
	JobCount int32
	// Epochs is the most epochs that a slot may execute, and Age the sum of that over earlier launches, modulo the kernel's Strip.
	Epochs, Age int32
	// LastEpoch, if not zero, finishes every run there.
	LastEpoch int32
	// Pause, if not zero, stops each run at the next epoch at which it can be checkpointed.
	Pause int32

	// The kernel counts the jobs that slots asked for, the results, and the most epochs that a slot executed.
	Asked, Finished, Executed int32
}

// LaunchSize is the size of a [Launch].
var LaunchSize = binary.Size(Launch{})

// Encode writes the launch into a record of [LaunchSize].
func (l *Launch) Encode(record []byte) error {
	_, err := binary.Encode(record, order, l)
	return err
}

// Decode reads the launch back.
func (l *Launch) Decode(record []byte) error {
	_, err := binary.Decode(record, order, l)
	return err
}

// Shuffled reports whether batches take their rows in a random order.
func (l *Layout) Shuffled() bool {
	return l.Recipe.Shuffle && l.Recipe.BatchRows() < l.Recipe.Counts[kernels.Train]
}

// EncodeConstants returns what all runs share: the constant vectors, and then the shuffler's permutations.
func (l *Layout) EncodeConstants() []byte {
	record := make([]byte, len(l.Constants)*l.Vector*l.Size)
	for i, constant := range l.Constants {
		l.put(record, i*l.Vector, constant.Values...)
	}
	for _, row := range l.Shuffles {
		record = order.AppendUint32(record, uint32(row))
	}
	return record
}
