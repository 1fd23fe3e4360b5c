package methods

import (
	"fmt"
	"math"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// readLimits reads how long a run may go on. It follows the user's own keys, one of which may be named budget.
func (c *Configuration) readLimits(r *key.Resolver) {
	if c.Method.Budgeted = budget.Read(r) > 0; c.Method.Budgeted {
		c.Epochs = epochs.ReadOr(r, MaxEpochs)
	} else {
		c.Epochs = epochs.Read(r)
	}
}

// EpochLimit is the most epochs of a run with some settings, given what an epoch of its program costs.
// It is an error if the budget allows none, or can never be spent.
func (t Training) EpochLimit(settings program.Settings, cost program.Cost) (int, error) {
	limit, gradients := settings[epochs.Name], settings[budget.Name]
	switch {
	case !t.Budgeted || limit == 0:
		return int(limit), nil
	case cost.Most == 0:
		return 0, &key.Error{Key: budget.Name, Err: fmt.Errorf("the optimizer uses no gradient and no loss, so it would never spend %g", gradients)}
	case gradients < cost.Most:
		return 0, &key.Error{Key: budget.Name, Err: fmt.Errorf("%g is less than the %.5g gradients that one epoch may cost", gradients, cost.Most)}
	}
	return int(min(limit, math.Floor(gradients/cost.Least))), nil
}

// stepWithinBudget is an epoch's steps, before and after which the setting epochs stands for what the budget allows.
func (r *run) stepWithinBudget() {
	s, limit, gradients := r.s, r.s.Setting(epochs.Name), r.s.Setting(budget.Name)
	s.Internals().Rehearse(func(scratch *kernels.Step) {
		rehearsal := &run{Training: r.Training, s: scratch}
		rehearsal.step()
		r.cost = rehearsal.cost
	})
	// A schedule needs the number of epochs in advance. Where their cost varies, the mean so far gives an estimate.
	mean := number(r.cost.Most)
	if done := s.Epoch().Sub(one); r.cost.Varies() {
		mean = done.Select(r.spent(done).Div(done), mean)
	}
	s.Internals().Override(epochs.Name, gradients.Div(mean).Floor().Min(limit))
	r.step()
	if r.cost.Varies() {
		mayOverspend := r.spent(s.Epoch()).Add(number(r.cost.Most)).Greater(gradients)
		s.Internals().Override(epochs.Name, mayOverspend.Select(s.Epoch(), limit))
	}
}

// spent is the cost of the run's steps so far, which must have filled so many epochs.
func (r *run) spent(epochs kernels.Value) kernels.Value {
	if r.cost.Varies() {
		return epochs.Scale(r.cost.Least).Add(r.s.Internals().ConditionalCost())
	}
	return epochs.Scale(r.cost.Least)
}
