package methods_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

func configure(t *testing.T, choices optim.Choices, validation bool) *methods.Configuration {
	t.Helper()
	c, err := methods.Configure(choices, methods.Context{HasValidation: validation})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestConfigureKeepsOnlyTheKeysInUse(t *testing.T) {
	given := optim.Choices{"optimizer": "rprop", "rate": 0.5, "sigma": 0.1, "alpha": 2, "prune_share": 0.3, "epochs": int64(7)}
	want := optim.Choices{
		"optimizer": "rprop", "first_step": 0.1, "epochs": 7.0, "precision": "float32", "decay": 0.0, "loss": "squared",
		"stop": "none", "penalty": "none", "prune": "none",
	}
	if got := configure(t, given, false).Choices; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNumbersShareAProgramUnlessZero(t *testing.T) {
	shape := func(choices optim.Choices) methods.Structure {
		choices["optimizer"] = "sgd"
		return configure(t, choices, true).Structure
	}
	base := shape(optim.Choices{"momentum": 0.5})
	if other := shape(optim.Choices{"momentum": 0.9, "rate": 0.3, "epochs": 3, "stop": "patience:2"}); other != base {
		t.Errorf("settings split a cohort:\n%v\n%v", base, other)
	}
	for _, choices := range []optim.Choices{{"momentum": 0}, {"momentum": 0.5, "batch": 3}, {"momentum": 0.5, "stop": "gl:5"}, {"momentum": 0.5, "prune": "obd"}} {
		if shape(choices) == base {
			t.Errorf("%v needs a program of its own", choices)
		}
	}
}

type variant struct{ signed, pairs any }

func (variant) Step(*kernels.Step) {}

func TestOnlyDifferentOwnOptimizersGetProgramsOfTheirOwn(t *testing.T) {
	catalogue := methods.NewCatalogue([]optim.Kind{{
		Name: "own", Defaults: optim.Choices{"signed": false, "pairs": 2, "pace": 0.1},
		New: func(c optim.Choices) optim.Optimizer { return variant{c["signed"], c["pairs"]} },
	}}, nil)
	shape := func(name string, value any) methods.Structure {
		c, err := catalogue.Configure(key.NewResolver(optim.Choices{"optimizer": "own", name: value}), methods.Context{})
		if err != nil {
			t.Fatal(err)
		}
		return c.Structure
	}
	first := shape("pace", 0.2)
	if shape("pace", 0.3) != first {
		t.Error("a setting that New ignores splits a cohort")
	}
	if shape("signed", true) == first || shape("pairs", 3.0) == first || shape("pairs", 3.0) == shape("pairs", 4.0) {
		t.Error("different optimizers share a program")
	}
}

func TestConfigureNamesTheKeyAtFault(t *testing.T) {
	for _, c := range []struct {
		choices    optim.Choices
		key, cause string
	}{
		{optim.Choices{"optimiser": "scg"}, "optimiser", "not a training key"},
		{optim.Choices{"optimizer": "newton"}, "optimizer", "one of scg, quickprop"},
		{optim.Choices{"epochs": 2.5}, "epochs", "whole number"},
		{optim.Choices{"rate": -1}, "rate", "from 0"},
		{optim.Choices{"rate": "fast"}, "rate", "a number"},
		{optim.Choices{"stop": "up"}, "stop", "up:2"},
		{optim.Choices{"stop": "loss"}, "stop", "loss:0.01"},
		{optim.Choices{"stop": "loss:nan"}, "stop", "loss:0.01"},
		{optim.Choices{"overtraining": "loss:1"}, "overtraining", "not a rule"},
		{optim.Choices{"budget": 0}, "budget", "from 1"},
		{optim.Choices{"stop": "gl:5"}, "stop", "needs validation rows"},
		{optim.Choices{"stop": "solved"}, "stop", "needs a classification"},
		{optim.Choices{"prune": "magnitude"}, "prune", "needs validation rows"},
		{optim.Choices{"optimizer": "sgd", "batch": 1, "loss": "minimum-variance"}, "loss", "more than one row"},
	} {
		_, err := methods.Configure(c.choices, methods.Context{})
		if fault := (*key.Error)(nil); !errors.As(err, &fault) || fault.Key != c.key || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%v gives %v, want a fault of %s that says %q", c.choices, err, c.key, c.cause)
		}
	}
}

func TestEveryKeyIsUsedByAConfiguration(t *testing.T) {
	used := slices.Collect(maps.Keys(configure(t, optim.Choices{"prune": "obd", "stop": "none"}, true).Choices))
	for _, optimizer := range methods.Optimizers() {
		for i, preset := range methods.Presets() {
			choices := maps.Clone(preset.Choices)
			choices["optimizer"], choices["loss"] = optimizer, graph.Losses()[i%len(graph.Losses())]
			choices["budget"] = 10
			c, err := methods.Configure(choices, methods.Context{HasValidation: true, Targets: methods.Targets{Classes: true}})
			if err != nil {
				t.Fatal(err)
			}
			used = slices.AppendSeq(used, maps.Keys(c.Choices))
		}
	}
	for _, k := range methods.NewCatalogue(nil, nil).Keys() {
		if !slices.Contains(used, k.Name) {
			t.Errorf("nothing uses %s", k.Name)
		}
	}
}
