package sweep_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/dataset/badinput"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

const fortyRows = "seeds = 2\ndata = {path = 'scg-snns/data.csv', target = 'y'}\n"

// descent moves each weight against its gradient, by pace times a factor.
type descent struct{ factor float64 }

func (d descent) Step(s *kernels.Step) {
	_, g := s.Gradient(s.Weights())
	s.Weights().Set(s.Weights().Sub(g.Mul(s.Setting("pace")).Scale(d.factor)))
}

func ownSpec(t *testing.T, optimizer optim.Optimizer, gate func(*G.Node) (*G.Node, error)) *spec.Spec {
	s := parse(t, fortyRows)
	s.Optimizers = []optim.Kind{optim.Define("descent", optimizer, optim.Choices{"pace": 0.1})}
	s.Graphs = map[string]graph.Network{"gated": graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		return b.Dense(G.Must(G.HadamardProd(b.Dense(x, 4), G.Must(gate(b.Dense(x, 4))))), 1)
	})}
	s.Network, s.Train = spec.Choices{"graph": "gated"}, spec.Choices{"optimizer": "descent", "pace": []float64{0.05, 0.2}, "epochs": 50}
	return s
}

type panicking struct{}

func (panicking) Step(*kernels.Step) { panic("oops") }

func TestOwnOptimizerAndNetwork(t *testing.T) {
	dir, s := t.TempDir(), ownSpec(t, descent{1}, G.Sigmoid)
	checkPredictions(t, run(t, s, dir, sweep.Options{}))
	if _, runs := trained(t, ownSpec(t, descent{1}, G.Sigmoid), dir); runs != 0 {
		t.Errorf("the same code trained %d runs again", runs)
	}
	for _, test := range []struct {
		changed *spec.Spec
		want    string
	}{
		{ownSpec(t, descent{2}, G.Sigmoid), `the code of the optimizer "descent" has changed`},
		{ownSpec(t, descent{1}, G.Tanh), `the code of the graph "gated" has changed`},
		{ownSpec(t, panicking{}, G.Tanh), "oops"},
	} {
		if _, err := sweep.Run(context.Background(), test.changed, dir, sweep.Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// firstRelease is the spec that the first release wrote testdata/first-release from, with descent{1} and G.Sigmoid.
func firstRelease(t *testing.T, seeds int, optimizer optim.Optimizer, gate func(*G.Node) (*G.Node, error)) *spec.Spec {
	s := ownSpec(t, optimizer, gate)
	s.Seeds, s.Network, s.Train = seeds, spec.Choices{"hidden": "3"}, spec.Choices{"epochs": 20, "precision": "float64"}
	s.Methods = []spec.Choices{
		{"optimizer": "scg"}, {"preset": "prune-magnitude", "optimizer": "rprop"},
		{"optimizer": "descent", "pace": []float64{0.05, 0.2}}, {"name": "gated", "graph": "gated"},
	}
	return s
}

func TestAFolderOfTheFirstReleaseResumesWithMoreSeeds(t *testing.T) {
	dir := t.TempDir()
	copyFiles(t, dir, "testdata/first-release")
	before, err := sweep.Open(dir)
	must(t, err)
	for seeds := 3; seeds <= 4; seeds++ { // first in format 1, then in format 2
		for _, edited := range []*spec.Spec{firstRelease(t, seeds, descent{1.01}, G.Sigmoid), firstRelease(t, seeds, descent{1}, G.Tanh)} {
			if _, err := sweep.Run(t.Context(), edited, dir, sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), "has changed") {
				t.Errorf("edited code gave %v", err)
			}
		}
		after, runs := trained(t, firstRelease(t, seeds, descent{1}, G.Sigmoid), dir)
		if runs != 5 || after.Finished() != 5*seeds {
			t.Errorf("it trained %d runs and has %d, want 5 and %d", runs, after.Finished(), 5*seeds)
		}
		now := contents(t, after)
		for line := range strings.Lines(contents(t, before)) {
			if !strings.Contains(now, line) {
				t.Errorf("the folder has lost %s", line)
			}
		}
	}
}

type stepFunc func(s *kernels.Step)

func (f stepFunc) Step(s *kernels.Step) { f(s) }

func TestMisuseOfAnOwnComponentIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	step := func(f stepFunc) func(*spec.Spec) {
		return func(s *spec.Spec) { s.Optimizers[0] = optim.Define("descent", f, optim.Choices{"pace": 0.1}) }
	}
	optimizerKey := func(name string, fallback any) func(*spec.Spec) {
		return func(s *spec.Spec) { s.Optimizers[0].Defaults[name] = fallback }
	}
	networkKey := func(name string) func(*spec.Spec) {
		return func(s *spec.Spec) {
			s.Graphs["gated"] = graph.Tunable{Network: s.Graphs["gated"], Keys: graph.Keys{name: 1}}
		}
	}
	loss := func(keys graph.Keys, build func(b *graph.Builder, output, target *G.Node) *G.Node) func(*spec.Spec) {
		return func(s *spec.Spec) {
			s.Losses, s.Train["loss"] = map[string]graph.Loss{"mine": {Build: build, Keys: keys}}, "mine"
		}
	}
	calls := 0.0
	for want, misuse := range map[string]func(*spec.Spec){
		`"decay" is a key of both`:      optimizerKey("decay", 0.9),
		`"init" is a key of both`:       optimizerKey("init", 0.1),
		`"stop" is a key of both`:       optimizerKey("stop", "never"),
		`"preset" is a key of both`:     optimizerKey("preset", "a"),
		`"name" is a key of both`:       optimizerKey("name", "a"),
		`"hidden" is a key of both`:     networkKey("hidden"),
		`"pace" is a key of both`:       loss(graph.Keys{"pace": 1.0}, powerLoss.Build),
		`"rate" is a key of both`:       networkKey("rate"),
		`key "list" must be a finite`:   optimizerKey("list", []int{1}),
		"network.depth: no method uses": func(s *spec.Spec) { networkKey("depth")(s); s.Network = spec.Choices{"depth": 2} },
		`cannot be named "squared"`:     func(s *spec.Spec) { s.Losses = map[string]graph.Loss{"squared": powerLoss} },
		"two optimizers of your own":    func(s *spec.Spec) { s.Optimizers = append(s.Optimizers, s.Optimizers[0]) },
		"may not call Output":           step(func(s *kernels.Step) { s.Output(s.Epoch()) }),
		"may not call Log":              step(func(s *kernels.Step) { s.Log(1, s.Epoch()) }),
		"not the epoch":                 step(func(s *kernels.Step) { s.Epoch().Set(kernels.Number(0)) }),
		"Gradient takes a vector":       step(func(s *kernels.Step) { s.Gradient(s.Setting("pace")) }),
		"Loss takes a vector":           step(func(s *kernels.Step) { s.Loss(s.Weights().Sum(), kernels.Train) }),
		"Set takes a vector":            step(func(s *kernels.Step) { s.Weights().Set(s.Weights().Sum()) }),
		"Sum takes a vector":            step(func(s *kernels.Step) { s.Setting("pace").Sum() }),
		"statuses that end a run":       step(func(s *kernels.Step) { s.Halt(kernels.Running, s.Epoch()) }),
		`the setting "paec"`:            step(func(s *kernels.Step) { s.Weights().Set(s.Weights().Mul(s.Setting("paec"))) }),
		"Step is traced, not run":       step(func(s *kernels.Step) { calls++; s.Weights().Set(s.Weights().Scale(1 / calls)) }),
		"without random numbers or state": loss(nil, func(b *graph.Builder, output, _ *G.Node) *G.Node {
			calls++
			return G.Must(G.Mul(output, b.Number(calls)))
		}),
		`the key "power" is read as`:     loss(graph.Keys{"power": 2}, powerLoss.Build),
		"does not depend on the network": loss(nil, func(_ *graph.Builder, _, target *G.Node) *G.Node { return target }),
		"makes weights":                  loss(nil, func(b *graph.Builder, output, _ *G.Node) *G.Node { return b.Dense(output, 1) }),
	} {
		s, dir := ownSpec(t, descent{1}, G.Sigmoid), filepath.Join(t.TempDir(), "out")
		misuse(s)
		_, err := sweep.Run(t.Context(), s, dir, sweep.Options{})
		if _, missing := os.Stat(dir); !badinput.Is(err) || !strings.Contains(err.Error(), want) || missing == nil {
			t.Errorf("got %v, want %q and no folder", err, want)
		}
	}
}

func losses(folder *sweep.Folder) (all []float64) {
	for record := range folder.Records() {
		all = append(all, record.Loss[:]...)
	}
	return all
}

func TestOwnNamesDoNotReachMyriadsOwn(t *testing.T) {
	// momentum is heavy-ball descent with its velocity and its factor under any names.
	momentum := func(state, factor string) []float64 {
		s := parse(t, fortyRows+"train = {optimizer = 'own', epochs = 9}")
		s.Optimizers = []optim.Kind{optim.Define("own", stepFunc(func(s *kernels.Step) {
			_, g := s.Gradient(s.Weights())
			velocity := s.Vector(state)
			velocity.Set(velocity.Mul(s.Setting(factor)).Add(g.Scale(0.001)))
			s.Weights().Set(s.Weights().Sub(velocity))
		}), optim.Choices{factor: 0.5})}
		s.Train[factor] = -0.5 // out of the range of myriad's keys of these names
		return losses(run(t, s, t.TempDir(), sweep.Options{}))
	}
	want := momentum("velocity", "factor")
	for state, factor := range map[string]string{"weights": "alpha", "status": "sigma", "epoch": "prune_share", "best": "band", "spent": "budget", "mean": "beta1"} {
		if got := momentum(state, factor); !slices.Equal(got, want) {
			t.Errorf("with the state %q and the key %q the losses are %v, not %v", state, factor, got, want)
		}
	}
}

// powerLoss is the mean of |e|^power.
var powerLoss = graph.Loss{Keys: graph.Keys{"power": 2.0}, Build: func(b *graph.Builder, output, target *G.Node) *G.Node {
	return G.Must(G.Pow(G.Must(G.Abs(G.Must(G.Sub(output, target)))), b.Setting("power")))
}}

// leaky has depth layers of leaky rectifiers.
var leaky = graph.Tunable{Keys: graph.Keys{"leak": 0.1, "depth": 1}, Network: graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
	for range b.Int("depth") {
		x = b.Dense(x, 3)
		x = G.Must(G.Add(G.Must(G.Rectify(x)), G.Must(G.Mul(x, b.Setting("leak")))))
	}
	return b.Dense(x, b.Outputs())
})}

