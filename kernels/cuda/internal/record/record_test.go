package record_test

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

func layOut(t *testing.T) *record.Layout {
	problem := conformance.Problem{Layers: mlp.Layers{Inputs: 2, Outputs: 1, Output: "linear"}, Counts: [3]int{2, 0, 1}}
	_, recipe := problem.Configure(t, nil, nil)
	compiled, err := kernels.Compile(recipe, kernels.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return record.New(recipe, compiled)
}

func TestLinesAreTheSameInAnyPieces(t *testing.T) {
	layout := layOut(t)
	data := &engine.Data{
		Table:   &engine.Table{Inputs: 2, Targets: 1, Values: []float64{1, 2, 3, 4, math.NaN(), 6, 7, 8, 9}, Origin: []float64{100, 0, 0}},
		Rows:    [3][]int32{{2, 1}, nil, {0}},
		Columns: []engine.Affine{{Shift: 1, Scale: 2}, {Scale: 1, Fill: -5}, {Shift: 3, Scale: 0.25}},
	}
	want := []float32{4, 0, 0, 0, 12, 8, 1.5, 0, 6, -5, 0.75, 0, 0, 2, 0, 0}
	for cut := 1; cut <= layout.DataRows(); cut++ {
		lines, got := make([]byte, layout.DataRows()*layout.RowSize()), make([]float32, len(want))
		layout.EncodeRows(lines[:cut*layout.RowSize()], data, 0)
		layout.EncodeRows(lines[cut*layout.RowSize():], data, cut)
		if _, err := binary.Decode(lines, binary.LittleEndian, got); err != nil || !slices.Equal(got, want) {
			t.Errorf("cut at line %d: %v, %v", cut, got, err)
		}
	}
}

func TestAnotherProgramsCheckpointIsNotTaken(t *testing.T) {
	layout := layOut(t)
	own := layout.Checkpoint(make([]byte, layout.SlotSize()))
	if logged, ok := layout.Logged(append(own, 1, 2)); !ok || logged != 2 {
		t.Errorf("its own checkpoint gives %d, %v", logged, ok)
	}
	for _, other := range [][]float64{nil, own[:len(own)-1], append([]float64{own[0] + 1}, own...), append(own, make([]float64, 1e5)...)} {
		if _, ok := layout.Logged(other); ok {
			t.Errorf("a checkpoint of %d numbers is taken", len(other))
		}
	}
}
