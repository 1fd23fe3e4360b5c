package record

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A Job is a run that waits for a slot.
type Job struct {
	// ID is not zero. It comes back with the run's result.
	ID   int32
	Seed uint64
	// Rows is the address of the run's data, and Resume that of a state to go on from, or 0.
	Rows, Resume uint64
	Logged       int32
	Settings     program.Settings
}

// The sizes of the fixed parts of the records.
const (
	jobHead    = 32
	slotHead   = 16 // after its job
	resultHead = 16
	idAt       = 24 // in a job
)

// JobSize is the size of a job.
func (l *Layout) JobSize() int { return jobHead + Pad(len(l.Settings))*l.Size }

// StateSize is the size of a run's state: its scalars, arrays and log.
func (l *Layout) StateSize() int { return (l.logAt() + l.Log) * l.Size }

// SlotSize is the size of a slot, which holds a run between launches.
func (l *Layout) SlotSize() int { return l.JobSize() + slotHead + l.StateSize() }

// ResultSize is the size of a result.
func (l *Layout) ResultSize() int {
	return resultHead + (Pad(len(l.Reported))+l.Vector+l.Log)*l.Size
}

func (l *Layout) arraysAt() int { return Pad(len(l.Scalars)) }
func (l *Layout) logAt() int    { return l.arraysAt() + l.ArraysLength() }

// EncodeJob writes a job.
func (l *Layout) EncodeJob(record []byte, job Job) error {
	clear(record[:l.JobSize()])
	order.PutUint64(record, job.Seed)
	order.PutUint64(record[8:], job.Rows)
	order.PutUint64(record[16:], job.Resume)
	order.PutUint32(record[idAt:], uint32(job.ID))
	order.PutUint32(record[idAt+4:], uint32(job.Logged))
	for i, setting := range l.Settings {
		value, ok := job.Settings[setting.Name]
		if !ok {
			return fmt.Errorf("a run lacks the setting %q", setting.Name)
		}
		l.put(record[jobHead:], i, value)
	}
	return nil
}

// ID is the ID of a result's job.
func ID(result []byte) int32 { return int32(order.Uint32(result)) }

// DecodeResult reads a result, reusing its slices.
func (l *Layout) DecodeResult(record []byte, result *engine.Result) {
	logged, numbers, weightsAt := int(order.Uint32(record[4:])), record[resultHead:], Pad(len(l.Reported))
	var head [2]float64
	l.get(head[:0], numbers, 0, 2)
	result.Status, result.Epochs = kernels.Status(head[0]), int(head[1])
	result.Outputs = l.get(result.Outputs[:0], numbers, 2, len(l.Reported)-2)
	result.Weights = l.get(result.Weights[:0], numbers, weightsAt, l.Recipe.Model.Weights)
	result.Log = l.get(result.Log[:0], numbers, weightsAt+l.Vector, min(logged, l.Log))
}

// Occupant is the ID of the job in a slot, or 0.
func Occupant(slot []byte) int32 { return int32(order.Uint32(slot[idAt:])) }

// Checkpoint returns the state of the run in a slot: the count of its State numbers, those numbers and its log.
// It returns nil unless the epoch is a multiple of the program's Period, since the run has further state in between.
func (l *Layout) Checkpoint(slot []byte) []float64 {
	numbers := slot[l.JobSize()+slotHead:]
	state := l.get([]float64{float64(l.stateLength())}, numbers, 0, len(l.Scalars))
	if epochs := state[1+slices.Index(l.Scalars, l.Program.Epochs)]; int(epochs)%l.Program.Period != 0 {
		return nil
	}
	for _, v := range l.Arrays {
		state = l.get(state, numbers, l.arraysAt()+l.ArrayAt(v), v.Numbers(l.Recipe.Model.Weights))
	}
	return l.get(state, numbers, l.logAt(), min(int(order.Uint32(slot[idAt+4:])), l.Log))
}

func (l *Layout) stateLength() int {
	length := len(l.Scalars)
	for _, v := range l.Arrays {
		length += v.Numbers(l.Recipe.Model.Weights)
	}
	return length
}

// Logged is the length of the log in a checkpoint. It is not ok if the checkpoint is another program's.
func (l *Layout) Logged(checkpoint []float64) (logged int32, ok bool) {
	length := len(checkpoint) - 1 - l.stateLength()
	return int32(length), length >= 0 && length <= l.Program.LogLimit && checkpoint[0] == float64(l.stateLength())
}

// EncodeState writes a checkpoint that [Layout.Logged] accepts as a state.
func (l *Layout) EncodeState(record []byte, checkpoint []float64) {
	clear(record[:l.StateSize()])
	rest := checkpoint[1+len(l.Scalars):]
	l.put(record, 0, checkpoint[1:1+len(l.Scalars)]...)
	for _, v := range l.Arrays {
		length := v.Numbers(l.Recipe.Model.Weights)
		l.put(record, l.arraysAt()+l.ArrayAt(v), rest[:length]...)
		rest = rest[length:]
	}
	l.put(record, l.logAt(), rest...)
}