func TestAFileNamesOwnComponentsAndSweepsTheirKeys(t *testing.T) {
	s := parse(t, fortyRows+`
network = {graph = "leaky", leak = [0, 0.25, 0.5], depth = [1, 2]}
train = {optimizer = "descent", pace = 0.05, epochs = 10}`)
	s.Graphs, s.Optimizers = map[string]graph.Network{"leaky": leaky, "unused": leaky}, ownSpec(t, descent{1}, G.Tanh).Optimizers
	folder := run(t, s, t.TempDir(), sweep.Options{})
	checkPredictions(t, folder)
	distinct := map[float64]bool{}
	for record := range folder.Records() {
		distinct[record.Loss[kernels.Train]] = true
		if depth := folder.Choices(record.Configuration)["depth"].(float64); record.Weights != 12*int(depth)+4 {
			t.Errorf("%s has %d weights", folder.Label(record.Configuration), record.Weights)
		}
	}
	if len(distinct) != 12 {
		t.Errorf("12 runs have %d different losses", len(distinct))
	}
}

func TestAnOwnLossIsTrainedAndReported(t *testing.T) {
	s := parse(t, fortyRows+"train = {epochs = 10, precision = 'float64'}\n[[method]]\n[[method]]\nloss = 'power'\npower = [2, 1.5]", "data.scale=none")
	s.Losses = map[string]graph.Loss{"power": powerLoss}
	folder := run(t, s, t.TempDir(), sweep.Options{})
	records := slices.Collect(folder.Records())
	builtIn, square, other := records[0], records[2], records[4]
	if !(math.Abs(square.Error[kernels.Test]/builtIn.Error[kernels.Test]-1) < 1e-6) || other.Error == square.Error {
		t.Errorf("the errors are %v with the squared loss, %v at the power 2 and %v at 1.5", builtIn.Error, square.Error, other.Error)
	}
	if !folder.Criterion(0).ByError {
		t.Error("different losses are compared with each other")
	}
}

