package program

import (
	"errors"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// A Model is a network and its loss, as package graph lowers them. Its expressions hold placeholders for the
// weights, the number of rows and the settings.
type Model struct {
	Inputs, Outputs, Weights int
	// Net is the outputs before squashing, Output after.
	Net, Output *expr.Node
	Loss        *expr.Node
	// Weighted is true if the loss weighs each row by one more target column.
	Weighted bool
	// Settings names the scalars that the expressions use.
	Settings []string
	// FanIn is, for each weight, the number of connections into its unit, the bias included.
	FanIn []float64
	// Layers are the matrices of weights, with a row for each unit, in the order of their first use.
	Layers []expr.Block
	// Starts lists the groups of weights that have a start of their own.
	Starts []Start
	// Source is what the model was lowered from, and Clip any function that [Model.ClipInputs] then put before it.
	Source any
	Clip   func(*expr.Node) *expr.Node
}

// A Start makes Count weights, from Offset on, start uniform in Centre ± Spread.
type Start struct {
	Offset int     `json:"offset"`
	Count  int     `json:"count"`
	Centre float64 `json:"centre"`
	Spread float64 `json:"spread"`
}

// Complete checks that the expressions can be trained, makes their equal nodes one, and fills in FanIn.
func (m *Model) Complete() error {
	var interner expr.Interner
	m.Net, m.Output, m.Loss = interner.Intern(m.Net), interner.Intern(m.Output), interner.Intern(m.Loss)
	hasWeights := func(n *expr.Node) bool { return n.Op == expr.Product }
	switch {
	case m.Weights > MaxWeights:
		return fmt.Errorf("the network would have %d weights, and the limit is %d", m.Weights, MaxWeights)
	case expr.Contains(m.Net, func(n *expr.Node) bool { return n.Op == expr.RowSum || n.Name == expr.RowsPlaceholder }):
		return errors.New("the network takes a sum or a mean over rows, so one row's outputs would depend on other rows")
	case !expr.Contains(m.Net, hasWeights):
		return errors.New("the network's outputs depend on no weights")
	case !expr.Contains(m.Loss, hasWeights):
		return errors.New("the loss does not depend on the network's outputs")
	}
	// A weight's fan-in counts the terms of the largest sum of products that it is part of.
	m.FanIn = slices.Repeat([]float64{1}, m.Weights)
	for _, sum := range expr.NetInputs(m.Net) {
		products, total := expr.Summands(sum), 0
		for _, product := range products {
			total += product.Blocks[0].In
		}
		for _, product := range products {
			for block, j := product.Blocks[0], 0; j < block.Out; j++ {
				for k := range block.In {
					m.FanIn[block.At(j, k)] = float64(total)
				}
			}
		}
	}
	return nil
}

// WeightsNode is the model's placeholder for its weights.
func (m *Model) WeightsNode() *expr.Node {
	for _, n := range expr.Order(m.Net) {
		if n.Name == expr.WeightsPlaceholder {
			return n
		}
	}
	return nil
}

// InputsInUse reports, for each input, whether any of the weights that leave it is not zero.
// An input that the network uses other than through a product counts as in use.
func (m *Model) InputsInUse(weights []float64) []bool {
	used, inputs := make([]bool, m.Inputs), m.InputNodes()
	for _, n := range expr.Order(m.Net) {
		if inputs[n] || !slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return inputs[arg] }) {
			continue
		}
		if n.Op != expr.Product {
			return slices.Repeat([]bool{true}, m.Inputs)
		}
		for block, j := n.Blocks[0], 0; j < block.Out; j++ {
			for k := range used {
				used[k] = used[k] || weights[block.At(j, k)] != 0
			}
		}
	}
	return used
}
