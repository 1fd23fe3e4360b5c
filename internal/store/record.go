package store

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// An Outcome is the summary that every run leaves.
type Outcome struct {
	Device string
	// Instructions is the CPU's instruction set, such as "avx2". It is empty for other devices, and in records of format 1.
	Instructions string
	Status       kernels.Status
	Epochs       int
	// Gradients is the work of the optimizer's steps, in full gradients.
	Gradients float64
	// Weights counts the weights and biases left after pruning.
	Weights int
	// Rows, Loss and Error are indexed by [kernels.Train], [kernels.Validation] and [kernels.Test].
	// A value that does not exist is NaN.
	Rows        [3]int
	Loss, Error [3]float64
	// ScaledLoss is the validation loss on scaled targets, where Loss adds up several in their own units.
	// It is 0 elsewhere, and in records of format 1.
	ScaledLoss float64
	// EffectiveWeights is how many weights the data determine, under Bayesian regularisation. It is 0 elsewhere.
	EffectiveWeights float64
}

// Hardware is what a run was trained on, which decides how it is rounded.
type Hardware struct{ Device, Instructions string }

func (h Hardware) String() string { return strings.TrimSpace(h.Device + " " + h.Instructions) }

// append writes a length byte, the device and, after a zero byte, any instruction set.
func (h Hardware) append(b []byte) []byte {
	start := len(b)
	if b = append(append(b, 0), h.Device...); h.Instructions != "" {
		b = append(append(b, 0), h.Instructions...)
	}
	length := min(len(b)-start-1, math.MaxUint8)
	b[start] = byte(length)
	return b[:start+1+length]
}

func parseHardware(text []byte) Hardware {
	device, instructions, _ := strings.Cut(string(text), "\x00")
	return Hardware{device, instructions}
}

// A Record is a run in a folder.
type Record struct {
	ID ID
	// Configuration indexes [Plan.Configurations], and Seed is the replicate.
	Configuration, Seed int
	Outcome
	// Kept says which [Details] the folder has for the run.
	Kept Kept
}

// Kept is a set of the optional parts of a record.
type Kept uint8

// The optional parts.
const (
	KeptWeights Kept = 1 << iota
	KeptCurve
	KeptInputs
)

// Has reports whether k holds all of parts.
func (k Kept) Has(parts Kept) bool { return k&parts == parts }

// Details are the optional parts of a record. A part that was not kept is nil.
type Details struct {
	Weights []float64
	// Columns is the scaling of the run's replicate. It is kept with Weights, and is nil for unscaled data.
	Columns []engine.Affine
	Curve   []Point
	// Inputs says, for a run that prunes, which inputs of the network still have a nonzero weight.
	Inputs []bool
}

// A Point of a learning curve holds the work done by the end of an epoch, the weights left then, and the losses to float32's precision.
// Epoch 0 is the start. Validation is NaN where there are no validation rows.
type Point struct {
	Epoch, Weights               int
	Gradients, Train, Validation float64
}

func (d *Details) kept() (kept Kept) {
	if d.Weights != nil {
		kept |= KeptWeights
	}
	if d.Curve != nil {
		kept |= KeptCurve
	}
	if d.Inputs != nil {
		kept |= KeptInputs
	}
	return kept
}

// Sizes in a log, in bytes.
const (
	// RecordBytes is a record without details, from a CPU with AVX-512.
	RecordBytes = headerBytes + 101
	// PointBytes is one [Point] of a run whose epochs all cost the same, and ColumnBytes the scaling of one column.
	PointBytes  = 4 * 4
	ColumnBytes = 3 * 8
)

var order = binary.LittleEndian

// These bits, in the byte that holds a record's [Kept], say that its [Outcome.ScaledLoss] and [Outcome.EffectiveWeights] are stored.
const hasScaledLoss, hasEffectiveWeights = 1 << 7, 1 << 6

// appendRecord encodes a record as docs/store.md lays it out.
func appendRecord(b []byte, key Key, seed int, o *Outcome, d *Details) []byte {
	b = order.AppendUint64(b, uint64(key))
	b = order.AppendUint32(b, uint32(seed))
	flags := byte(d.kept())
	if o.ScaledLoss != 0 {
		flags |= hasScaledLoss
	}
	if o.EffectiveWeights != 0 {
		flags |= hasEffectiveWeights
	}
	b = append(b, byte(o.Status), flags)
	b = order.AppendUint32(b, uint32(o.Epochs))
	b = appendDoubles(b, o.Gradients)
	b = order.AppendUint32(b, uint32(o.Weights))
	for part := range o.Rows {
		b = order.AppendUint32(b, uint32(o.Rows[part]))
		b = appendDoubles(b, o.Loss[part], o.Error[part])
	}
	b = Hardware{o.Device, o.Instructions}.append(b)
	if o.ScaledLoss != 0 {
		b = appendDoubles(b, o.ScaledLoss)
	}
	if o.EffectiveWeights != 0 {
		b = appendDoubles(b, o.EffectiveWeights)
	}

	if d.Weights != nil {
		b = appendWeights(b, d.Weights)
		b = order.AppendUint32(b, uint32(len(d.Columns)))
		for _, column := range d.Columns {
			b = appendDoubles(b, column.Shift, column.Scale, column.Fill)
		}
	}
	if d.Curve != nil {
		count, appendLosses := uint32(len(d.Curve)), appendSingles
		if slices.ContainsFunc(d.Curve, func(p Point) bool { return !fitsSingle(p.Train) || !fitsSingle(p.Validation) }) {
			count, appendLosses = count|wideCurve, appendDoubles
		}
		if slices.ContainsFunc(d.Curve, func(p Point) bool { return p.Gradients != evenCost(p.Epoch, o.Epochs, o.Gradients) }) {
			count |= unevenCurve
		}
		b = order.AppendUint32(b, count)
		for _, point := range d.Curve {
			b = order.AppendUint32(order.AppendUint32(b, uint32(point.Epoch)), uint32(point.Weights))
			b = appendLosses(b, point.Train, point.Validation)
			if count&unevenCurve != 0 {
				b = appendDoubles(b, point.Gradients)
			}
		}
	}
	if d.Inputs != nil {
		b = order.AppendUint32(b, uint32(len(d.Inputs)))
		for i, alive := range d.Inputs {
			if i%8 == 0 {
				b = append(b, 0)
			}
			if alive {
				b[len(b)-1] |= 1 << (i % 8)
			}
		}
	}
	return b
}

