package store

import (
	"math"

	"github.com/myriad/myriad/kernels"
)

// A slot is a run's outcome and place, packed and free of pointers. Its status is Running while the run is missing.
type slot struct {
	loss, error           [3]float64
	gradients, scaledLoss float64
	effectiveWeights      float64
	location
	rows            [3]uint32
	epochs, weights uint32
	device          uint16
	status          kernels.Status
	kept            Kept
}

// A location is where a record's frame lies.
type location struct {
	offset int64
	log    uint32
	length uint32 // of the payload
}

// add takes in a record. A run may have several: each adds the parts that the earlier ones lack, if its outcome has the same bits.
// Otherwise the two were rounded differently and their parts do not belong together, so one of them stands alone.
func (s *Snapshot) add(key Key, seed uint32, run *slot) {
	c, planned := s.positions[key]
	if !planned || seed >= uint32(s.Configurations[c].Seeds) {
		s.Unplanned++
		return
	}
	i := s.first[c] + int(seed)
	switch held := &s.slots[i]; {
	case held.status == kernels.Running:
		s.finished++
		*held = *run
	case held.kept.Has(run.kept): // it brings nothing new
	case !s.outcome(held).Equal(s.outcome(run)):
		if run.kept.Has(held.kept) || run.kept.Has(KeptWeights) && !held.kept.Has(KeptWeights) {
			*held = *run
			delete(s.supplements, i)
		}
	case run.kept.Has(held.kept):
		held.kept, held.location = run.kept, run.location
		delete(s.supplements, i)
	default:
		held.kept |= run.kept
		s.supplements[i] = append(s.supplements[i], run.location)
	}
}

func (s *Snapshot) outcome(run *slot) Outcome {
	return Outcome{
		Device: s.hardware[run.device].Device, Instructions: s.hardware[run.device].Instructions, Status: run.status,
		Epochs: int(run.epochs), Gradients: run.gradients, Weights: int(run.weights),
		Rows: [3]int{int(run.rows[0]), int(run.rows[1]), int(run.rows[2])}, Loss: run.loss, Error: run.error, ScaledLoss: run.scaledLoss,
		EffectiveWeights: run.effectiveWeights,
	}
}

// Equal reports whether two outcomes have the same figures, whatever hardware made them.
func (o Outcome) Equal(other Outcome) bool {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	equal := o.Status == other.Status && o.Epochs == other.Epochs && o.Weights == other.Weights
	for part := range o.Loss {
		equal = equal && same(o.Loss[part], other.Loss[part]) && same(o.Error[part], other.Error[part])
	}
	return equal
}
