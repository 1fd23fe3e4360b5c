package plan

import (
	"fmt"
	"maps"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// maxPrograms is the most combinations of network shape, optimizer and policy in a sweep. Each is compiled apart.
const maxPrograms = 10_000

// A template is a network and a way to train it. With numbers of rows it makes a recipe, and with settings a configuration.
type template struct {
	network *problemNetwork
	// training is the first configuration with this template, and method and rows are its method's index and its rows.
	// The others differ from it only in their settings.
	training *methods.Configuration
	method   int
	rows     [3]int

	// The rest is set by trace.

	recipe     kernels.Recipe
	cost       program.Cost // of an epoch
	matrixCost float64      // as in [Cohort]
	// fingerprint is the hash of the traced program, without its learning curve. It changes with myriad's own code,
	// so it guards checkpoints and has no effect on run ids.
	fingerprint string
	// ownCode has a hash of what each of the user's own components computes, by the key that names the component.
	ownCode map[string]string
}

type templateKey struct {
	network, start string
	structure      methods.Structure
	// rows is set only for a user's optimizer, whose code, and so its runs' ids, may depend on the numbers of rows.
	rows [3]int
}

func (b *builder) template(problem, method int, n *problemNetwork, training *methods.Configuration) (*template, error) {
	key, rows := templateKey{network: n.name, start: n.startHash, structure: training.Structure}, b.Plan.Problems[problem].Rows
	if training.Method.Own {
		key.rows = rows
	}
	if p := b.templates[key]; p != nil {
		return p, nil
	}
	if len(b.templates) == maxPrograms {
		return nil, b.grid.Errorf("", "a sweep may have at most %d combinations of network shape, optimizer, batch size and policy", maxPrograms)
	}
	p := &template{network: n, training: training, method: method, rows: rows}
	b.templates[key] = p
	if training.Method.Own || training.LossKeys.Own || n.Graph != "" {
		return p, b.trace(p) // run ids need ownCode now; other templates wait until every limit has been checked
	}
	return p, nil
}

// trace lowers and traces a program once, which refuses what cannot be trained before anything is written.
func (b *builder) trace(p *template) error {
	if p.fingerprint != "" {
		return nil
	}
	model, err := b.lower(p)
	if err == nil {
		p.recipe, p.ownCode = p.training.Recipe(model.Model, p.rows), maps.Clone(model.ownCode)
		err = p.compile()
	}
	if err != nil {
		return b.grid.Errorf(b.grid.Locate(p.method, ""), "%w", err)
	}
	return nil
}

func (p *template) compile() error {
	recipe, method := p.recipe, p.training.Method
	method.Curve = false
	recipe.Method = method
	traced, err := kernels.Compile(recipe, kernels.Options{})
	if err != nil {
		return err
	}
	p.fingerprint, p.cost = store.ContentName([]byte(traced.String())), traced.Cost
	if traced.UsesMatrices() {
		p.matrixCost = max(traced.Cost.Most, 1)
	}
	if !method.Own {
		return nil
	}
	for _, v := range traced.Variables() {
		if _, declared := p.training.Settings[v.Name]; v.Kind == expr.Setting && !declared {
			return fmt.Errorf("the optimizer uses the setting %q, so its defaults must give that key a number", v.Name)
		}
	}
	p.ownCode["optimizer"] = traced.OwnCode
	again, err := kernels.Compile(recipe, kernels.Options{})
	if err == nil && again.OwnCode != traced.OwnCode {
		return fmt.Errorf("the optimizer %s; Step is traced, not run, so keep what changes in s.Scalar or s.Vector", notRepeatable)
	}
	return err
}

const notRepeatable = "computes something else each time that its Go code is called"

// A loweredModel is a network and a loss, with the hashes of those that are the user's own.
type loweredModel struct {
	*program.Model
	ownCode map[string]string
}

type modelKey struct{ network, loss, lossVariant string }

func (b *builder) lower(p *template) (lowered loweredModel, err error) {
	key := modelKey{p.network.name, p.training.Loss, p.training.LossVariant}
	if lowered, known := b.models[key]; known {
		return lowered, nil
	}
	definition := p.network.definition
	definition.Loss, definition.OwnLosses, definition.Choices = p.training.Loss, b.spec.Losses, p.training.Choices
	if lowered.Model, err = graph.Lower(definition); err != nil {
		return lowered, err
	}
	if err := lowered.ClipInputs(p.network.Inputs.Clip()); err != nil {
		return lowered, err
	}
	if p.network.weighted {
		if err := lowered.WeighRows(); err != nil {
			return lowered, err
		}
	}
	lowered.ownCode = map[string]string{}
	if p.network.Graph != "" || p.training.LossKeys.Own {
		network, loss, err := definition.Digests()
		if err != nil {
			return lowered, err
		}
		if networkAgain, lossAgain, _ := definition.Digests(); networkAgain != network || lossAgain != loss {
			return lowered, fmt.Errorf("the network or the loss %s; build it without random numbers or state", notRepeatable)
		}
		if p.network.Graph != "" {
			lowered.ownCode["graph"] = network
		}
		if p.training.LossKeys.Own {
			lowered.ownCode["loss"] = loss
		}
	}
	b.models[key] = lowered
	return lowered, nil
}
