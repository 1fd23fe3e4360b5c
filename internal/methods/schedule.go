package methods

import (
	"math"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
)

// A Schedule multiplies the rate in each step. With x epochs done of T, of which W warm up, the factor is x/W while x < W.
// After that it follows the shape in u = (x − W)/(T − W). These are optax's schedules, with x = steps done / steps in an epoch.
type Schedule struct {
	Shape Shape
	// WarmsUp is true if the setting warmup, W, applies.
	WarmsUp bool
}

// A Shape is how the rate falls.
type Shape string

// The shapes.
const (
	Constant Shape = "constant" // 1
	Linear   Shape = "linear"   // 1 − u
	Cosine   Shape = "cosine"   // (1 + cos πu)/2
)

var (
	scheduleKeys = &key.Group{Owner: "myriad"}

	schedule = key.Word(scheduleKeys, "schedule", Constant, []Shape{Constant, Linear, Cosine}, "how the rate falls to 0 over a run").Neutral(Constant)
	warmup   = scheduleKeys.Number("warmup", 0, 0, MaxEpochs, "epochs over which the rate first rises from 0").Neutral(0)
)

func readSchedule(r *key.Resolver) Schedule { return Schedule{schedule.Read(r), warmup.Read(r) > 0} }

func (sc Schedule) changesRate() bool { return sc.WarmsUp || sc.Shape == Linear || sc.Shape == Cosine }

// factor returns the schedule as a function of the batches done in this epoch. All else is computed here, outside the loop over them.
func (sc Schedule) factor(s *kernels.Step) func(batch kernels.Value) kernels.Value {
	warm, done := zero, s.Epoch().Sub(one)
	if sc.WarmsUp {
		warm = s.Setting(warmup.Name)
	}
	// share is (x − from)/length.
	share := func(from, length kernels.Value) func(batch kernels.Value) kernels.Value {
		first, perBatch := done.Sub(from).Div(length), one.Div(length.Scale(float64(s.Internals().Batches())))
		return func(batch kernels.Value) kernels.Value { return batch.Mul(perBatch).Add(first) }
	}
	rising, falling := share(zero, warm), share(warm, s.Setting(epochs.Name).Sub(warm))
	return func(batch kernels.Value) kernels.Value {
		factor := one
		switch sc.Shape {
		case Linear:
			factor = one.Sub(falling(batch))
		case Cosine: // as cos²(πu/2), which keeps its digits near the end
			factor = falling(batch).Scale(math.Pi / 2).Cos().Square()
		}
		if !sc.WarmsUp {
			return factor
		}
		// Where the warm-up fills the run, u is not a number, and rounding must not select it.
		risen := rising(batch)
		return risen.Less(one).Or(warm.AtLeast(s.Setting(epochs.Name))).Select(risen, factor)
	}
}