// These bits are in the count of a curve's points.
const (
	// wideCurve says that its losses take eight bytes each.
	wideCurve = 1 << 31
	// unevenCurve says that each point has its gradients, which otherwise are its [evenCost].
	unevenCurve = 1 << 30
)

// evenCost is the work done by the end of an epoch, in a run whose epochs all cost the same.
func evenCost(epoch, epochs int, gradients float64) float64 {
	return gradients * float64(epoch) / float64(max(epochs, 1))
}

// fitsSingle is false of a finite number that is outside the range of float32's normal numbers.
func fitsSingle(value float64) bool {
	size := math.Abs(value)
	return !(size > 0 && size < 0x1p-126 || size > math.MaxFloat32 && size <= math.MaxFloat64)
}

// appendWeights takes four bytes for each weight if that loses nothing, and eight otherwise.
func appendWeights(b []byte, weights []float64) []byte {
	b = order.AppendUint32(b, uint32(len(weights)))
	for _, weight := range weights {
		if float64(float32(weight)) != weight {
			return appendDoubles(append(b, 8), weights...)
		}
	}
	return appendSingles(append(b, 4), weights...)
}

func appendDoubles(b []byte, values ...float64) []byte {
	for _, value := range values {
		b = order.AppendUint64(b, math.Float64bits(value))
	}
	return b
}

func appendSingles(b []byte, values ...float64) []byte {
	for _, value := range values {
		b = order.AppendUint32(b, math.Float32bits(float32(value)))
	}
	return b
}

// A decoder reads the fields of a payload. Past the end it gives zeros and sets failed.
type decoder struct {
	rest   []byte
	failed bool
}

// zeros covers the longest field that take is asked for.
var zeros [math.MaxUint8]byte

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.failed, d.rest = true, nil
		return zeros[:n]
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) byte() byte      { return d.take(1)[0] }
func (d *decoder) uint32() uint32  { return order.Uint32(d.take(4)) }
func (d *decoder) single() float64 { return float64(math.Float32frombits(d.uint32())) }
func (d *decoder) double() float64 { return math.Float64frombits(order.Uint64(d.take(8))) }

// list allocates count elements, provided that the payload has the bits for them.
func list[T any](d *decoder, count uint32, bits int) []T {
	if uint64(count)*uint64(bits) > 8*uint64(len(d.rest)) {
		d.failed, count = true, 0
	}
	return make([]T, count)
}

// summary reads the part that every record has.
func (d *decoder) summary() (key Key, seed uint32, s slot, device []byte) {
	key, seed = Key(order.Uint64(d.take(8))), d.uint32()
	s.status, s.kept = kernels.Status(d.byte()), Kept(d.byte())
	s.epochs, s.gradients, s.weights = d.uint32(), d.double(), d.uint32()
	for part := range s.rows {
		s.rows[part], s.loss[part], s.error[part] = d.uint32(), d.double(), d.double()
	}
	device = d.take(int(d.byte()))
	if s.kept.Has(hasScaledLoss) {
		s.kept, s.scaledLoss = s.kept&^hasScaledLoss, d.double()
	}
	if s.kept.Has(hasEffectiveWeights) {
		s.kept, s.effectiveWeights = s.kept&^hasEffectiveWeights, d.double()
	}
	d.failed = d.failed || s.status == kernels.Running || s.status > kernels.Diverged
	return key, seed, s, device
}

// details reads the parts that follow the summary.
func (d *decoder) details(run *slot, details *Details) {
	if run.kept.Has(KeptWeights) {
		count, next, bits := d.uint32(), d.single, 32
		if d.byte() == 8 {
			next, bits = d.double, 64
		}
		details.Weights = list[float64](d, count, bits)
		for i := range details.Weights {
			details.Weights[i] = next()
		}
		if count := d.uint32(); count > 0 {
			details.Columns = list[engine.Affine](d, count, 8*ColumnBytes)
		}
		for i := range details.Columns {
			details.Columns[i] = engine.Affine{Shift: d.double(), Scale: d.double(), Fill: d.double()}
		}
	}
	if run.kept.Has(KeptCurve) {
		count, loss := d.uint32(), d.single
		if count&wideCurve != 0 {
			loss = d.double
		}
		details.Curve = list[Point](d, count&^(wideCurve|unevenCurve), 8*PointBytes)
		for i := range details.Curve {
			p := Point{Epoch: int(d.uint32()), Weights: int(d.uint32()), Train: loss(), Validation: loss()}
			if p.Gradients = evenCost(p.Epoch, int(run.epochs), run.gradients); count&unevenCurve != 0 {
				p.Gradients = d.double()
			}
			details.Curve[i] = p
		}
	}
	if run.kept.Has(KeptInputs) {
		details.Inputs = list[bool](d, d.uint32(), 1)
		for i := range details.Inputs {
			details.Inputs[i] = d.rest[i/8]>>(i%8)&1 == 1
		}
	}
}
