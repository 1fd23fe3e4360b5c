package policy_test

import (
	"math"
	"testing"

	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

type curve = []float64

func TestStoppingRules(t *testing.T) {
	bumpy := curve{10, 8, 8.2, 7, 7.2, 7.1, 7.3, 7.5, 9, 9, 6, 6.5}
	for _, c := range []struct {
		name         string
		policy       policy.Policy
		limit        float64
		script       script
		status       kernels.Status
		epochs, kept int
	}{
		{"never", policy.Policy{}, 0, script{validation: bumpy}, kernels.Finished, 12, 12},
		{"one rise", policy.Policy{Stop: policy.Up}, 1, script{validation: bumpy}, kernels.Stopped, 3, 2},
		{"two rises in a row", policy.Policy{Stop: policy.Up}, 2, script{validation: bumpy}, kernels.Stopped, 8, 4},
		{"a level is no rise", policy.Policy{Stop: policy.Up}, 4, script{validation: bumpy}, kernels.Finished, 12, 11},
		{"gl of 4.3", policy.Policy{Stop: policy.GL}, 4, script{validation: bumpy}, kernels.Stopped, 7, 4},
		{"patience", policy.Policy{Stop: policy.Patience}, 2, script{validation: bumpy}, kernels.Stopped, 6, 4},
		{"only at checks", policy.Policy{Stop: policy.Up, CheckEvery: 3}, 1, script{validation: bumpy}, kernels.Stopped, 9, 6},
		{"a last check off the strip", policy.Policy{Stop: policy.Up, CheckEvery: 5}, 9, script{validation: bumpy}, kernels.Finished, 12, 12},
		{"the best after converging", policy.Policy{Stop: policy.Up}, 9, script{validation: bumpy, convergesAt: 6}, kernels.Converged, 6, 4},
		{"NaN is never best", policy.Policy{Stop: policy.Up}, 9, script{validation: curve{math.NaN(), 3, math.NaN()}}, kernels.Finished, 3, 2},
		// GL is 10 at epochs 4 and 6; progress is 50 and then 5.
		{
			"pq", policy.Policy{Stop: policy.PQ, CheckEvery: 2}, 1,
			script{validation: curve{0, 1, 0, 1.1, 0, 1.1, 0, 1}, training: curve{3, 2, 1.1, 1, 1.01, 1, 1, 1}}, kernels.Stopped, 6, 2,
		},
		// Progress is 0.15 and then 0.05.
		{
			"convergence keeps the last", policy.Policy{Stop: policy.Convergence, CheckEvery: 2}, 0,
			script{training: curve{2, 1.5, 1.0003, 1, 1.0001, 1, 1, 1}}, kernels.Converged, 6, 6,
		},
		{"convergence epoch by epoch", policy.Policy{Stop: policy.Convergence}, 0, script{training: curve{3, 2, 1, 1, 1}}, kernels.Converged, 4, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			play(t, c.policy, c.script, program.Settings{"stop": c.limit}).ends(t, c.status, c.epochs, c.kept)
		})
	}
}

// overtrains has its second rises in a row at epochs 4 and 8.
var overtrains = curve{5, 4, 4.5, 4.6, 4.2, 3, 3.1, 3.2, 3.3, 2}

func TestTheRateFallsAtOvertrainingAndOnlyThenMayTheRunStop(t *testing.T) {
	p := policy.Policy{Stop: policy.Up, Overtraining: policy.Up, Slowing: true}
	st := play(t, p, script{validation: overtrains}, program.Settings{"rate_factor": 0.1, "stop": 1})
	equal(t, "rate", st.rate, 1, 1, 1, 1, 0.1, 0.1, 0.1)
	st.ends(t, kernels.Stopped, 7, 6)
}

func TestPenaltySchedules(t *testing.T) {
	schedule := func(schedule policy.Schedule) policy.Policy {
		return policy.Policy{Overtraining: policy.Up, Penalty: policy.Penalty{Term: policy.Decay, Schedule: schedule}}
	}
	settings := program.Settings{"penalty_strength": 0.5, "penalty_step": 1, "desired_loss": 2}
	equal(t, "constant", play(t, schedule(policy.Constant), script{validation: overtrains[:3]}, settings).strength, 0.5, 0.5, 0.5)

	late := play(t, schedule(policy.Late), script{validation: overtrains}, settings)
	equal(t, "late", late.strength, 0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5)
	equal(t, "the optimizer is told", late.changed, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0)

	stalled := play(t, schedule(policy.Late), script{validation: curve{5, 4, 3, 2}, convergesAt: 2}, settings)
	equal(t, "converging counts as overtraining", stalled.strength, 0, 0, 0.5, 0.5)

	// Three falls, a rise below the average, a rise above it, a fall, and a rise below the desired loss.
	adaptive := play(t, schedule(policy.Adaptive), script{training: curve{10, 8, 6, 4, 5, 20, 1, 1.5, 1}}, settings)
	equal(t, "adaptive", adaptive.strength, 0, 0, 1, 2, 3, 2, 1.8, 2.8, 3.8)
}

