package cpu

import (
	"errors"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/machine"
	"github.com/myriad/myriad/kernels/cpu/internal/vm"
)

func (b *backend) Program(recipe kernels.Recipe) (*program.Program, error) {
	config, err := plan(recipe, b.sets[recipe.Precision])
	return config.Program, err
}

// plan chooses a layout and compiles the program. It looks only at a run's own shape, never at how many runs there
// are, so that a run gives the same bits in any company.
func plan(recipe kernels.Recipe, set *vm.Set) (config machine.Config, err error) {
	if set == nil || recipe.Counts[kernels.Train] == 0 {
		return config, errors.New("a cohort needs a precision and some training rows")
	}
	config = machine.Config{Recipe: recipe, Set: set, RunsInLanes: wantsRunsInLanes(recipe, set)}
	if rows := recipe.Counts[kernels.Train]; recipe.Shuffle && recipe.BatchRows() < rows {
		config.Shuffler = program.NewShuffler(rows)
	}
	options := kernels.Options{Predicated: config.RunsInLanes, KeepProducts: wantsKeptProducts(recipe, set)}
	if config.Program, err = kernels.Compile(recipe, options); errors.Is(err, program.ErrPredicatedMatrices) {
		config.RunsInLanes, options.Predicated = false, false // a matrix fills the lanes with its columns
		config.Program, err = kernels.Compile(recipe, options)
	}
	return config, err
}

// wantsRunsInLanes holds where a batch would leave lanes empty, or is so short that a small network would spend its time
// between products. The weights of all lanes together must stay in a cache; the emptier the lanes would be, the slower
// that cache may be.
func wantsRunsInLanes(recipe kernels.Recipe, set *vm.Set) bool {
	batch, bytes := recipe.BatchRows(), recipe.Model.Weights*set.VectorBytes
	return (batch < set.Lanes() && bytes <= max(1<<20, 8<<20/batch)) || (batch <= 2*set.Lanes() && bytes <= 32<<10)
}

// wantsKeptProducts holds where fetching two numbers for each unit and row is cheaper than multiplying all its inputs again.
func wantsKeptProducts(recipe kernels.Recipe, set *vm.Set) bool {
	bytes := 2 * expr.NetInputs(recipe.Model.Net)[0].Width * recipe.Counts[kernels.Train] * set.ElementBytes
	inputs := recipe.Model.Inputs
	return (inputs >= 6 && bytes <= 512<<10) || (inputs >= 32 && bytes <= 256<<20)
}
