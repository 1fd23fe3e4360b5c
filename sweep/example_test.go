package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// disc is points on a grid, labelled by whether they lie in a circle.
func disc() (points [][]float64, labels []string) {
	for x := -1.0; x <= 1; x += 0.125 {
		for y := -1.0; y <= 1; y += 0.125 {
			label := "outside"
			if x*x+y*y < 0.6 {
				label = "inside"
			}
			points, labels = append(points, []float64{x, y}), append(labels, label)
		}
	}
	return points, labels
}

func ExampleTrain() {
	ctx := context.Background()
	data, err := dataset.FromLabels(disc())
	if err != nil {
		log.Fatal(err)
	}
	model, err := sweep.Train(ctx, spec.Default(data), sweep.Options{})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(ctx, [][]float64{{0.1, -0.2}, {0.9, 0.9}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predictions.Labels)
	// Output: [inside outside]
}

func ExampleRun() {
	dir, err := os.MkdirTemp("", "parity")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary

	folder, err := sweep.Run(context.Background(), &spec.Spec{
		Seeds:   16,
		Data:    []dataset.Spec{{Generator: "parity:3"}},
		Network: spec.Choices{"hidden": []string{"", "6"}},
		Train:   spec.Choices{"optimizer": "scg", "epochs": 200},
	}, dir, sweep.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(folder.Finished(), "runs")
	for _, leader := range folder.Leaders(0, 2) {
		fmt.Println(folder.Label(leader.Configuration))
	}
	// Output:
	// 32 runs
	// scg hidden=6
	// scg linear
}

func ExampleLoadModel() {
	model, err := sweep.LoadModel("testdata/format-1", sweep.ModelChoice{Ensemble: true})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(context.Background(), [][]float64{{-0.664, -0.437, 0.568}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d networks say %.1f\n", len(model.Members), predictions.Values[0][0])
	// Output: 2 networks say 0.7
}
