// Package dataset describes the data of a sweep: a file, a generator, or columns in memory.
package dataset

import (
	"io"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// Task is the kind of answer that a network gives.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
)

// A Spec is the [data] table of a sweep. Exactly one of Path, Generator and Columns is set.
type Spec struct {
	// Name is the problem's name in records. The default is the generator, or the file's name without extensions.
	Name string `json:"name,omitempty" toml:"name,omitempty"`
	// Path is a CSV, TSV, xlsx, Parquet or ARFF file, or a folder of Parquet files.
	Path string `json:"path,omitempty" toml:"path,omitempty"`
	// Generator names built-in data, such as "parity:5" or "finnoff:n_0_id".
	Generator string `json:"generator,omitempty" toml:"generator,omitempty"`
	// Columns is a table held in memory. A sweep copies it.
	Columns []Column `json:"-" toml:"-"`

	// Target names the columns to predict. The others are inputs.
	Target []string `json:"target,omitempty" toml:"target,omitempty"`
	// Task, if empty, follows from the target's values.
	Task Task `json:"task,omitempty" toml:"task,omitempty"`
	// Ignore names columns to leave out.
	Ignore []string `json:"ignore,omitempty" toml:"ignore,omitempty"`
	// Categorical names columns that hold categories, even if they look like numbers, dates or identifiers.
	Categorical []string `json:"categorical,omitempty" toml:"categorical,omitempty"`
	// Numeric names columns that are numeric inputs, even if they look like dates or identifiers.
	Numeric []string `json:"numeric,omitempty" toml:"numeric,omitempty"`
	// Missing lists more ways in which the file writes a missing value, such as "-999" or "unknown".
	Missing []string `json:"missing,omitempty" toml:"missing,omitempty"`
	// NotMissing lists words such as "NA" that are categories in this table, not missing values.
	NotMissing []string `json:"not_missing,omitempty" toml:"not_missing,omitempty"`
	// CaseSensitive keeps "a" and "A" apart as categories and classes.
	CaseSensitive bool `json:"case_sensitive,omitempty" toml:"case_sensitive,omitempty"`
	// Decimal is "." or ",". If empty, it follows from the file's numbers.
	Decimal string `json:"decimal,omitempty" toml:"decimal,omitempty"`
	// Encoding is that of a text file with no byte order mark, such as "windows-1252". The default is UTF-8.
	Encoding string `json:"encoding,omitempty" toml:"encoding,omitempty"`
	// Sheet names the sheet of a workbook. If empty, it is the one sheet that has the target.
	Sheet string `json:"sheet,omitempty" toml:"sheet,omitempty"`
	// KeepTotals trains on the rows whose numbers make them look like totals or statistics of the others.
	KeepTotals bool `json:"keep_totals,omitempty" toml:"keep_totals,omitempty"`

	// WeightColumn names a column with each row's weight in the loss and the scores. A whole number counts as so many copies of the row.
	WeightColumn string `json:"weight_column,omitempty" toml:"weight_column,omitempty"`
	// ClassWeight, if it is "balanced", gives every class the same total weight.
	ClassWeight string `json:"class_weight,omitempty" toml:"class_weight,omitempty"`

	// Split holds the shares of training, validation and test rows. The default is 0.5, 0.25, 0.25, or a generator's own.
	Split []float64 `json:"split,omitempty" toml:"split,omitempty"`
	// SplitColumn names a column that holds "train", "validation" or "test" for each row.
	SplitColumn string `json:"split_column,omitempty" toml:"split_column,omitempty"`
	// Folds, if not 0, cuts the rows outside the test part into folds. Replicate k validates on fold k mod Folds.
	Folds int `json:"folds,omitempty" toml:"folds,omitempty"`
	// GroupColumn names a column whose equal values keep their rows in one part.
	GroupColumn string `json:"group_column,omitempty" toml:"group_column,omitempty"`
	// TimeColumn names a column of dates or numbers: the earliest rows train and the latest test.
	TimeColumn string `json:"time_column,omitempty" toml:"time_column,omitempty"`
	// SplitCopies splits equal rows like any others, as is right where they are separate cases.
	SplitCopies bool `json:"split_copies,omitempty" toml:"split_copies,omitempty"`
	// Rows holds the numbers of training, validation and test rows of a generator that draws fresh data.
	Rows []int `json:"rows,omitempty" toml:"rows,omitempty"`
	// Seed keys the splits, the test rows included, and a generator's draws.
	Seed uint64 `json:"seed,omitempty" toml:"seed,omitempty"`

	// Scale is "standard" or "none". The default is "standard", and "none" for a generator.
	Scale string `json:"scale,omitempty" toml:"scale,omitempty"`
}

// A Column is one column of a table in memory: Numbers, where NaN is a missing value, or else Text.
type Column struct {
	Name    string
	Numbers []float64
	Text    []string
}

// A Source is a table of new rows. One of Path, Reader and Columns is set.
type Source struct {
	Path    string
	Reader  io.Reader
	Columns []Column
	// Decimal, Encoding and Sheet are as in [Spec].
	Decimal, Encoding, Sheet string
	// Keep names columns whose text is wanted beside the inputs, such as an identifier.
	Keep []string
}

// FromNumbers is the spec of a regression from rows of inputs, named x1, x2 and so on, to the target y.
func FromNumbers(inputs [][]float64, targets []float64) (Spec, error) {
	return fromRows(inputs, Column{Name: "y", Numbers: targets}, Regression)
}

// FromLabels is the spec of a classification from rows of inputs, named x1, x2 and so on, to the target y.
func FromLabels(inputs [][]float64, labels []string) (Spec, error) {
	spec, err := fromRows(inputs, Column{Name: "y", Text: labels}, Classification)
	spec.Categorical, spec.CaseSensitive, spec.NotMissing = spec.Target, true, slices.Clone(table.UsualMissing)
	return spec, err
}

func fromRows(inputs [][]float64, target Column, task Task) (Spec, error) {
	columns, err := columnsOf(inputs)
	spec := Spec{Columns: append(columns, target), Target: []string{target.Name}, Task: task}
	for _, column := range columns {
		spec.Numeric = append(spec.Numeric, column.Name)
	}
	return spec, err
}

// columnsOf turns rows of numbers into columns named x1, x2 and so on.
func columnsOf(rows [][]float64) ([]Column, error) {
	if len(rows) == 0 {
		return nil, badinput.Errorf("there are no rows of inputs")
	}
	columns := make([]Column, len(rows[0]))
	for j := range columns {
		columns[j] = Column{Name: table.InputName(j), Numbers: make([]float64, len(rows))}
	}
	for i, row := range rows {
		if len(row) != len(columns) {
			return nil, badinput.Errorf("row %d has %d inputs, but the first row has %d", i+1, len(row), len(columns))
		}
		for j, value := range row {
			columns[j].Numbers[i] = value
		}
	}
	return columns, nil
}