func TestAGroupOfWeightsHasItsOwnStart(t *testing.T) {
	s := parse(t, fortyRows+"network = {graph = 'own', init = 0.001}\ntrain.epochs = 0")
	s.Graphs = map[string]graph.Network{"own": graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		gained := G.Must(G.BroadcastHadamardProd(x, b.Starting(1, 0).Weights(1, 3), nil, []byte{0}))
		return b.Dense(b.Starting(-5, 0.5).Dense(gained, 2), 1)
	})}
	folder := run(t, s, t.TempDir(), sweep.Options{})
	for record := range folder.Records() {
		details, err := folder.Details(record)
		must(t, err)
		gains, own, rest := details.Weights[:3], details.Weights[3:11], details.Weights[11:]
		if fmt.Sprint(gains) != "[1 1 1]" || slices.Min(own) < -5.5 || slices.Max(own) > -4.5 || slices.Max(own)-slices.Min(own) < 0.1 ||
			slices.Min(rest) < -0.001 || slices.Max(rest) > 0.001 {
			t.Errorf("the weights start at %v", details.Weights)
		}
	}
}

func TestOwnComponentsThatNoMethodNamesGiveAWarning(t *testing.T) {
	s, notes := ownSpec(t, descent{1}, G.Tanh), ""
	s.Network = nil
	run(t, s, t.TempDir(), sweep.Options{Note: func(line string) { notes += line }})
	if !strings.Contains(notes, "none of the spec's Graphs is trained") || strings.Contains(notes, "Optimizers") {
		t.Errorf("the notes are %q", notes)
	}
}
