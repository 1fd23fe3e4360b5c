package methods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/optimizer"
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// A Context is what a configuration needs to know besides its training keys.
type Context struct {
	// Loss is the task's default loss; empty means squared.
	Loss          string
	Targets       Targets
	HasValidation bool
	// Init and Start are the network's keys of those names, or zero.
	Init  float64
	Start []float64
	// ErrorUnit is the data's [engine.Table.ErrorUnit]; 0 means 1.
	ErrorUnit float64
	// Curve asks for a learning curve. It changes no result.
	Curve bool
}

// A Configuration is one way to train, ready to run.
type Configuration struct {
	// Choices holds just the keys that matter to this configuration, with defaults filled in.
	Choices  optim.Choices
	Method   Training
	Settings program.Settings
	Structure
	LossKeys *key.Group
	Epochs   int
	// CompilesNumbers is true for an optimizer made by [optim.Kind.New], which may compile any number into its program.
	CompilesNumbers bool
}

// A Structure is equal for configurations that can share a program, given the same model and starting weights.
type Structure struct {
	// LossVariant lists the choices, other than settings, for the keys of a user's loss.
	Loss, LossVariant string
	Precision         kernels.Precision
	Batch             int
	Shuffle           bool

	scheme scheme
	// optimizer is a built-in optimizer itself. For a user's own it is text: the name, and the choices that Kind.New gets.
	optimizer any
	// settings lists the names of the settings, and marks those that are zero, since zeros are compiled in.
	settings string
}

// Prunes reports whether runs can end with fewer weights than they began with.
func (c *Configuration) Prunes() bool { return c.Method.Policy.Pruning.By != policy.NoPruning }

// Recipe is the configuration applied to a model, which must have its loss, and to so many rows in each part.
func (c *Configuration) Recipe(model *program.Model, counts [3]int) kernels.Recipe {
	return kernels.Recipe{
		Model: model, Method: c.Method, Precision: c.Precision, Batch: c.Batch, Shuffle: c.Shuffle,
		Fixed: program.Zeros(c.Settings), Counts: counts,
	}
}

// Configure resolves the keys of built-in methods. Keys that this configuration has no use for are checked and then left out.
func Configure(choices optim.Choices, context Context) (*Configuration, error) {
	catalogue := NewCatalogue(nil, nil)
	given, keys := map[string]any{}, catalogue.Keys()
	for name, value := range choices {
		given[name] = key.Scalar(value)
		err := errors.New("is not a training key")
		if i := slices.IndexFunc(keys, func(k *key.Key) bool { return k.Name == name }); i >= 0 {
			err = keys[i].Check(given[name])
		}
		if err != nil {
			return nil, &key.Error{Key: name, Err: err}
		}
	}
	return catalogue.Configure(key.NewResolver(given), context)
}

// Configure reads the training keys that a configuration uses. Every number that the resolver then holds becomes a
// setting, including those that it had read before. The error is the resolver's.
func (catalogue *Catalogue) Configure(r *key.Resolver, context Context) (*Configuration, error) {
	c := &Configuration{Choices: r.Choices, Settings: program.Settings{initSetting: context.Init, curveSetting: 1}}
	c.Method.Targets, c.Method.Start, c.Method.Curve = context.Targets, context.Start, context.Curve
	c.Precision, c.Loss = precision.Read(r), catalogue.loss.ReadOr(r, cmp.Or(context.Loss, "squared"))
	decay.Read(r)

	kind, loss := catalogue.kinds[catalogue.optimizer.Read(r)], catalogue.losses[c.Loss]
	c.readOptimizer(r, kind, catalogue.firstMade)
	c.LossVariant, c.LossKeys = loss.Declared.Variant(r.ReadAll(loss.Declared)), loss.Declared
	c.Method.Band, c.Method.LossInUnits = loss.HasBand, loss.OfDifference && !context.Targets.Classes
	if loss.NeedsRows && c.Batch == 1 {
		refuse(r, catalogue.loss.Name, "needs a batch of more than one row")
	}
	if loss.NeedsClasses && !context.Targets.Classes {
		refuse(r, catalogue.loss.Name, "needs a classification")
	}
	c.readLimits(r)
	c.Method.Smooths = loss.Smooths && smoothing.Read(r) > 0
	hasRate := kind.Keys.Find(rate.Name) != nil
	if hasRate {
		c.Method.Schedule = readSchedule(r)
	}
	c.readPolicy(r, context.HasValidation, hasRate)
	if c.Method.UntilLoss && c.Method.LossInUnits && context.ErrorUnit != 0 {
		c.Settings[TargetSetting] /= context.ErrorUnit * context.ErrorUnit
	}
	if c.Method.UntilSolved && !context.Targets.Classes {
		refuse(r, stop.Name, "needs a classification")
	}
	if err := r.Err(); err != nil {
		return nil, err
	}

	for name, value := range r.Choices {
		if number, ok := value.(float64); ok {
			c.Settings[name] = number
		}
	}
	var settings []byte
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		settings = key.Append(settings, name, c.Settings[name] == 0)
	}
	c.scheme, c.settings = c.Method.scheme, string(settings)
	return c, nil
}

func (c *Configuration) readOptimizer(r *key.Resolver, kind *optimizer.Entry, firstMade map[string]optim.Optimizer) {
	c.Method.Optimizer, c.Method.Own = kind.Optimizer, kind.Own
	if kind.Configure != nil {
		c.Method.Optimizer = kind.Configure(r)
	} else {
		r.ReadAll(kind.Keys)
	}
	if size := kind.Keys.Find(batch.Name); size != nil {
		c.Batch, c.Shuffle = key.Of[int]{Key: size}.Read(r), key.Of[bool]{Key: kind.Keys.Find(shuffle.Name)}.Read(r)
	}
	if c.optimizer = c.Method.Optimizer; !kind.Own {
		return
	}
	c.optimizer = kind.Name
	if c.CompilesNumbers = kind.New != nil; !c.CompilesNumbers {
		return
	}
	// New may build a number into the optimizer. It has not if it makes the same one as from the first numbers that it got.
	choices := r.ReadAll(kind.Keys)
	c.Method.Optimizer = kind.New(maps.Clone(choices))
	variant := kind.Name + kind.Keys.Variant(choices)
	if first, seen := firstMade[variant]; !seen {
		firstMade[variant] = c.Method.Optimizer
	} else if !reflect.DeepEqual(first, c.Method.Optimizer) {
		variant = fmt.Sprintf("%s %#v", kind.Name, choices)
	}
	c.optimizer = variant
}

// refuse fails a key whose value makes no sense beside the others, or with the data.
func refuse(r *key.Resolver, name, cause string) {
	r.Fail(name, "%s = %s %s", name, key.Show(r.Choices[name]), cause)
}
