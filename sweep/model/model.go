// Package model holds a trained network with all that maps a user's raw columns to raw predictions.
// It predicts, and reads and writes JSON; it also writes ONNX.
package model

import (
	"math"
	"slices"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A Model is one trained network, or an ensemble of networks whose outputs are averaged.
// Its methods are safe for concurrent use.
type Model struct {
	Schema dataset.Schema
	Coding dataset.Coding
	// Encoding is the value of the key inputs, or empty for "standard". A Graph includes its clip.
	Encoding dataset.Encoding
	// Network is the built-in layers or a user's own graph. Where it is nil, Graph is the network in its lowered form,
	// with the values of its Settings.
	Network  graph.Network
	Graph    *program.Model
	Settings program.Settings
	// Output is one of [graph.OutputUnits].
	Output    string
	Precision kernels.Precision
	Members   []Member
	// NonNegative, if not nil, marks the targets whose predictions are raised to 0.
	NonNegative []bool
	// Errors, if not nil, has for each target the absolute errors on held-out rows, in ascending order. [Model.Interval] needs them.
	Errors [][]float64
}

// A Member is what one run leaves.
type Member struct {
	// Run is the run's id.
	Run string
	// Columns is the run's [engine.Data.Columns]: a map for each input of the network, then for each output.
	Columns []engine.Affine
	// Weights is the run's flat vector.
	Weights []float64
	// Share is its weight in the mean; 0 counts as 1.
	Share float64
	// Network, if not nil, is built-in layers that take the place of the model's, as Encoding then does.
	Network  graph.Network
	Encoding dataset.Encoding
}

// check finds the faults that would make a prediction panic or mean nothing.
func (m *Model) check() error {
	outputs, classes := m.Coding.Outputs, len(m.Schema.Classes)
	switch {
	case len(m.Members) == 0 || m.Network == nil && m.Graph == nil || len(m.Schema.Inputs) == 0:
		return badinput.Errorf("the model has no inputs, no network or no weights")
	case m.Precision != kernels.Float32 && m.Precision != kernels.Float64:
		return badinput.Errorf(`the precision %q is neither "float32" nor "float64"`, m.Precision)
	case !slices.Contains(graph.OutputUnits(), m.Output):
		return badinput.Errorf("the output %q is not one of %q", m.Output, graph.OutputUnits())
	case m.Encoding != "" && !slices.Contains(dataset.Encodings, m.Encoding):
		return badinput.Errorf("the input encoding %q is not one of %q", m.Encoding, dataset.Encodings)
	case m.Schema.Task != dataset.Regression && m.Schema.Task != dataset.Classification:
		return badinput.Errorf(`the task %q is neither "classification" nor "regression"`, m.Schema.Task)
	case m.Schema.Task == dataset.Regression && (outputs < 1 || outputs != len(m.Schema.Targets)):
		return badinput.Errorf("the model has %d outputs for %d targets", outputs, len(m.Schema.Targets))
	case m.classifies() && (classes < 2 || outputs != classes && (outputs != 1 || classes != 2)):
		return badinput.Errorf("the model has %d outputs for %d classes", outputs, classes)
	case m.classifies() && m.Coding.Low >= m.Coding.High:
		return badinput.Errorf("the coding's low value must be below its high one")
	case m.NonNegative != nil && (m.classifies() || len(m.NonNegative) != outputs), m.Errors != nil && len(m.Errors) != outputs:
		return badinput.Errorf("non_negative and errors must have an element for each numeric target")
	}
	for _, member := range m.Members {
		if err := m.checkMember(member); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) checkMember(member Member) error {
	if _, layered := member.Network.(mlp.Layers); member.Network != nil && (!layered || m.Graph != nil) {
		return badinput.Errorf("only built-in networks can differ within an ensemble")
	}
	if !(member.Share >= 0 && member.Share <= 1e30) {
		return badinput.Errorf("the share %g is out of range", member.Share)
	}
	inputs := m.inputs()
	if columns := inputs + m.Coding.Outputs; len(member.Columns) != columns {
		return badinput.Errorf("the scaling has %d columns, but the model has %d inputs and outputs", len(member.Columns), columns)
	}
	if slices.ContainsFunc(member.Columns[inputs:], func(column engine.Affine) bool { return column.Scale == 0 }) {
		return badinput.Errorf("an output's scale is 0")
	}
	if slices.ContainsFunc(member.Weights, func(w float64) bool { return math.IsNaN(w) || math.IsInf(w, 0) }) {
		return badinput.Errorf("run %s diverged: its weights are not all finite", member.Run)
	}
	return nil
}

// inputs is the number of inputs that the network has.
func (m *Model) inputs() int { return m.Schema.EncodedWidth(m.Encoding) }

func (m *Model) classifies() bool { return m.Schema.Task == dataset.Classification }

// lower checks a model whose members have one network, and returns the graph from which both predictions and ONNX are made.
func (m *Model) lower() (*program.Model, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	lowered, inputs := m.Graph, m.inputs()
	if m.Network != nil {
		var err error
		if lowered, err = graph.Lower(graph.Definition{Network: m.Network, Inputs: inputs, Outputs: m.Coding.Outputs, Output: m.Output, Loss: "squared"}); err != nil {
			return nil, badinput.Errorf("%w", err)
		}
		if err := lowered.ClipInputs(m.Encoding.Clip()); err != nil {
			return nil, err
		}
	}
	if layers, ok := m.Network.(mlp.Layers); ok && layers.Inputs != inputs || lowered.Inputs != inputs || lowered.Outputs != m.Coding.Outputs {
		return nil, badinput.Errorf("the network's inputs and outputs are not the schema's")
	}
	for _, n := range expr.Order(lowered.Output) {
		if _, given := m.Settings[n.Name]; n.Op == expr.Target || n.Op == expr.Placeholder && n.Domain == expr.Scalar && !given {
			return nil, badinput.Errorf("the network needs the %v %q, which the model lacks", n.Op, n.Name)
		}
	}
	for _, member := range m.Members {
		if len(member.Weights) != lowered.Weights {
			return nil, badinput.Errorf("the model has %d weights, but its network needs %d", len(member.Weights), lowered.Weights)
		}
	}
	return lowered, nil
}
