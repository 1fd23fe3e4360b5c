package dataset

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// The limits on a problem. Columns and values are counted after categories and classes have become columns.
const (
	MaxRows       = table.MaxRows
	MaxColumns    = table.MaxColumns
	MaxValues     = table.MaxValues
	MaxCategories = 1000          // in one column, and classes
	MaxMagnitude  = table.Largest // of a number
)

// use is what the spec says of a column.
type use struct {
	target, ignored, categorical, numeric, splits, weighs bool
	time                                                  string // as in [Input], once the column's times have become seconds
}

// A loader turns a table as it was read into a problem.
type loader struct {
	spec   *Spec
	frame  *table.Frame
	uses   []use
	schema Schema
	notes  []string
	// classKeys is the last of [Problem.labelKeys].
	classKeys []string
}

func (l *loader) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func loadTable(ctx context.Context, spec *Spec) (*Problem, error) {
	l := &loader{spec: spec, schema: Schema{
		Missing: spec.Missing, NotMissing: spec.NotMissing, CaseSensitive: spec.CaseSensitive, KeepTotals: spec.KeepTotals, DecimalCommas: spec.Decimal == ",",
	}}
	source := Source{Path: spec.Path, Columns: spec.Columns, Decimal: spec.Decimal, Encoding: spec.Encoding, Sheet: spec.Sheet}
	reader, err := openSource(source, table.Options{Wanted: spec.Target, Missing: l.schema.missingWords()})
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	targets, by, err := l.read(ctx, reader)
	if err != nil {
		return nil, err
	}
	p := &Problem{Name: baseName(reader.Name), scaled: spec.Scale != "none"}
	l.schema.MissingCommas = len(spec.Missing) > 0 && reader.CommonMark() == ','
	if err := l.dropWeightless(); err != nil {
		return nil, err
	}
	if p.classes, err = l.readTargets(targets); err != nil {
		return nil, err
	}
	inputs, err := l.readInputs(targets)
	if err != nil {
		return nil, err
	}
	if p.split, err = l.splitRows(by, inputs, targets, p); err != nil {
		return nil, err
	}
	weights, err := l.readWeights(p)
	if err != nil {
		return nil, err
	}
	l.describeInputs(inputs, p)
	units, err := l.units(inputs, targets)
	if err != nil {
		return nil, err
	}
	p.Schema, p.Rows, p.Summary = l.schema, len(l.frame.Lines), append(reader.Notes, l.notes...)
	p.Lines = l.frame.Lines
	coding, _ := p.Coding("")
	if err := table.CheckSize(reader.Name+", with a column for each category and class", p.Rows, p.Width()+coding.Outputs); err != nil {
		return nil, err
	}
	p.fill(l.frame, inputs, targets, weights, coding)
	if p.table.Units = units; units != nil && weights != nil {
		p.table.Units = append(units, 1)
	}
	return p, ctx.Err()
}

// read finds the columns that the spec names, and reads all but the ignored ones. by is the column that splits the rows, or nil.
func (l *loader) read(ctx context.Context, reader *table.Reader) (targets []*table.Column, by *table.Column, err error) {
	index := reader.Index()
	if err := l.markUses(index, len(reader.Header)); err != nil {
		return nil, nil, err
	}
	modes := make([]table.Mode, len(l.uses))
	for i := range l.uses {
		use := &l.uses[i]
		if reader.IsCoded(i) && !use.numeric && !use.splits && !use.weighs && (!use.target || l.spec.Task != Regression && len(l.spec.Target) == 1) {
			use.categorical = true
		}
		switch {
		case count(use.target, use.ignored, use.splits) > 1 && use.target, use.categorical && use.numeric,
			use.weighs && (use.target || use.splits || use.categorical):
			return nil, nil, badinput.At("data", "column %s is given two uses that exclude each other", table.Quote(reader.Header[i]))
		case use.splits && l.spec.TimeColumn != "", use.weighs, use.numeric && !use.splits && !use.ignored,
			use.target && !use.categorical && l.spec.Task == Classification:
			modes[i] = table.MixedFull
		case use.splits, use.categorical && !use.ignored:
			modes[i] = table.Words
		case use.target, !use.ignored && namesDuration(reader.Header[i]):
			modes[i] = table.MixedDurations
		case !use.ignored:
			modes[i] = table.Mixed
		}
	}
	if l.frame, err = reader.ReadAll(ctx, modes); err != nil {
		return nil, nil, err
	}
	if len(l.frame.Lines) == 0 {
		return nil, nil, badinput.At(reader.Name, "there are no rows below the header")
	}
	if !l.spec.KeepTotals {
		l.frame.DropTotals()
	}
	if err := l.refuseGroupHeadings(); err != nil {
		return nil, nil, err
	}
	if err := l.readTimes(); err != nil {
		return nil, nil, err
	}
	for _, column := range l.frame.Columns {
		if column != nil {
			l.readTruths(column)
		}
	}
	for _, name := range l.spec.Target {
		at, _ := index.Find(name)
		targets = append(targets, l.frame.Columns[at])
	}
	for i, use := range l.uses {
		if use.splits {
			by = l.frame.Columns[i]
		}
	}
	return targets, by, nil
}

