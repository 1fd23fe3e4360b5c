package bench

import (
	"maps"
	"slices"
	"strings"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/optim"
)

type choices = optim.Choices

// With returns the workload with some training keys changed.
func (w Workload) With(name string, changes optim.Choices) Workload {
	merged := choices{}
	maps.Copy(merged, w.Choices)
	maps.Copy(merged, changes)
	w.Name, w.Choices = name, merged
	return w
}

var (
	small  = Workload{Name: "small-scg", Sizes: []int{10, 10, 1}, Rows: 400, Init: 0.3, Choices: choices{"epochs": 200}}
	online = small.With("online-sgd", choices{"optimizer": "sgd", "batch": 1, "epochs": 100})
)

// standard is the work on which myriad is compared with other programs; bench/peers has the same.
func standard() []Workload {
	return []Workload{
		small,
		{Name: "shortcut-scg", Sizes: []int{2, 5, 5, 5, 1}, Shortcuts: true, Rows: 194, Init: 0.3, Choices: choices{"epochs": 200}},
		online,
		{Name: "tabular-adam", Sizes: []int{64, 64, 64, 10}, Rows: 1792, Init: 0.1, Choices: choices{"optimizer": "adam", "batch": 64, "epochs": 20}},
		{Name: "wide-scg", Sizes: []int{784, 256, 10}, Rows: 10000, Init: 0.03, Choices: choices{"epochs": 25}},
		{Name: "small-lm", Sizes: []int{8, 12, 1}, Rows: 800, Init: 0.3, Choices: choices{"optimizer": "lm", "epochs": 40}},
		{Name: "deep-lm", Sizes: []int{6, 16, 16, 1}, Rows: 2000, Init: 0.3, Choices: choices{"optimizer": "lm", "epochs": 30}},
	}
}

// general is shapes of other kinds.
func general() []Workload {
	return []Workload{
		{Name: "odd-scg", Sizes: []int{13, 17, 3}, Rows: 777, Init: 0.3, Choices: choices{"epochs": 100}},
		{Name: "deep-scg", Sizes: []int{9, 21, 11, 7, 2}, Rows: 1000, Init: 0.3, Choices: choices{"epochs": 100}},
		{Name: "inputs50-sgd", Sizes: []int{50, 10, 1}, Rows: 400, Init: 0.1, Choices: online.Choices},
		{Name: "batch8-adam", Sizes: []int{12, 16, 2}, Rows: 512, Init: 0.3, Choices: choices{"optimizer": "adam", "batch": 8, "epochs": 50}},
		{Name: "long-scg", Sizes: []int{20, 24, 1}, Rows: 100_000, Init: 0.2, Choices: choices{"epochs": 30}},
		{Name: "inputs-lm", Sizes: []int{21, 9, 1}, Rows: 1300, Init: 0.3, Choices: choices{"optimizer": "lm", "epochs": 30}},
		{Name: "layers-lm", Sizes: []int{3, 11, 7, 5, 1}, Rows: 450, Init: 0.3, Choices: choices{"optimizer": "lm", "epochs": 40}},
	}
}

// features varies one thing at a time from small-scg and online-sgd.
func features() []Workload {
	var all []Workload
	for _, optimizer := range methods.Optimizers() {
		all = append(all, small.With(optimizer, choices{"optimizer": optimizer}))
	}
	all = append(all, small.With("scg-exact", choices{"curvature": "exact"}), online.With("momentum", choices{"momentum": 0.5}))
	all = append(all,
		small.With("budget", choices{"budget": 400}), small.With("target", choices{"stop": "loss:0"}),
		small.With("adamw", choices{"optimizer": "adam", "weight_decay": 0.01}),
		small.With("adamw-cosine", choices{"optimizer": "adam", "weight_decay": 0.01, "schedule": "cosine", "warmup": 10}),
		online.With("online-cosine", choices{"schedule": "cosine", "warmup": 10}))
	for _, loss := range graph.Losses() {
		w := small.With(loss, choices{"loss": loss})
		if loss == "cross-entropy" {
			w.Sizes = []int{10, 10, 2}
			all = append(all, w.With("label-smoothing", choices{"label_smoothing": 0.1}))
		}
		all = append(all, w)
	}
	for _, activation := range graph.Activations() {
		w := small.With(activation, nil)
		w.Activation = activation
		all = append(all, w)
	}
	for _, w := range []Workload{small, online} {
		w.Validated = true
		all = append(all, w.With("validated-"+w.Name, choices{"stop": "patience:1000"}), w.With("stopping-"+w.Name, choices{"stop": "patience:4"}))
	}
	return all
}

// policies is the sixteen presets, row by row, on one network.
func policies() []Workload {
	var all []Workload
	for _, preset := range methods.Presets() {
		if preset.Hidden == "" || preset.Hidden == "10" {
			w := online.With(preset.Name, choices{"epochs": 600, "rate": 0.025}).With(preset.Name, preset.Choices)
			w.Validated = true
			all = append(all, w)
		}
	}
	return all
}

var groups = map[string]func() []Workload{"standard": standard, "general": general, "features": features, "policies": policies}

// Groups lists the groups of workloads.
func Groups() []string { return slices.Sorted(maps.Keys(groups)) }

// Find returns the workloads of a group, or the one of that name.
func Find(name string) ([]Workload, error) {
	if group := groups[name]; group != nil {
		return group(), nil
	}
	var names []string
	for _, w := range slices.Concat(standard(), general(), features(), policies()) {
		if names = append(names, w.Name); w.Name == name {
			return []Workload{w}, nil
		}
	}
	return nil, badinput.Errorf("%q is neither a group (%s) nor a workload (%s)", name, strings.Join(Groups(), ", "), strings.Join(names, ", "))
}
