package sweep

import (
	"iter"

	"github.com/myriad/myriad/internal/store"
)

// A Record is a finished run. Its Configuration and Seed say which, and its Status, Epochs, Gradients and Weights how it ended.
// Rows, Loss and Error have a value for the training, validation and test rows.
type Record = store.Record

// Details are what was kept of a run beside its record: its Weights, and the points of its learning Curve.
type Details = store.Details

// Records yields the finished runs by configuration, then by seed.
func (f *Folder) Records() iter.Seq[Record] { return f.stored.Records() }

// Details reads a run's weights and learning curve. A part that was not kept is nil.
func (f *Folder) Details(run Record) (*Details, error) { return f.stored.Details(run) }

// Label names configuration c within its problem, as in "adam hidden=8x4 rate=0.01".
func (f *Folder) Label(c int) string { return f.stored.Label(c) }

// Method is the name of the method of configuration c.
func (f *Folder) Method(c int) string { return f.stored.Method(c) }

// Choices returns every [network] and [train] key that configuration c uses, with the defaults filled in.
func (f *Folder) Choices(c int) map[string]any { return f.stored.Choices(c) }

// ProblemName is the name of the data set of configuration c.
func (f *Folder) ProblemName(c int) string { return f.stored.Problem(c).Name }

// Planned is the number of runs in the whole sweep. A race has none for a configuration after it drops out.
func (f *Folder) Planned() int {
	if standings := f.standings(); standings.droppedOut != nil {
		return f.Finished() + standings.missing
	}
	return f.stored.Planned()
}

// Finished is the number of runs that have a record.
func (f *Folder) Finished() int { return f.stored.Finished() }

// Complete reports whether every planned run has a record.
func (f *Folder) Complete() bool { return f.Finished() == f.Planned() }
