package cpu

import (
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/machine"
)

func (b *backend) Footprint(recipe kernels.Recipe) (engine.Footprint, error) {
	config, err := plan(recipe, b.sets[recipe.Precision])
	if err != nil {
		return engine.Footprint{}, err
	}
	config.Threads = b.threads
	f := engine.Footprint{Runs: config.Slots()}
	train, weights := int64(recipe.Counts[kernels.Train]), int64(recipe.Model.Weights)
	rowLists := 4 * (2*train + int64(recipe.Counts[kernels.Validation]+recipe.Counts[kernels.Test]))
	if config.RunsInLanes {
		f.Thread, f.Run = machine.Bytes(config, machine.Training), 4*train
		config.RunsInLanes = false
		f.Thread += rowLists + machine.Bytes(config, machine.Finishing)
	} else {
		f.Thread = rowLists + machine.Bytes(config, machine.Training, machine.Finishing)
	}
	if config.Shuffler != nil {
		f.Thread += 24 * train
	}
	// A run's result is in float64. So is its state on the way to a checkpoint, which is then encoded.
	f.Thread += 8 * weights
	for _, v := range config.Program.State() {
		f.Thread += 2 * 8 * int64(v.Numbers(recipe.Model.Weights))
	}
	return f, nil
}

func (b *backend) FootprintBound(recipe kernels.Recipe) engine.Footprint {
	const caches, vectors, perRow = 32 << 20, 512, 256
	set, model := b.sets[recipe.Precision], recipe.Model
	f := engine.Footprint{Runs: 1}
	if wantsRunsInLanes(recipe, set) {
		f.Runs = set.Lanes()
	}
	rows := int64(recipe.Counts[0] + recipe.Counts[1] + recipe.Counts[2])
	features := int64(model.Inputs + model.Targets() + 2*expr.NetInputs(model.Net)[0].Width)
	f.Thread = caches + int64(set.ElementBytes)*(vectors*int64(f.Runs*model.Weights)+rows*features) + perRow*rows
	return f
}
