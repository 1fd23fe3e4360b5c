package program

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// MaxWeights is the most weights and biases that a network may have.
const MaxWeights = 20_000_000

// modelJSON is a [Model] as JSON holds it. Net, Output and Loss are positions in Nodes.
type modelJSON struct {
	Inputs   int            `json:"inputs"`
	Outputs  int            `json:"outputs"`
	Weights  int            `json:"weights"`
	Settings []string       `json:"settings,omitempty"`
	Starts   []Start        `json:"starts,omitempty"`
	Nodes    []expr.Encoded `json:"nodes"`
	Net      int            `json:"net"`
	Output   int            `json:"output"`
	Loss     int            `json:"loss"`
	Weighted bool           `json:"weighted,omitempty"`
}

// MarshalJSON writes all that the model computes, which is all but its Source, Clip and Layers. Equal models give equal text.
func (m *Model) MarshalJSON() ([]byte, error) {
	nodes, roots := expr.Encode(m.Net, m.Output, m.Loss)
	return json.Marshal(modelJSON{m.Inputs, m.Outputs, m.Weights, m.Settings, m.Starts, nodes, roots[0], roots[1], roots[2], m.Weighted})
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses a model that a backend could not execute.
func (m *Model) UnmarshalJSON(text []byte) (err error) {
	var j modelJSON
	if err := json.Unmarshal(text, &j); err != nil {
		return err
	}
	if min(j.Net, j.Output, j.Loss) < 0 || max(j.Net, j.Output, j.Loss) >= len(j.Nodes) {
		return errors.New("the graph lacks its outputs or its loss")
	}
	defer expr.Recover(&err)
	nodes := expr.Decode(j.Nodes, expr.WeightsPlaceholder)
	*m = Model{
		Inputs: j.Inputs, Outputs: j.Outputs, Weights: j.Weights, Settings: j.Settings, Starts: j.Starts,
		Net: nodes[j.Net], Output: nodes[j.Output], Loss: nodes[j.Loss], Weighted: j.Weighted,
	}
	outside := func(s Start) bool { return s.Offset < 0 || s.Count < 0 || s.Count > m.Weights-s.Offset }
	if m.Inputs < 1 || m.Net.Width != m.Outputs || m.Output.Width != m.Outputs || m.Output.Domain != expr.Rows ||
		m.Loss.Domain != expr.Scalar || m.Weights > MaxWeights || slices.ContainsFunc(nodes, m.misfit) || slices.ContainsFunc(m.Starts, outside) {
		return errors.New("the graph does not fit its numbers of inputs, outputs and weights, or its settings")
	}
	return m.Complete()
}

// misfit reports whether a node reads columns, weights or a setting that the model does not have.
func (m *Model) misfit(n *expr.Node) bool {
	switch n.Op {
	case expr.Input:
		return n.Width != m.Inputs
	case expr.Target:
		return n.Width != m.Outputs && n.Width != m.Targets()
	case expr.Product:
		block := n.Blocks[0]
		return block.Out*block.In > m.Weights || block.At(block.Out-1, block.In-1) >= m.Weights
	case expr.Placeholder:
		return n.Name != expr.WeightsPlaceholder && n.Name != expr.RowsPlaceholder && !slices.Contains(m.Settings, n.Name)
	}
	return false
}
