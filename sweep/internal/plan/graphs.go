package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
)

// ErrNoGraph says that a folder lacks a user's own network.
var ErrNoGraph = errors.New("the folder does not hold it; run the sweep's program again, which stores it and trains nothing anew")

// Graphs gives the lowered network and loss of each configuration in a folder. It is safe for concurrent use.
type Graphs struct {
	Folder *store.Snapshot
	// Own holds the networks that were written in Go. Only a folder of format 1 needs them.
	Own map[string]graph.Network

	mutex sync.Mutex
	// recent holds models by name, or in format 1 by family, up to about recentNumbers numbers in all.
	recent  map[string]*program.Model
	numbers int
}

const recentNumbers, numbersBesideWeights = 10_000_000, 2_000

// Of returns the model of configuration c, which callers must not change, and the values of its settings.
// Where the folder lacks the model, it is lowered again from the configuration's choices.
func (g *Graphs) Of(c int) (*program.Model, program.Settings, error) {
	model, err := g.model(c)
	if err != nil {
		return nil, nil, err
	}
	settings := program.Settings{}
	for _, name := range model.Settings {
		settings[name], _ = g.Folder.Choice(c, name).(float64)
	}
	return model, settings, nil
}

func (g *Graphs) model(c int) (*program.Model, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	name := cmp.Or(g.Folder.Family(c).Graph, strconv.Itoa(g.Folder.Configurations[c].Family))
	if model := g.recent[name]; model != nil {
		return model, nil
	}
	model, err := g.Folder.Graph(c)
	if model == nil && err == nil {
		model, err = g.lowerAgain(c)
	}
	if err != nil {
		return nil, err
	}
	if g.recent == nil || g.numbers > recentNumbers {
		g.recent, g.numbers = map[string]*program.Model{}, 0
	}
	g.recent[name], g.numbers = model, g.numbers+numbersBesideWeights+model.Weights
	return model, nil
}

func (g *Graphs) lowerAgain(c int) (*program.Model, error) {
	choices := g.Folder.Choices(c)
	layers, err := Layers(choices, g.Folder.Problem(c).Width(), g.Folder.Family(c).Coding.Outputs)
	if err != nil {
		return nil, err
	}
	loss, _ := choices["loss"].(string)
	definition := layers.Definition(loss)
	if name, own := choices["graph"].(string); own {
		if definition.Network = g.Own[name]; definition.Network == nil {
			return nil, fmt.Errorf("the network %q was written in Go, and %w", name, ErrNoGraph)
		}
	}
	return graph.Lower(definition)
}
