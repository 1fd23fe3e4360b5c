//go:build gpu

package cuda_test

import (
	"context"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda"
)

// many is a size of cohort that fills any card, and so gets the narrowest teams.
const many = 1 << 20

// inTurn gives each new model to the next of some backends, as a part of a large cohort.
type inTurn struct {
	// byRows is for training row by row, and backends for the rest.
	backends, byRows []*cuda.Backend
	chosen           map[*program.Model]*cuda.Backend
}

func takeTurns(t *testing.T, mappings ...string) *inTurn {
	b := &inTurn{chosen: map[*program.Model]*cuda.Backend{}}
	for _, mapping := range mappings {
		backend := open(t, cuda.Options{Mapping: mapping})
		if b.byRows = append(b.byRows, backend); mapping != "unit" || len(mappings) == 1 {
			b.backends = append(b.backends, backend)
		}
	}
	return b
}

func (*inTurn) Name() string { return "cuda" }

func (b *inTurn) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	for _, cohort := range cohorts {
		cohort.Planned = many
	}
	model, queue := cohorts[0].Model, &b.backends
	if cohorts[0].Batch == 1 {
		queue = &b.byRows
	}
	if b.chosen[model] == nil {
		b.chosen[model], *queue = (*queue)[0], append((*queue)[1:], (*queue)[0])
	}
	return b.chosen[model].Train(ctx, cohorts...)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	if depth == "" {
		conformance.Run(t, takeTurns(t, "unit", "lane", "tile", "grid"), conformance.Options{Shapes: 3, Brief: true, Seed: 2})
		return
	}
	backends := map[string]engine.Backend{
		"lane": takeTurns(t, "lane"), "unit": takeTurns(t, "unit"), "tile": takeTurns(t, "tile"), "grid": takeTurns(t, "grid"),
		"few": open(t, cuda.Options{}),
	}
	for name, backend := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := conformance.Options{Shapes: 4, Brief: true, Seed: uint64(name[0])}
			if depth == "full" {
				options.Shapes, options.Brief = 21, false
			}
			conformance.Run(t, backend, options)
		})
	}
}
