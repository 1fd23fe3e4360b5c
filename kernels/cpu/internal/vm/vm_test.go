package vm

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// A bench writes code for an arena whose element i starts as a small whole number, so that arithmetic on them is exact.
type bench struct {
	*Set
	arena *Arena
	code  []uint64
}

const benchVectors = 512

func initial(element int) float64 { return float64((element*element+3*element)%7 - 3) }

func newBench(set *Set) *bench {
	b := &bench{Set: set, arena: set.NewArena(benchVectors * set.VectorBytes)}
	for i := range benchVectors * set.Lanes() {
		b.arena.Put(i*set.ElementBytes, initial(i))
	}
	return b
}

func (b *bench) emit(in opcode.Instruction, operands ...int) {
	b.code = append(b.code, b.Handler(in))
	for _, operand := range operands {
		b.code = append(b.code, uint64(operand))
	}
}

// move loads or stores an array.
func (b *bench) move(op opcode.Op, size uint8, vector int) {
	b.emit(opcode.Instruction{Op: op, Size: size, Arrays: min(size-1, 1)}, vector*b.VectorBytes)
}

func (b *bench) run(sources *Sources) {
	b.emit(opcode.Instruction{Op: opcode.End})
	b.arena.Run(b.code, sources, 1)
	b.code = nil
}

func (b *bench) get(vector, lane int) float64 {
	return b.arena.Get(vector*b.VectorBytes + lane*b.ElementBytes)
}

func eachSet(t *testing.T, test func(t *testing.T, set *Set)) {
	for _, set := range sets {
		t.Run(fmt.Sprintf("%s/float%d", set.Name, 8*set.ElementBytes), func(t *testing.T) { test(t, set) })
	}
}

func truth(condition bool) float64 { return choose[float64](condition, 1, 0) }

var definitions = map[opcode.Op]func(a, b, c float64) float64{
	opcode.Add: func(a, b, _ float64) float64 { return a + b }, opcode.Sub: func(a, b, _ float64) float64 { return a - b },
	opcode.Mul: func(a, b, _ float64) float64 { return a * b }, opcode.Div: func(a, b, _ float64) float64 { return a / b },
	opcode.Min: func(a, b, _ float64) float64 { return min(a, b) }, opcode.Max: func(a, b, _ float64) float64 { return max(a, b) },
	opcode.Less:      func(a, b, _ float64) float64 { return truth(a < b) },
	opcode.LessEqual: func(a, b, _ float64) float64 { return truth(a <= b) },
	opcode.Equal:     func(a, b, _ float64) float64 { return truth(a == b) },
	opcode.MulAdd:    func(a, b, c float64) float64 { return a*b + c }, opcode.MulSub: func(a, b, c float64) float64 { return a*b - c },
	opcode.NegMulAdd: func(a, b, c float64) float64 { return c - a*b },
	opcode.Select:    func(a, b, c float64) float64 { return choose(a != 0, b, c) },
	opcode.Tanh:      func(a, _, _ float64) float64 { return math.Tanh(a) },
}

func TestEveryElementwiseHandler(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		b := newBench(set)
		for _, in := range opcode.All(set.Registers) {
			if in.Op >= opcode.Load {
				continue
			}
			const first, result = 3, 100
			places := []int{20, 41}[:in.Op.Operands()]
			b.move(opcode.Load, in.Size, first)
			b.emit(in, []int{20 * set.VectorBytes, 41 * set.VectorBytes}[:len(places)]...)
			b.move(opcode.Store, in.Size, result)
			b.run(new(Sources))
			for i := range int(in.Size) * set.Lanes() {
				var x []float64
				for operand, place := range places {
					x = append(x, b.get(place, []int{i % set.Lanes(), i}[in.Arrays>>operand&1]))
				}
				x = append(slices.Insert(x, int(in.Input), b.get(first, i)), 0, 0)
				var want float64
				if f := definitions[in.Op]; f != nil {
					want = f(x[0], x[1], x[2])
				} else {
					want = functions[in.Op](x[0])
				}
				if got := b.get(result, i); got != want && !(math.Abs(got-want) < 1e-6*math.Abs(want)) && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Fatalf("%v of %v gives %v, want %v", in, x, got, want)
				}
			}
		}
	})
}

