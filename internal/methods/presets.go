package methods

import (
	"maps"

	"github.com/myriad/myriad/optim"
)

// A Preset is one of Finnoff, Hergert and Zimmermann's sixteen ways to select a model. It sets only policy keys,
// so it works with any optimizer.
type Preset struct {
	Name string
	// Paper is the method's symbol in the paper.
	Paper   string
	Choices optim.Choices
	// Hidden, if not empty, replaces the network's hidden layers.
	Hidden string
}

// AllPresets is [Presets] and bayesian, which is Bayesian regularisation. That one chooses the optimizer too.
func AllPresets() []Preset {
	bayesian := optim.Choices{"optimizer": "lm", "penalty": "decay", "penalty_schedule": "evidence", "stop": "none"}
	return append(Presets(), Preset{Name: "bayesian", Choices: bayesian})
}

// Presets lists the sixteen methods.
func Presets() []Preset {
	// The methods that validate all wait equally long for a new best, and all but one slow down at overtraining.
	stopped := optim.Choices{"stop": "patience:40"}
	with := func(base, more optim.Choices) optim.Choices {
		merged := maps.Clone(base)
		maps.Copy(merged, more)
		return merged
	}
	slow := with(stopped, optim.Choices{"rate_factor": 0.1})
	restart := with(slow, optim.Choices{"restart": true})
	penalty := func(term, schedule string) optim.Choices {
		return with(slow, optim.Choices{"penalty": term, "penalty_schedule": schedule})
	}
	converged := optim.Choices{"stop": "converged"}
	return []Preset{
		{"prune-statistical", "P*", with(slow, optim.Choices{"prune": "statistical"}), ""},
		{"prune-statistical-restart", "p*", with(restart, optim.Choices{"prune": "statistical"}), ""},
		{"prune-magnitude", "G*", with(slow, optim.Choices{"prune": "magnitude"}), ""},
		{"prune-obd", "o*", with(slow, optim.Choices{"prune": "obd", "prune_at": "convergence"}), ""},
		{"epsi", "E*", with(slow, optim.Choices{"prune": "epsi"}), ""},
		{"epsi-restart", "e*", with(restart, optim.Choices{"prune": "epsi"}), ""},
		{"decay", "D*", penalty("decay", "constant"), ""},
		{"decay-late", "d*", penalty("decay", "late"), ""},
		{"elimination", "W*", penalty("elimination", "constant"), ""},
		{"elimination-late", "w*", penalty("elimination", "late"), ""},
		{"elimination-adaptive", "wF", penalty("elimination", "adaptive"), ""},
		{"stopped", "nN", stopped, ""},
		{"stopped-slow", "nF", slow, ""},
		{"converged-3", "3#", converged, "3"},
		{"converged-6", "6#", converged, "6"},
		{"converged-10", "##", converged, "10"},
	}
}
