package sweep_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/sweep"
)

func TestCurvesHaveBothEnds(t *testing.T) {
	for _, stop := range []string{"none", "patience:1", "loss:0.3"} {
		s := parse(t, small, "train.epochs=43", "train.check_every=3", "train.stop="+stop, "keep.curves=4")
		folder := run(t, s, t.TempDir(), sweep.Options{Device: "cpu"})
		var asJSON, asCSV bytes.Buffer
		must(t, folder.WriteCurvesJSON(&asJSON))
		must(t, folder.WriteCurvesCSV(&asCSV))
		type point struct {
			ID        string
			Epoch     int
			Gradients float64
			TrainLoss float64 `json:"train_loss"`
		}
		var points []point
		must(t, json.Unmarshal(asJSON.Bytes(), &points))
		curves := map[string][]point{}
		for _, p := range points {
			if curve := curves[p.ID]; curve != nil && curve[len(curve)-1].Epoch >= p.Epoch {
				t.Errorf("%s: epoch %d follows %v", stop, p.Epoch, curve)
			}
			curves[p.ID] = append(curves[p.ID], p)
		}
		if lines := strings.Count(asCSV.String(), "\n"); len(curves) != 16 || lines != 1+len(points) {
			t.Fatalf("%s: %d curves have %d points, and %d lines of CSV", stop, len(curves), len(points), lines)
		}
		for record := range folder.Records() {
			curve := curves[record.ID.String()]
			if record.Seed >= 4 {
				continue
			}
			last := curve[len(curve)-1]
			keepsLastWeights := stop != "patience:1" && folder.Choices(record.Configuration)["stop"] == stop
			if curve[0].Epoch != 0 || curve[1].Epoch != 1 || last.Epoch != record.Epochs || last.Gradients != record.Gradients ||
				keepsLastWeights && math.Abs(last.TrainLoss/record.Loss[0]-1) > 1e-4 {
				t.Errorf("%s: %+v has the curve %v", stop, record, curve)
			}
		}
	}
}

// The epochs of lm differ in cost, since it takes a new matrix only after a move.
func TestAPointIsTheRecordOfARunThatEndsThere(t *testing.T) {
	first := func(epochs int) (*sweep.Folder, sweep.Record) {
		const spec = "seeds = 1\ndata.generator = 'finnoff:sin_3_n'\nnetwork.hidden = '5'\ntrain = { optimizer = 'lm', stop = 'none' }"
		folder := run(t, parse(t, spec, fmt.Sprint("train.epochs=", epochs)), t.TempDir(), sweep.Options{Device: "cpu"})
		return folder, slices.Collect(folder.Records())[0]
	}
	folder, whole := first(12)
	details, err := folder.Details(whole)
	must(t, err)
	if len(details.Curve) < 6 || details.Curve[0].Epoch != 0 || details.Curve[1].Gradients < 1.05*whole.Gradients/12 {
		t.Fatalf("%+v has the curve %v, which should begin at 0, with an epoch that costs more than the mean", whole, details.Curve)
	}
	for _, point := range details.Curve {
		if _, ended := first(point.Epoch); point.Gradients != ended.Gradients || math.Abs(point.Train/ended.Loss[0]-1) > 1e-6 {
			t.Errorf("the curve has %+v, and a run that ends there %+v", point, ended)
		}
	}
}