func TestEveryBlockShape(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		b, v, lanes := newBench(set), set.VectorBytes, set.Lanes()
		const depth, result = 3, 300
		for _, shape := range opcode.All(set.Registers) {
			if shape.Op != opcode.ZeroBlock {
				continue
			}
			starts := map[opcode.Op]func(i, j, lane int) float64{
				opcode.ZeroBlock:     func(_, _, _ int) float64 { return 0 },
				opcode.LoadBlock:     func(i, j, lane int) float64 { return b.get(1+13*i+2*j, lane) },
				opcode.BroadcastRows: func(i, _, _ int) float64 { return b.get(1+13*i, 0) },
			}
			for start, value := range starts {
				emit := func(op opcode.Op, operands ...int) {
					b.emit(opcode.Instruction{Op: op, Rows: shape.Rows, Size: shape.Size}, operands[:op.Operands()]...)
				}
				emit(start, v, 13*v, 2*v)
				emit(opcode.MacVector, 2*v, 5*v, v, 100*v, 4*v, 30*v, depth)
				emit(opcode.MacNumber, set.ElementBytes, 3*set.ElementBytes, 40*set.ElementBytes, 200*v, v, 9*v, depth)
				emit(opcode.ShrinkBlock, 7*v, v, 17*v)
				emit(opcode.SlopeBlock, 9*v, 3*v, v)
				emit(opcode.StoreBlock, result*v, 14*v, 2*v)
				b.run(new(Sources))
				for n := range int(shape.Rows) * int(shape.Size) * lanes {
					i, j, lane := n/lanes/int(shape.Size), n/lanes%int(shape.Size), n%lanes
					want := value(i, j, lane)
					for k := range depth {
						want += b.get(2+5*i+k, lane)*b.get(100+4*j+30*k, lane) + initial(1+3*i+40*k)*b.get(200+j+9*k, lane)
					}
					want -= want * b.get(7+i+17*j, lane)
					want *= 1 - math.Pow(b.get(9+3*i+j, lane), 2)
					if got := b.get(result+14*i+2*j, lane); got != want {
						t.Fatalf("%v: element (%d, %d) is %v in lane %d, want %v", shape, i, j, got, lane, want)
					}
				}
			}
		}
	})
}

func TestSumsAcrossAccumulatorsAndLanes(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		b, v, lanes := newBench(set), set.VectorBytes, set.Lanes()
		const first, total, folded, kept = 5, 300, 310, 3
		sum := func(firstElement, count int) (sum float64) {
			for i := range count {
				sum += initial(firstElement + i)
			}
			return sum
		}
		copy(b.arena.Bytes(0, v), append(bytes.Repeat([]byte{0xff}, kept*set.ElementBytes), make([]byte, v)...))
		for size := uint8(1); size <= opcode.MaxSize; size *= 2 {
			b.move(opcode.Load, size, first)
			b.emit(opcode.Instruction{Op: opcode.Trim, Size: size}, 0)
			b.emit(opcode.Instruction{Op: opcode.Total, Size: size})
			b.emit(opcode.Instruction{Op: opcode.SumLane, Size: 1})
			b.move(opcode.Store, 1, total)
			b.run(new(Sources))
			for lane := range lanes {
				if got, want := b.get(total, lane), sum(first*lanes, int(size-1)*lanes+kept); got != want {
					t.Fatalf("the sum of %d vectors is %v in lane %d, want %v", size, got, lane, want)
				}
			}
		}
		b.emit(opcode.Instruction{Op: opcode.Fold}, first*v, folded*v, 2)
		b.run(new(Sources))
		for i := range 2 * lanes {
			if got, want := b.get(folded, i), sum((first+i)*lanes, lanes); got != want {
				t.Fatalf("vector %d folds to %v, want %v", i, got, want)
			}
		}
	})
}

