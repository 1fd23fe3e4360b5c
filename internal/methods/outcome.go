package methods

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// An Outcome is what a run achieved with the weights that it kept.
type Outcome struct {
	Status kernels.Status
	Epochs int
	// Gradients is the work of the optimizer's steps, in full gradients.
	Gradients float64
	// Weights counts the weights and biases that are not pruned.
	Weights int
	// Loss and Error are indexed by part, and are NaN for a part with no rows. Error is the share misclassified,
	// or the root mean squared error. Neither includes a penalty.
	Loss, Error [3]float64
	// ScaledLoss is the validation loss on scaled targets, where Loss adds up several in their own units. Otherwise it is 0.
	ScaledLoss float64
	// EffectiveWeights is how many weights the data determine, if the penalty follows the evidence. Otherwise it is 0.
	EffectiveWeights float64
	// Curve is nil unless it was asked for. Its points lie about a quarter further apart each time.
	Curve []Point
}

// A Point of a learning curve holds the work done by the end of an epoch, and the losses of the weights then.
// Epoch 0 is the start. Validation is NaN if there are no such rows.
type Point struct {
	Epoch, Weights               int
	Gradients, Train, Validation float64
}

// Outcome reads the result of a run that used the configuration.
func (c *Configuration) Outcome(result *engine.Result) Outcome {
	o := Outcome{Status: result.Status, Epochs: result.Epochs, Weights: int(result.Outputs[0]), Gradients: result.Outputs[1]}
	if c.Epochs == 0 { // its one epoch took no step
		o.Epochs = 0
	}
	for part := range o.Loss {
		values := result.Outputs[2+3*part:]
		o.Loss[part], o.Error[part] = values[0], values[1]/values[2]
		if !c.Method.Targets.Classes {
			o.Error[part] = math.Sqrt(o.Error[part])
		} else if math.IsNaN(o.Loss[part]) {
			o.Error[part] = math.NaN()
		}
	}
	rest := result.Outputs[2+3*len(o.Loss):]
	if c.Method.Policy.Penalty.Schedule == policy.Evidence {
		o.EffectiveWeights, rest = rest[0], rest[1:]
	}
	if len(rest) > 0 {
		o.ScaledLoss = rest[0]
	}
	for entry := range slices.Chunk(result.Log, 5) {
		o.Curve = append(o.Curve, Point{min(int(entry[0]), o.Epochs), int(entry[1]), entry[2], entry[3], entry[4]})
	}
	return o
}

// Rescale takes the figures of a regression from its table's [engine.Table.ErrorUnit] to the targets' own units.
func (c *Configuration) Rescale(o *Outcome, unit float64) {
	square := unit * unit
	if !c.Method.LossInUnits {
		square = 1
	}
	for part := range o.Loss {
		o.Loss[part], o.Error[part] = o.Loss[part]*square, o.Error[part]*unit
	}
	for i := range o.Curve {
		o.Curve[i].Train, o.Curve[i].Validation = o.Curve[i].Train*square, o.Curve[i].Validation*square
	}
}

// measure outputs the weights left, the gradients spent and, for each part, the loss, the summed error and the number of terms in that sum.
// Any [Outcome.EffectiveWeights] and [Outcome.ScaledLoss] follow.
func (r *run) measure() {
	s := r.s
	s.Halt(kernels.Diverged, r.Loss(kernels.Train).Finite().Not())
	s.Output(r.Policy.WeightsLeft(s), r.spent(s.Epoch()))
	for part := range kernels.Batch {
		if s.Count(part) == 0 {
			s.Output(number(math.NaN()), zero, zero)
			continue
		}
		loss := r.reportedLoss(part)
		sum, terms := r.Targets.SummedError(s, part)
		s.Output(loss, sum, terms)
	}
	if r.Policy.Penalty.Schedule == policy.Evidence {
		s.Output(policy.EffectiveWeights(s))
	}
	if r.LossInUnits && s.Model().Outputs > 1 && s.Count(kernels.Validation) > 0 {
		s.Output(r.Loss(kernels.Validation))
	}
}

// reportedLoss is in the target's own units, if the loss has any.
func (r *run) reportedLoss(part kernels.Part) kernels.Value {
	switch {
	case r.s.Count(part) == 0:
		return number(math.NaN())
	case !r.LossInUnits:
		return r.Loss(part)
	}
	return r.s.Internals().LossInUnits(r.s.Weights(), part)
}

// Points are logged at multiples of curveGrid epochs, so that runs in lockstep log together. Methods that use all rows
// in each step do much of their work early, so they also log the epochs before the first. Every run logs its start, and its first and last epoch.
const curveGrid, curveGrowth, curvePoints = 5, 1.25, 72

// curveSetting is 1 for a run that logs its curve.
const curveSetting = "(curve)"

// SkipCurve changes one run's settings so that it spends no time on a learning curve.
func SkipCurve(settings program.Settings) { settings[curveSetting] = 0 }

// logStart logs the starting weights of a run that will go on from them.
func (r *run) logStart() {
	if s := r.s; !s.Setting(epochs.Name).IsZero() {
		s.When(s.Epoch().Equal(one).And(s.Setting(curveSetting)), func() { r.logPoint(1, zero) })
	}
}

func (r *run) logCurve() {
	s, next := r.s, r.s.Scalar("(next point)")
	early := s.Epoch().Less(number(curveGrid))
	if s.Internals().HasBatches() {
		early = s.Epoch().Equal(one)
	}
	due := s.Every(curveGrid).Or(early).And(s.Epoch().AtLeast(next))
	s.When(due.Or(s.Internals().Halted()).And(s.Setting(curveSetting)), func() {
		next.Set(s.Epoch().Scale(curveGrowth))
		r.logPoint(curvePoints, s.Epoch())
	})
}

// logPoint logs the weights that an epoch has left, and reserves room for some number of such points.
func (r *run) logPoint(room int, epoch kernels.Value) {
	r.s.Log(room, epoch, r.Policy.WeightsLeft(r.s), r.spent(epoch), r.reportedLoss(kernels.Train), r.reportedLoss(kernels.Validation))
}
