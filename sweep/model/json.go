package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// formatVersion is the version of the JSON that [Model.WriteJSON] writes.
const formatVersion = 2

// document is the JSON form. One network stands at the top level, and an ensemble's under "members".
// Bare weights have nothing but "layers". A user's own network has "graph" and "weights" in place of "layers".
type document struct {
	Version int `json:"format_version"`
	dataset.Schema
	Coding     dataset.Coding    `json:"coding"`
	Encoding   dataset.Encoding  `json:"input_encoding,omitempty"`
	Activation string            `json:"activation"`
	Output     string            `json:"output"`
	Shortcuts  bool              `json:"shortcuts"`
	Precision  kernels.Precision `json:"precision"`
	Graph      *program.Model    `json:"graph,omitempty"`
	Settings   program.Settings  `json:"settings,omitempty"`
	network
	Members     []network   `json:"members,omitempty"`
	NonNegative []bool      `json:"non_negative,omitempty"`
	Errors      [][]float64 `json:"errors,omitempty"`
}

type network struct {
	Run           string      `json:"run,omitempty"`
	Share         float64     `json:"share,omitempty"`
	Own           *design     `json:"design,omitempty"`
	InputScaling  []scaling   `json:"input_scaling,omitempty"`
	OutputScaling []scaling   `json:"output_scaling,omitempty"`
	Layers        []mlp.Layer `json:"layers,omitempty"`
	Weights       []float64   `json:"weights,omitempty"`
}

// A design is what a member of a mixed ensemble has in place of the document's fields of the same names.
type design struct {
	Encoding   dataset.Encoding `json:"input_encoding,omitempty"`
	Activation string           `json:"activation"`
	Shortcuts  bool             `json:"shortcuts"`
}

// scaling is a [engine.Affine] with the names of the file.
type scaling struct {
	Shift float64 `json:"shift"`
	Scale float64 `json:"scale"`
	Fill  float64 `json:"fill"`
}

// WriteJSON writes the model in the form that [Read] and [ReadStart] read.
func (m *Model) WriteJSON(w io.Writer) error {
	parts, err := m.parts()
	if err != nil {
		return err
	}
	layers, layered := m.Network.(mlp.Layers)
	d := document{
		Version: formatVersion, Schema: m.Schema, Coding: m.Coding, Encoding: m.Encoding,
		Activation: layers.Activation, Output: m.Output, Shortcuts: layers.Shortcuts, Precision: m.Precision,
		NonNegative: m.NonNegative, Errors: m.Errors,
	}
	if !layered {
		d.Graph, d.Settings = parts[0].lowered, m.Settings
	}
	for _, part := range parts {
		for _, member := range part.Members {
			d.Members = append(d.Members, part.describe(member))
		}
	}
	if len(d.Members) == 1 && d.Members[0].Own == nil {
		d.network, d.Members = d.Members[0], nil
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(d)
}

func (p part) describe(member Member) network {
	var columns []scaling
	for _, column := range member.Columns {
		columns = append(columns, scaling(column))
	}
	inputs := p.lowered.Inputs
	n := network{Run: member.Run, Share: member.Share, InputScaling: columns[:inputs], OutputScaling: columns[inputs:], Weights: member.Weights}
	if layers, layered := p.Network.(mlp.Layers); layered {
		if n.Layers, n.Weights = layers.Split(member.Weights), nil; member.Network != nil {
			n.Own = &design{p.Encoding, layers.Activation, layers.Shortcuts}
		}
	}
	return n
}

// Read reads a file that [Model.WriteJSON] wrote.
func Read(path string) (*Model, error) {
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	m, err := d.model()
	if err != nil {
		return nil, badinput.At(path, "%w", err)
	}
	return m, nil
}

// A Start is weights to begin training from.
type Start struct {
	// Layers are checked against a network, and flattened, by [mlp.Layers.Join].
	Layers []mlp.Layer
	// The rest is zero unless the file is an exported model.
	Schema             dataset.Schema
	Encoding           dataset.Encoding
	Activation, Output string
	Shortcuts          bool
}

// ReadStart reads a file that is an exported model or only {"layers": [...]}.
func ReadStart(path string) (*Start, error) {
	d, err := readDocument(path)
	switch {
	case err != nil:
		return nil, err
	case d.Members != nil:
		return nil, badinput.At(path, "it holds an ensemble of %d networks; export one run to start from", len(d.Members))
	case len(d.Layers) == 0:
		return nil, badinput.At(path, `it has no "layers"`)
	}
	return &Start{Layers: d.Layers, Schema: d.Schema, Encoding: d.Encoding, Activation: d.Activation, Output: d.Output, Shortcuts: d.Shortcuts}, nil
}

func readDocument(path string) (*document, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, badinput.File(path, err)
	}
	return parseDocument(path, content)
}

func parseDocument(path string, content []byte) (*document, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	at := func(offset int64) string {
		return fmt.Sprintf("%s: line %d", path, 1+bytes.Count(content[:offset], []byte("\n")))
	}
	var d document
	err := json.Unmarshal(content, &d) // it fills what it can, so a newer file gives its version
	if d.Version > formatVersion {
		return nil, badinput.At(path, "its format version is %d, and this myriad reads up to %d; upgrade myriad", d.Version, formatVersion)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, badinput.At(at(syntax.Offset), "this is not JSON: %w", err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, badinput.At(at(mismatch.Offset), "a model has no %s at this place", mismatch.Value)
	}
	if err != nil {
		return nil, badinput.At(path, "%w", err)
	}
	return &d, nil
}

func (d *document) model() (*Model, error) {
	if d.Version < 1 {
		return nil, errors.New(`it has no "format_version", so it is not a model; write one with myriad export --format json`)
	}
	networks := d.Members
	if len(networks) == 0 {
		networks = []network{d.network}
	}
	m := &Model{Schema: d.Schema, Coding: d.Coding, Encoding: d.Encoding, Graph: d.Graph, Settings: d.Settings, Output: d.Output, Precision: d.Precision}
	m.NonNegative, m.Errors = d.NonNegative, d.Errors
	layers, err := d.layers(networks[0])
	if err != nil {
		return nil, err
	}
	for _, n := range networks {
		member := Member{Run: n.Run, Weights: n.Weights, Share: n.Share}
		if d.Graph == nil {
			own := layers
			if m.Network = layers; n.Own != nil {
				if own, err = d.layers(n); err != nil {
					return nil, err
				}
				member.Network, member.Encoding = own, n.Own.Encoding
			}
			if member.Weights, err = own.Join(n.Layers); err != nil {
				return nil, err
			}
		}
		for _, column := range append(n.InputScaling, n.OutputScaling...) {
			member.Columns = append(member.Columns, engine.Affine(column))
		}
		m.Members = append(m.Members, member)
	}
	_, err = m.parts()
	return m, err
}

// layers is the network that has the shape of a member's weights.
func (d *document) layers(n network) (mlp.Layers, error) {
	weights, own := n.Layers, cmp.Or(n.Own, &design{d.Encoding, d.Activation, d.Shortcuts})
	layers := mlp.Layers{Inputs: d.EncodedWidth(own.Encoding), Outputs: d.Coding.Outputs, Activation: own.Activation, Output: d.Output, Shortcuts: own.Shortcuts}
	for i, layer := range weights {
		if len(layer.Bias) == 0 {
			return layers, fmt.Errorf("layer %d has no units", i+1)
		}
		if i < len(weights)-1 {
			layers.Hidden = append(layers.Hidden, len(layer.Bias))
		}
	}
	return layers, nil
}
