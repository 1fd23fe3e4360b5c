package dataset

import (
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// A Schema maps a user's columns to a table's, and a network's outputs back to the user's names and labels.
type Schema struct {
	Task   Task    `json:"task"`
	Inputs []Input `json:"inputs"`
	// Targets names the target columns.
	Targets []string `json:"targets"`
	// TargetTimes has, for each target that is a time, what [Input.Time] says of an input.
	TargetTimes map[string]string `json:"target_times,omitempty"`
	// Classes holds a classification's labels, in the order of the outputs.
	// Where several targets are one-of-n classes, their names are the labels.
	Classes []string `json:"classes,omitempty"`
	// WeightColumn names the column that held the rows' weights, if one did.
	WeightColumn string `json:"weight_column,omitempty"`
	// Missing, NotMissing, CaseSensitive and KeepTotals are those of the [Spec].
	Missing       []string `json:"missing,omitempty"`
	NotMissing    []string `json:"not_missing,omitempty"`
	CaseSensitive bool     `json:"case_sensitive,omitempty"`
	KeepTotals    bool     `json:"keep_totals,omitempty"`
	// MissingCommas is true where the numbers among Missing have decimal commas, as the data's had.
	MissingCommas bool `json:"missing_commas,omitempty"`
	// DecimalCommas is true where the spec set that mark. New rows then need it again to say what "1.234" is.
	DecimalCommas bool `json:"decimal_commas,omitempty"`
}

// An Input is one of the user's columns. It is one column of the table, or one 0/1 column for each category.
// A category that is not listed is 0 in all of them, and a missing value is NaN in all of them.
// Where a column is only ticked or left blank, blank is the category "".
type Input struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
	// Time is set where the number is a time in seconds. It is "clock" for a time of day, "duration", or "two-parts" for
	// durations like 12:30, taken as hours and minutes. For seconds since 1970 it is "day-first" or "month-first",
	// which say what 01/02/2024 is, or else "date".
	Time string `json:"time,omitempty"`

	// Range is the least and the greatest number in the data, and Whole is true where none had a fraction.
	Range *[2]float64 `json:"range,omitempty"`
	Whole bool        `json:"whole,omitempty"`
	// Gaps is true where some of the numbers were missing.
	Gaps bool `json:"gaps,omitempty"`
	// Decimal is the mark with which the data wrote this column's numbers, or empty where nothing showed it.
	Decimal string `json:"decimal,omitempty"`

	// Codes is true where the categories were numbers such as 007, among which "-" or "None" is a missing value.
	Codes bool `json:"codes,omitempty"`
	// CaseSensitive is true where the data showed that "Aa" and "aa" are different categories of this column.
	CaseSensitive bool `json:"case_sensitive,omitempty"`
	// Spellings holds the data's other ways to write the categories or a missing value, and Padding the space before and after them.
	Spellings []string    `json:"spellings,omitempty"`
	Padding   [][2]string `json:"padding,omitempty"`
}

func (in Input) mark() byte { return (in.Decimal + "\x00")[0] }

// Width is the number of table columns that the input takes.
func (in Input) Width() int { return max(1, len(in.Categories)) }

// Width is the number of table columns that the inputs take.
func (s *Schema) Width() (width int) {
	for _, input := range s.Inputs {
		width += input.Width()
	}
	return width
}

// ColumnNames names each of those columns: "age", "colour=red".
func (s *Schema) ColumnNames() []string {
	var names []string
	for _, input := range s.Inputs {
		if len(input.Categories) == 0 {
			names = append(names, input.Name)
		}
		for _, category := range input.Categories {
			names = append(names, input.Name+"="+category)
		}
	}
	return names
}

func (s *Schema) missingWords() []string {
	usual := slices.DeleteFunc(slices.Clone(table.UsualMissing), func(word string) bool { return table.IsAmong(word, s.NotMissing) })
	return slices.Concat([]string{""}, usual, s.Missing)
}

// MissingNumbers lists the numbers, such as −999, that stand for a missing value.
func (s *Schema) MissingNumbers() []float64 {
	return table.NumbersAmong(s.Missing, ".,"[count(s.MissingCommas)])
}

// isFiller is true of a word such as "-" or "None", which among numbers is a missing value.
func (s *Schema) isFiller(word string) bool {
	return table.IsFiller(word) && !table.IsAmong(word, s.NotMissing)
}

// A Coding is how targets are laid out for one kind of output unit.
type Coding struct {
	// Outputs is the number of target columns. Two classes may share one, where High is the second class.
	Outputs int `json:"outputs"`
	// Low and High are a classification's targets for no and yes. In a regression they bound a
	// squashing output unit, and are both 0 for a linear one.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// OutputUnits lists the output units that have a coding.
var OutputUnits = []string{"linear", "softmax", "sigmoid", "tanh"}

// Coding is the layout of the targets for an output unit; "" is [Problem.DefaultOutput].
func (p *Problem) Coding(output string) (Coding, error) {
	if output == "" {
		output = p.DefaultOutput()
	}
	coding := Coding{Outputs: len(p.Classes), High: 1}
	switch {
	case !slices.Contains(OutputUnits, output):
		return coding, badinput.Errorf("output %q is not one of %s", output, table.List(OutputUnits))
	case p.signed && (output == "softmax" || output == "sigmoid"):
		return coding, badinput.Errorf(`%s has one ±1 target, which needs output "tanh" or "linear", not %q`, p.Name, output)
	case p.signed:
		return Coding{Outputs: 1, Low: -1, High: 1}, nil
	case p.Task == Regression && output == "softmax":
		return coding, badinput.Errorf(`output "softmax" needs classes, but %s is a regression`, p.Name)
	case p.Task == Regression && output == "linear":
		return Coding{Outputs: len(p.Targets)}, nil
	case p.Task == Regression:
		coding.Outputs = len(p.Targets)
	case len(p.Classes) == 2 && (output == "sigmoid" || output == "tanh"):
		coding.Outputs = 1
	}
	if output == "tanh" {
		coding.Low = -1
	}
	return coding, nil
}

// encode writes a class as targets.
func (c Coding) encode(targets []float64, class int32) {
	for i := range targets {
		targets[i] = c.Low
	}
	if c.Outputs > 1 {
		targets[class] = c.High
	} else if class == 1 {
		targets[0] = c.High
	}
}
