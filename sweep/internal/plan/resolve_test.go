package plan

import (
	"context"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/sweep/internal/network"
	"github.com/myriad/myriad/sweep/spec"
)

// lastOf is all that is planned for the last value of a key, or nil if the method has no use for it.
func lastOf(method spec.Choices, key string, values ...float64) []any {
	choices := maps.Clone(method)
	choices[key] = values
	data := dataset.Spec{Generator: "finnoff:id_7_n", Rows: []int{8, 4, 0}}
	if method["loss"] == "cross-entropy" {
		data.Generator = "artificial:8"
	}
	s, err := Build(context.Background(), &spec.Spec{Data: []dataset.Spec{data}, Network: spec.Choices{"hidden": ""}, Methods: []spec.Choices{choices}})
	if err != nil {
		return nil
	}
	c := len(s.memberships) - 1
	g := s.groups[s.memberships[c].group]
	return []any{s.Plan.Configurations[c].Key, s.Plan.Choices(c), g.settingsOf(s.memberships[c].member), g.fingerprint}
}

func TestAFractionIsOnlyEverASetting(t *testing.T) {
	candidates := []spec.Choices{
		{"optimizer": "scg", "loss": "exponential", "prune": "epsi"},
		{"optimizer": "sgd", "loss": "minimum-variance", "preset": "elimination-adaptive"},
		{"optimizer": "quickprop", "prune": "magnitude", "penalty": "decay"},
		{"prune": "obd", "stop": "none", "loss": "huber"},
		{"loss": "cross-entropy"},
	}
	for _, optimizer := range methods.Optimizers() {
		candidates = append(candidates, spec.Choices{"optimizer": optimizer})
	}
	for _, key := range append(methods.NewCatalogue(nil, nil).Keys(), network.Keys()...) {
		if key.Check(0.75) != nil {
			continue
		}
		tried := false
		for _, method := range candidates {
			if alone := lastOf(method, key.Name, 0.75); alone != nil {
				if diff := cmp.Diff(alone, lastOf(method, key.Name, 0.25, 0.75)); diff != "" {
					t.Errorf("%s is planned otherwise after a neighbour:\n%s", key.Name, diff)
				}
				tried = true
				break
			}
		}
		if !tried {
			t.Errorf("none of the methods here uses %s", key.Name)
		}
	}
}
