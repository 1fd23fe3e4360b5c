package methods

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/optimizer"
	"github.com/myriad/myriad/kernels"
)

// DefaultOptimizer is the optimizer of a spec that names none.
const DefaultOptimizer = "scg"

// MaxEpochs is the limit on epochs. Counts up to it are exact in float32.
const MaxEpochs = 10_000_000

// The keys of every run. Each optimizer declares its own in its file, the losses theirs in package graph, and the
// policies theirs in policies.go.
var (
	generalKeys = &key.Group{Owner: "myriad"}

	epochs    = generalKeys.Whole("epochs", 500, 0, MaxEpochs, "the most passes over the training rows; for scg and lbfgs, trials")
	budget    = generalKeys.Number("budget", 0, 1, 1e9, "the most full gradients that a run may spend").NoDefault().Neutral(0)
	precision = key.Word(generalKeys, "precision", kernels.Float32, []kernels.Precision{kernels.Float32, kernels.Float64}, "of weights and arithmetic")
	decay     = generalKeys.Number("decay", 0, 0, key.Huge, "adds decay·w to the gradient")
	smoothing = generalKeys.Number("label_smoothing", 0, 0, 1, "the share of a cross-entropy's target that is spread over all classes").Neutral(0)
)

// The keys that several optimizers share.
var rate, batch, shuffle = optimizer.Rate, optimizer.Batch, optimizer.Shuffle
