package dataset

import (
	"math"

	public "github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// What users describe their data with.
type (
	Spec   = public.Spec
	Column = public.Column
	Source = public.Source
	Task   = public.Task
)

// The tasks.
const (
	Classification = public.Classification
	Regression     = public.Regression
)

// Check finds the faults that show without reading any data. [Load] calls it.
// An error's Place is the key at fault, such as "data.split".
func Check(s *Spec) error {
	file, generated := s.Path != "", s.Generator != ""
	switch {
	case count(file, generated, s.Columns != nil) != 1:
		return badinput.At("data", "give either path or generator")
	case !generated && len(s.Target) == 0:
		return badinput.At("data", "target must name the column to predict")
	case s.Task != "" && s.Task != Classification && s.Task != Regression:
		return badinput.At("data.task", `%q is neither "classification" nor "regression"`, s.Task)
	case s.Scale != "" && s.Scale != "standard" && s.Scale != "none":
		return badinput.At("data.scale", `%q is neither "standard" nor "none"`, s.Scale)
	case s.ClassWeight != "" && s.ClassWeight != balanced:
		return badinput.At("data.class_weight", `%q is not "balanced"; for weights of your own, use weight_column`, s.ClassWeight)
	case s.Decimal != "" && s.Decimal != "." && s.Decimal != ",":
		return badinput.At("data.decimal", `%q is neither "." nor ","`, s.Decimal)
	case s.Rows != nil && !generated:
		return badinput.At("data.rows", "only a generator takes numbers of rows; use split")
	case generated && describesColumns(s):
		return badinput.At("data.generator", "a generator makes its own columns: it takes only name, task, split, folds, rows, seed and scale")
	}
	if _, err := table.Decoder(s.Encoding); err != nil {
		return badinput.At("data.encoding", "%w", err)
	}
	return checkSplit(s)
}

func describesColumns(s *Spec) bool {
	lists := len(s.Target) + len(s.Ignore) + len(s.Categorical) + len(s.Numeric) + len(s.Missing) + len(s.NotMissing)
	return lists > 0 || s.CaseSensitive || s.KeepTotals || s.SplitCopies || s.Decimal+s.Encoding+s.Sheet+s.SplitColumn+s.GroupColumn+s.TimeColumn+s.WeightColumn+s.ClassWeight != ""
}

func checkSplit(s *Spec) error {
	switch {
	case s.Folds < 0 || s.Folds == 1:
		return badinput.At("data.folds", "%d is out of range: there must be at least 2 folds", s.Folds)
	case s.SplitColumn != "" && count(s.Split != nil, s.Folds != 0, s.GroupColumn != "", s.TimeColumn != "") > 0:
		return badinput.At("data.split_column", "it fixes every row's part, so split, folds, group_column and time_column cannot stand beside it")
	case s.TimeColumn != "" && (s.Folds != 0 || s.GroupColumn != ""):
		return badinput.At("data.time_column", "a split by time cannot also have folds or group_column")
	case s.Rows != nil && s.Split != nil:
		return badinput.At("data.rows", "give either rows or split")
	case s.Rows != nil && (len(s.Rows) != 3 || s.Rows[0] < 1 || min(s.Rows[1], s.Rows[2]) < 0):
		return badinput.At("data.rows", "%v must be three numbers of rows (train, validation, test), the first above 0", s.Rows)
	case s.Split == nil:
		return nil
	case len(s.Split) != 3:
		return badinput.At("data.split", "%v must be three shares: train, validation, test", s.Split)
	case !(s.Split[0] > 0 && s.Split[1] >= 0 && s.Split[2] >= 0):
		return badinput.At("data.split", "%v is out of range: the training share must be above 0, and no share negative", s.Split)
	case math.Abs(s.Split[0]+s.Split[1]+s.Split[2]-1) > 0.011: // admits 0.33 three times
		return badinput.At("data.split", "the shares %v must add up to 1", s.Split)
	}
	return nil
}

// sharesOf is the split, or else the given default, scaled to add up to exactly 1.
func sharesOf(s *Spec, otherwise [3]float64) [3]float64 {
	if s.Split == nil {
		return otherwise
	}
	sum := s.Split[0] + s.Split[1] + s.Split[2]
	return [3]float64{s.Split[0] / sum, s.Split[1] / sum, s.Split[2] / sum}
}

func count(conditions ...bool) (n int) {
	for _, condition := range conditions {
		if condition {
			n++
		}
	}
	return n
}
