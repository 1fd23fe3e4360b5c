package methods

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
)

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

// The keys that mean the same to every optimizer that has them. Each optimizer gives them its own defaults.
var (
	sharedKeys = &key.Group{}

	rate    = sharedKeys.Number("rate", 0, 0, key.Huge, "the learning rate").NoDefault()
	batch   = sharedKeys.Whole("batch", 0, 1, 1<<31-1, "rows in a step").NoDefault()
	shuffle = sharedKeys.Flag("shuffle", false, "a new order of rows in each epoch").NoDefault()
	_       = sharedKeys.Number("momentum", 0, 0, 1, "the share of the last velocity that stays").NoDefault()
)
