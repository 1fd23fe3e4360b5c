package auto

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/internal/dataset"
)

func TestTheSearchShrinksWithTheWork(t *testing.T) {
	all := []string{"linear", "adam-bins", "muon-deep", "muon-bins", "muon-wide", "adam-sparse", "lbfgs", "lbfgs-bins", "bayesian"}
	for _, c := range []struct {
		rows, inputs int
		limit        time.Duration
		want         []string
	}{
		{500, 8, 0, all},
		{500, 50, 0, all[:8]},
		{1_000_000, 10, 0, all[:6]},
		{1_000_000, 20, 0, []string{"linear", "muon-deep", "muon-wide"}},
		{1_000_000, 10, time.Second, []string{"linear", "muon-deep"}},
	} {
		p := &dataset.Problem{Rows: c.rows, Schema: dataset.Schema{Task: dataset.Regression, Inputs: make([]dataset.Input, c.inputs), Targets: []string{"y"}}}
		var names []string
		for _, method := range methods(p, c.limit) {
			if names = append(names, method["name"].(string)); method["epochs"].(int) < 1 {
				t.Errorf("%+v: %v has no epochs", c, method)
			}
		}
		if diff := cmp.Diff(c.want, names); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c, diff)
		}
	}
}
