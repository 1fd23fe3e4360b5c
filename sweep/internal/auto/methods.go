package auto

import (
	"maps"
	"math"
	"time"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/sweep/internal/network"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/spec"
)

const (
	// mostWork is the floating-point operations that one run may take, and typicalRuns the runs of a search with its refit.
	mostWork    = 2e11
	typicalRuns = 40
	// mostBinnedValues bounds a table with a column for each bin, which takes 12 bytes for each value.
	mostBinnedValues = 100e6
	// Levenberg–Marquardt's work grows with the square of the weights, so it is for small networks on few rows.
	lmMostWeights, lmMostRows = 300, 2000
	// From largeTable rows on, the networks that train on batches are twice as wide.
	largeTable = 50_000
)

// A candidate is a method before it is fitted to the work that a run may take.
type candidate struct {
	name       string
	inputs     dataset.Encoding
	activation string
	hidden     []int
	// It is left out if it cannot have fewestEpochs of its epochs.
	epochs, fewestEpochs float64
	keys                 spec.Choices
}

// candidates differ in all that decides what a network learns, since unlike networks make the best ensemble.
func candidates(rows int) []candidate {
	// More rows get more steps, but fewer passes and larger batches.
	epochs, batch, width := max(60*math.Sqrt(3000/float64(rows)), 6), 64, 1
	for _, from := range []int{2000, 6000, 200_000} {
		if rows > from {
			batch *= 2
		}
	}
	if rows >= largeTable {
		width = 2
	}
	// The patience outlasts the schedule, so a run ends with its schedule and keeps its best weights.
	const patient = "patience:1000"
	adam := func(keys spec.Choices) spec.Choices {
		maps.Copy(keys, spec.Choices{"optimizer": "adam", "schedule": "cosine", "batch": batch, "stop": patient, "check_every": 2})
		return keys
	}
	muon := func(keys spec.Choices) spec.Choices {
		maps.Copy(keys, spec.Choices{"optimizer": "muon", "schedule": "linear", "batch": 2 * batch, "stop": patient, "check_every": 1})
		return keys
	}
	narrow, wide := 32*width, 48*width
	fewest := max(1, min(epochs/4, 200*float64(batch)/float64(rows))) // about 200 steps
	return []candidate{
		{"linear", dataset.Robust, "tanh", nil, 200, 0, spec.Choices{"decay": 1e-3}},
		{"adam-bins", dataset.Piecewise, "relu", []int{wide, wide}, epochs, fewest, adam(spec.Choices{"rate": 0.01, "weight_decay": 0.1})},
		{"muon-deep", dataset.Robust, "silu", []int{narrow, narrow, narrow}, epochs, 0, muon(spec.Choices{"rate": 0.1, "weight_decay": 0.01})},
		{"muon-bins", dataset.Piecewise, "relu", []int{wide, wide}, epochs / 2, fewest, muon(spec.Choices{"rate": 0.04, "weight_decay": 0.1})},
		{"muon-wide", dataset.Robust, "silu", []int{wide, wide}, epochs, fewest, muon(spec.Choices{"rate": 0.05, "weight_decay": 0.02, "init": 0.8})},
		{"adam-sparse", dataset.Piecewise, "relu", []int{narrow, narrow}, epochs, fewest,
			adam(spec.Choices{"rate": 0.02, "penalty": "elimination", "penalty_scale": 0.2, "penalty_strength": 1e-4})},
		{"lbfgs", dataset.Robust, "tanh", []int{24, 24}, 500, 100, spec.Choices{"optimizer": "lbfgs", "decay": 1e-4}},
		{"lbfgs-bins", dataset.Piecewise, "tanh", []int{16}, 300, 100, spec.Choices{"optimizer": "lbfgs", "decay": 3e-4}},
		{"bayesian", dataset.Robust, "tanh", []int{10, 6}, 100, 30,
			spec.Choices{"optimizer": "lm", "penalty": "decay", "penalty_schedule": "evidence", "stop": "patience:30"}},
	}
}

// methods returns the candidates that suit a table, each with the epochs that it can afford.
func methods(p *dataset.Problem, limit time.Duration) (methods []spec.Choices) {
	work := mostWork
	if limit > 0 {
		work = min(work, limit.Seconds()*plan.CoreRate/typicalRuns)
	}
	coding, _ := p.Coding("")
	for _, c := range candidates(p.Rows) {
		layers := mlp.Layers{Inputs: p.EncodedWidth(c.inputs), Hidden: c.hidden, Outputs: coding.Outputs}
		epochWork := plan.GradientWork(layers.Weights(), p.Rows)
		if c.keys["optimizer"] == "lm" {
			if epochWork *= float64(layers.Weights()) / 6; layers.Weights() > lmMostWeights || p.Rows > lmMostRows {
				continue
			}
		}
		if work/epochWork < c.fewestEpochs || c.inputs == dataset.Piecewise && float64(layers.Inputs)*float64(p.Rows) > mostBinnedValues {
			continue
		}
		method := spec.Choices{
			"name": c.name, "inputs": string(c.inputs), "hidden": network.FormatHidden(c.hidden), "activation": c.activation,
			"epochs": int(max(1, min(c.epochs, work/epochWork))),
		}
		maps.Copy(method, c.keys)
		methods = append(methods, method)
	}
	return methods
}