func TestDenormalsAreFlushedUntilRestored(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		if set.native == nil {
			t.Skip("plain Go need not flush")
		}
		b, smallest := newBench(set), choose(set.ElementBytes == 4, 0x1p-126, 0x1p-1022)
		b.arena.Put(0, smallest)
		b.arena.Put(set.VectorBytes, 0.5)
		halve := func() {
			b.move(opcode.Load, 1, 0)
			b.emit(opcode.Instruction{Op: opcode.Mul, Size: 1}, set.VectorBytes)
			b.move(opcode.Store, 1, 2)
			b.run(new(Sources))
		}
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		restore := FlushDenormals()
		halve()
		restore()
		flushed := b.get(2, 0)
		if halve(); flushed != 0 || b.get(2, 0) != smallest/2 {
			t.Errorf("half of %v is %v while flushing, and %v afterwards", smallest, flushed, b.get(2, 0))
		}
	})
}

// apply returns a function of values, as the machine computes it.
func apply(set *Set, op opcode.Op, values []float64) []float64 {
	b := &bench{Set: set}
	blocks := len(values) / set.Lanes() / opcode.MaxSize
	b.arena = set.NewArena(len(values) * set.ElementBytes)
	for i, x := range values {
		b.arena.Put(i*set.ElementBytes, x)
	}
	b.emit(opcode.Instruction{Op: opcode.Loop}, blocks)
	b.move(opcode.Load, opcode.MaxSize, 0)
	b.emit(opcode.Instruction{Op: op, Size: opcode.MaxSize})
	b.move(opcode.Store, opcode.MaxSize, 0)
	b.emit(opcode.Instruction{Op: opcode.Again})
	b.run(new(Sources))
	results := make([]float64, len(values))
	for i := range results {
		results[i] = b.get(0, i)
	}
	return results
}

func TestFunctionsAreWithinAFewUlp(t *testing.T) {
	spread := func(low, high float64) []float64 {
		values := make([]float64, 1<<16)
		for i := range values {
			values[i] = float64(float32(low * math.Pow(high/low, float64(i)/float64(len(values)))))
		}
		return values
	}
	both := func(high float64) []float64 { return append(spread(1e-6, high), spread(-1e-6, -high)...) }
	eachSet(t, func(t *testing.T, set *Set) {
		digits, largest := 24, 85.0
		if set.ElementBytes == 8 {
			digits, largest = 53, 700
		}
		for _, c := range []struct {
			op     opcode.Op
			f      func(float64) float64
			values []float64
			ulps   float64
		}{
			{opcode.Tanh, math.Tanh, both(30), 6}, {opcode.Exp, math.Exp, both(largest), 2},
			{opcode.Expm1, math.Expm1, both(largest), 3}, {opcode.Log, math.Log, append(spread(1e-37, 1e38), spread(0.5, 2)...), 3},
		} {
			for i, got := range apply(set, c.op, c.values) {
				want := c.f(c.values[i])
				if _, exponent := math.Frexp(want); !(math.Abs(got-want) <= math.Ldexp(c.ulps, exponent-digits)) {
					t.Fatalf("%v(%v) = %v, want %v", opcode.Instruction{Op: c.op}, c.values[i], got, want)
				}
			}
		}
	})
}

// A tanh above 1 would give a saturated unit a negative slope, and one that stops short of 1 a slope that never ends.
func TestTanhSaturatesAtExactlyOne(t *testing.T) {
	values := make([]float64, 1<<21) // every float32 from 7.25 to past 8
	for i := range values {
		values[i] = float64(math.Float32frombits(math.Float32bits(7.25) + uint32(i)))
	}
	for _, set := range Sets(4) {
		for i, got := range apply(set, opcode.Tanh, values) {
			if got > 1 || (values[i] >= 8 && got != 1) {
				t.Fatalf("%s: tanh(%v) = %v", set.Name, values[i], got)
			}
		}
	}
}

func TestSourceHasTheLayoutThatTheAssemblyAssumes(t *testing.T) {
	var s Source
	got := []uintptr{unsafe.Offsetof(s.Tables), unsafe.Offsetof(s.Rows), unsafe.Offsetof(s.RowBytes), unsafe.Offsetof(s.Step), unsafe.Offsetof(s.Cursor), unsafe.Sizeof(s)}
	want := []uintptr{opcode.SourceTables, opcode.SourceRows, opcode.SourceRowBytes, opcode.SourceStep, opcode.SourceCursor, opcode.SourceSize}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
