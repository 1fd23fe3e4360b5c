package reference_test

import (
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/optim"
)

func TestSNNS(t *testing.T) { conformance.SNNS(t, reference.Backend{}) }

func TestRefusesByNameWhatGradCannotGive(t *testing.T) {
	p := conformance.Problem{Layers: mlp.Layers{Inputs: 2, Outputs: 1, Output: "tanh"}, Counts: [3]int{5, 5}}
	for want, choices := range map[string]optim.Choices{
		"exact curvature":         {"curvature": "exact"},
		"prime offset":            {"optimizer": "quickprop", "prime_offset": 0.1},
		"diagonal of the Hessian": {"prune": "obd"},
		"couples the rows":        {"prune": "statistical", "loss": "minimum-variance"},
	} {
		_, recipe := p.Configure(t, choices, nil)
		if err := reference.Check(recipe); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", choices, err, want)
		}
	}
}