func TestAutoPruning(t *testing.T) {
	magnitude := policy.Policy{Stop: policy.Up, Overtraining: policy.Up, Pruning: policy.Pruning{By: policy.Magnitude, Rate: "rate"}}
	t.Run("the smallest go at each overtraining, and the best mask comes back", func(t *testing.T) {
		st := play(t, magnitude, script{validation: overtrains[:9]}, program.Settings{"stop": 1})
		equal(t, "weights left", st.left, 10, 10, 10, 8, 8, 8, 8, 6, 6)
		equal(t, "the optimizer is told", st.changed, 0, 0, 0, 1, 0, 0, 0, 1, 0)
		equal(t, "weights", st.Weights[:3], 0, 0, 6.03)
		equal(t, "weights left at the end", st.Outputs, 8)
	})
	t.Run("or after a wait, down to the last weight", func(t *testing.T) {
		st := play(t, magnitude, script{validation: curve{9, 8, 7, 6, 5, 4, 3, 4, 5, 6}}, program.Settings{"prune_wait": 2, "prune_share": 0.5, "stop": 1})
		equal(t, "weights left", st.left, 10, 5, 5, 2, 2, 1, 1, 1)
		st.ends(t, kernels.Stopped, 8, 7)
	})
	t.Run("or to a limit, where the last weights are kept", func(t *testing.T) {
		p := policy.Policy{Overtraining: policy.Up, Pruning: policy.Pruning{By: policy.Magnitude, Limited: true, Rate: "rate"}}
		st := play(t, p, script{validation: curve{9, 8, 7, 6}}, program.Settings{"prune_wait": 1, "prune_share": 0.3, "prune_limit": 0.4})
		equal(t, "weights left", st.left, 7, 6, 6, 6)
	})
	t.Run("until it breaks down", func(t *testing.T) {
		st := play(t, magnitude, script{validation: curve{2, 1, 1.6, 1.4, 1.7, 1.6, 1, 1}}, program.Settings{"prune_wait": 2, "breakdown": 50})
		st.ends(t, kernels.Stopped, 6, 2)
	})
	t.Run("at convergence", func(t *testing.T) {
		p := policy.Policy{CheckEvery: 2, Pruning: policy.Pruning{By: policy.OBD, AtConvergence: true, Rate: "rate"}}
		st := play(t, p, script{training: curve{3, 2, 1, 1, 3, 2, 1, 1, 1}}, program.Settings{"prune_share": 0})
		if st.left[2] != 10 || st.left[3] >= 10 || st.left[6] != st.left[3] || st.left[7] >= st.left[6] {
			t.Errorf("weights left: %v, want falls at epochs 4 and 8", st.left)
		}
	})
	t.Run("a restart draws new weights at the first rate", func(t *testing.T) {
		p := magnitude
		p.Slowing, p.Pruning.Restart = true, true
		st := play(t, p, script{validation: overtrains}, program.Settings{"rate_factor": 0.1})
		equal(t, "stream", st.stream, 0, 0, 0, 2, 2, 2, 2, 4, 4, 4)
		equal(t, "rate", st.rate, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
	})
}

func TestEpsiPrunesAndRevivesByARisingThreshold(t *testing.T) {
	// At this scale no active weight passes. With all weights pruned only the output's bias has a gradient, whose
	// t statistic is that of the targets' mean. It is revived while the threshold is below that.
	data := problem.Data(0)
	var sum, squares float64
	for _, row := range data.Rows[kernels.Train] {
		y := (data.Table.Values[2*row+1] - data.Columns[1].Shift) * data.Columns[1].Scale
		sum, squares = sum+y, squares+y*y
	}
	statistic := math.Abs(sum) / math.Sqrt(squares-sum*sum/30)
	p := policy.Policy{Stop: policy.Patience, Overtraining: policy.Up, Pruning: policy.Pruning{By: policy.Epsi, Rate: "rate"}}
	st := play(t, p, script{validation: make(curve, 12)}, program.Settings{
		"prune_wait": 1, "stop": 1, "epsi_scale": 1e30, "epsi_start": 0.1 * statistic, "epsi_step": 0.2 * statistic, "epsi_max": 1.3 * statistic,
	})
	equal(t, "weights left", st.left, 0, 1, 0, 1, 0, 0, 0, 0, 0)
}

func TestParseRule(t *testing.T) {
	if rule, n, err := policy.ParseRule("gl:2.5"); rule != policy.GL || n != 2.5 || err != nil {
		t.Errorf("got %v, %v, %v", rule, n, err)
	}
	for _, text := range []string{"", "up", "up:0", "up:1.5", "gl:-1", "gl:NaN", "converged:3", "soon:2"} {
		if _, _, err := policy.ParseRule(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzParseRule(f *testing.F) {
	f.Add("patience:6")
	f.Fuzz(func(t *testing.T, text string) {
		if rule, n, err := policy.ParseRule(text); err == nil && (rule == policy.Never || !(n >= 0 && n <= 1e9)) {
			t.Errorf("%q gives %q and %v", text, rule, n)
		}
	})
}
