package sweep

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/records"
)

// WriteCSV writes a header and a line for each finished run. Text that a spreadsheet would take for a formula gets a leading apostrophe.
func (f *Folder) WriteCSV(w io.Writer) error {
	return f.writeRuns(w, records.NewCSV)
}

// WriteJSON writes one array, with an object for each finished run.
func (f *Folder) WriteJSON(w io.Writer) error {
	return f.writeRuns(w, records.NewJSON)
}

// WriteCurvesCSV is like [Folder.WriteCSV], with a line for each point of each kept learning curve.
func (f *Folder) WriteCurvesCSV(w io.Writer) error {
	return f.writeCurves(records.NewCSV(w, f.fields(pointFields)))
}

// WriteCurvesJSON is like [Folder.WriteJSON], with an object for each point of each kept learning curve.
func (f *Folder) WriteCurvesJSON(w io.Writer) error {
	return f.writeCurves(records.NewJSON(w, f.fields(pointFields)))
}

var (
	outcomeFields = []string{
		"device", "status", "epochs", "gradients", "weights",
		"train_loss", "validation_loss", "test_loss", "train_error", "validation_error", "test_error", "instructions",
	}
	pointFields = []string{"epoch", "gradients", "weights", "train_loss", "validation_loss"}
)

// fields names the fields that say which run a record is of, and then some more.
func (f *Folder) fields(more []string) []string {
	fields := []string{"id", "method", "problem", "seed"}
	for _, axis := range f.stored.Axes {
		// An axis never hides what a run did: the limit on epochs is max_epochs.
		if slices.Contains(outcomeFields, axis) {
			axis = "max_" + axis
		} else if slices.Contains(fields, axis) || slices.Contains(more, axis) { // a user's own key, such as "seed"
			axis = "key_" + axis
		}
		fields = append(fields, axis)
	}
	return append(fields, more...)
}

func (f *Folder) beginRecord(out *records.Writer, r *store.Record) {
	out.Text(r.ID.String())
	out.Text(f.Method(r.Configuration))
	out.Text(f.stored.Problem(r.Configuration).Name)
	out.Numbers(float64(r.Seed))
	for _, value := range f.stored.Configurations[r.Configuration].Values {
		out.Value(value)
	}
}

func (f *Folder) writeRuns(w io.Writer, newWriter func(io.Writer, []string) *records.Writer) error {
	fields, bayesian := outcomeFields, false
	for r := range f.Records() {
		if bayesian = r.EffectiveWeights != 0; bayesian {
			fields = append(slices.Clip(fields), "effective_weights")
			break
		}
	}
	out := newWriter(w, f.fields(fields))
	for r := range f.Records() {
		f.beginRecord(out, &r)
		out.Text(r.Device)
		out.Text(r.Status.String())
		out.Numbers(float64(r.Epochs), r.Gradients, float64(r.Weights), r.Loss[0], r.Loss[1], r.Loss[2], r.Error[0], r.Error[1], r.Error[2])
		if r.Instructions == "" {
			out.Value(nil)
		} else {
			out.Text(r.Instructions)
		}
		if bayesian {
			out.Numbers(cmp.Or(r.EffectiveWeights, math.NaN()))
		}
		if err := out.End(); err != nil {
			return err
		}
	}
	return out.Close()
}

func (f *Folder) writeCurves(out *records.Writer) error {
	for r := range f.Records() {
		if !r.Kept.Has(store.KeptCurve) {
			continue
		}
		details, err := f.Details(r)
		if err != nil {
			return err
		}
		for _, point := range details.Curve {
			f.beginRecord(out, &r)
			out.Numbers(float64(point.Epoch), point.Gradients, float64(point.Weights), point.Train, point.Validation)
			if err := out.End(); err != nil {
				return err
			}
		}
	}
	return out.Close()
}