func (l *loader) markUses(index *table.Index, columns int) error {
	l.uses = make([]use, columns)
	spec := l.spec
	for _, name := range spec.Target {
		at, err := index.Find(name)
		if err != nil {
			return err
		}
		if l.uses[at].target {
			return badinput.At("data.target", "column %s is listed twice", table.Quote(name))
		}
		l.uses[at].target = true
	}
	if name := spec.SplitColumn + spec.GroupColumn + spec.TimeColumn; name != "" { // at most one is set
		at, err := index.Find(name)
		if err != nil {
			return err
		}
		l.uses[at].splits = true
	}
	if spec.WeightColumn != "" {
		at, err := index.Find(spec.WeightColumn)
		if err != nil {
			return err
		}
		l.uses[at].weighs = true
	}
	for _, list := range []struct {
		names []string
		mark  func(*use)
	}{
		{spec.Ignore, func(u *use) { u.ignored = true }},
		{spec.Categorical, func(u *use) { u.categorical = true }},
		{spec.Numeric, func(u *use) { u.numeric = true }},
	} {
		for _, name := range list.names {
			found, err := index.All(name)
			if err != nil {
				return err
			}
			for _, at := range found {
				list.mark(&l.uses[at])
			}
		}
	}
	return nil
}

// fill lays the columns out as the table, and leaves the frame's columns empty.
func (p *Problem) fill(frame *table.Frame, inputs []inputColumn, targets []*table.Column, weights []float64, coding Coding) {
	p.table = &engine.Table{Inputs: p.Width(), Targets: coding.Outputs + count(weights != nil), Weighted: weights != nil}
	columns := p.table.Columns()
	p.table.Values = make([]float64, p.Rows*columns)
	for i := range frame.Drain {
		row := p.table.Values[i*columns:][:columns]
		for _, input := range inputs {
			value := input.At(i)
			if input.levels == nil {
				row[0], row = value, row[1:]
				continue
			}
			n := len(input.labels)
			encodeCategory(row[:n], input.of(value))
			row = row[n:]
		}
		if weights != nil {
			row[coding.Outputs] = weights[i]
		}
		if p.classes != nil {
			coding.encode(row[:coding.Outputs], p.classes[i])
			continue
		}
		for j, target := range targets {
			row[j] = target.At(i)
		}
	}
	if p.scaled {
		scaler := newScaler(p, coding)
		p.table.Origin = scaler.origin(p.table, p.split.rows(0)[kernels.Train])
	}
}

// The codes of a cell that is in no category.
const (
	missingCategory = -1
	unseenCategory  = -2
)

func encodeCategory(columns []float64, category int32) {
	clear(columns)
	if category >= 0 {
		columns[category] = 1
	} else if category == missingCategory {
		for i := range columns {
			columns[i] = math.NaN()
		}
	}
}

// baseName is "cancer" for "data/cancer.csv.gz".
func baseName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	if bare := strings.TrimSuffix(name, filepath.Ext(name)); bare != "" {
		return bare
	}
	return name
}
