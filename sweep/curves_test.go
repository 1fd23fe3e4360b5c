package sweep_test

import (
	"bytes"
	"encoding/json"
	"math"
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
			if curve[0].Epoch != 1 || last.Epoch != record.Epochs || last.Gradients != record.Gradients ||
				keepsLastWeights && math.Abs(last.TrainLoss/record.Loss[0]-1) > 1e-4 {
				t.Errorf("%s: %+v has the curve %v", stop, record, curve)
			}
		}
	}
}
