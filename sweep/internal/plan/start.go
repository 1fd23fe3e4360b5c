package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/sweep/internal/network"
	"github.com/myriad/myriad/sweep/model"
)

// A start is a file of first weights, or the lack of one, with the defaults that it gives to the [network] keys.
type start struct {
	layers []mlp.Layer
	shape  network.Shape
}

// A startKey is a problem and the value of the key start, which is "" if there is none.
type startKey struct {
	problem int
	path    string
}

func (b *builder) start(from startKey) (*start, error) {
	if s := b.starts[from]; s != nil {
		return s, nil
	}
	data := b.Problems[from.problem]
	s := &start{shape: network.DefaultShape(data.DefaultOutput())}
	if from.path != "" {
		file, err := model.ReadStart(b.spec.Path(from.path))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(checkOrder(file.Schema.ColumnNames(), data.ColumnNames()), checkOrder(file.Schema.Targets, data.Targets)); err != nil {
			return nil, err
		}
		s.layers, s.shape.Shortcuts = file.Layers, file.Shortcuts
		s.shape.Activation, s.shape.Output = cmp.Or(file.Activation, s.shape.Activation), cmp.Or(file.Output, s.shape.Output)
		s.shape.Inputs = cmp.Or(file.Encoding, s.shape.Inputs)
		if len(file.Layers) > 0 {
			var hidden []int
			for _, layer := range file.Layers[:len(file.Layers)-1] {
				hidden = append(hidden, len(layer.Bias))
			}
			s.shape.Hidden = network.FormatHidden(hidden)
		}
	}
	b.starts[from] = s
	return s, nil
}

// weightsFor returns the file's weights as one vector, if they fit the shape.
func (s *start) weightsFor(shape network.Shape, inputs, outputs int) ([]float64, error) {
	if shape.Graph != "" {
		return nil, errors.New("it holds layers, so it cannot start a network of your own")
	}
	return shape.Layers(inputs, outputs).Join(s.layers)
}

// checkOrder refuses weights that would land on the wrong column. Columns of other names may take them over.
func checkOrder(trained, now []string) error {
	for i, name := range trained {
		if i < len(now) && now[i] != name && slices.Contains(now, name) {
			return fmt.Errorf("its weights for %q would go to %q; put the columns in the order of the model's", name, now[i])
		}
	}
	return nil
}
