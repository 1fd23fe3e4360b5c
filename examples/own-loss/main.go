// Command own-loss fits two quantiles of a target, with a loss that myriad lacks. The spec is an ordinary TOML file,
// which names the loss and sweeps its key. Run it in this folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// pinball is q·r + max(−r, 0) for each residual r, whose mean is least where a share q of the targets lie below the outputs.
func pinball(b *graph.Builder, output, target *G.Node) *G.Node {
	residual := G.Must(G.Sub(target, output))
	return G.Must(G.Add(G.Must(G.Mul(residual, b.Setting("quantile"))), G.Must(G.Rectify(G.Must(G.Neg(residual))))))
}

func run() error {
	dir, err := os.MkdirTemp("", "own-loss")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary

	s, err := spec.Read("sweep.toml")
	if err != nil {
		return err
	}
	s.Losses = map[string]graph.Loss{"pinball": {Build: pinball, Keys: graph.Keys{"quantile": 0.5}}}
	folder, err := sweep.Run(context.Background(), s, dir, sweep.Options{})
	if err != nil {
		return err
	}
	for run := range folder.Records() {
		if run.Seed > 0 {
			continue
		}
		model, err := folder.Model(sweep.ModelChoice{Run: run.ID.String(), Ensemble: true})
		if err != nil {
			return err
		}
		predictions, err := model.Predict(context.Background(), [][]float64{make([]float64, 10)})
		if err != nil {
			return err
		}
		fmt.Printf("%s: about %.0f at the origin\n", folder.Label(run.Configuration), predictions.Values[0][0])
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
