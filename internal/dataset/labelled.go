package dataset

import (
	"context"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// Labelled is new rows with their true answers. Like training, it has no rows of totals, of weight 0, or with no target.
type Labelled struct {
	Rows int
	// Values holds [Schema.Width] unscaled numbers for each row, with NaN where one is missing.
	Values []float64
	// Classes is each row's class. A regression has Targets in its place, row by row.
	Classes []int
	Targets []float64
	// Weights is nil unless the table has the schema's WeightColumn.
	Weights []float64
	Summary []string
}

// A labelledReader is a stream whose inputs are followed by the targets and any weight.
type labelledReader struct {
	*Stream
	width, targetWidth int
	weight             *streamed
	// values holds every row as the stream encodes it, and lines the rows' lines.
	values []float64
	lines  []int32
	// faults holds errors by line. They wait, since a line may turn out to hold totals.
	faults map[int32]error
}

// mostFaults is more than a table has rows of totals with a word among their numbers.
const mostFaults = 10_000

// ReadLabelled reads a whole table that has the schema's inputs and targets.
func (s *Schema) ReadLabelled(ctx context.Context, source Source) (*Labelled, error) {
	withTargets := *s
	withTargets.Inputs, source.Keep = slices.Concat(s.Inputs, s.targetsAsInputs()), nil
	stream, err := withTargets.open(source, false)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	r := &labelledReader{Stream: stream, width: s.Width(), targetWidth: withTargets.Width() - s.Width(), faults: map[int32]error{}}
	if _, absent := r.reader.Index().All(s.WeightColumn); s.WeightColumn != "" && absent == nil {
		column, err := r.reader.Index().Find(s.WeightColumn)
		if err != nil {
			return nil, err
		}
		r.inputs = append(r.inputs, streamed{Input: Input{Name: s.WeightColumn}, column: column})
		r.weight = &r.inputs[len(r.inputs)-1]
	}
	frame, err := r.reader.VisitAll(ctx, r.modes(), r.visit)
	if err != nil {
		return nil, err
	}
	if !s.KeepTotals {
		frame.DropTotals()
	}
	r.inputs = r.inputs[:len(s.Inputs)] // the summary is of these alone
	return r.collect(frame.Lines)
}

func (s *Schema) noteTargetTime(name, time string) {
	if time == "" {
		return
	}
	if s.TargetTimes == nil {
		s.TargetTimes = map[string]string{}
	}
	s.TargetTimes[name] = time
}

func (s *Schema) hasClassColumn() bool { return s.Task == Classification && len(s.Targets) == 1 }

// targetsAsInputs describes the target columns, so that a stream reads them as it does the inputs.
func (s *Schema) targetsAsInputs() (targets []Input) {
	if s.hasClassColumn() {
		folded := labelKeys(s.Classes, false)
		slices.Sort(folded)
		return []Input{{Name: s.Targets[0], Categories: s.Classes, CaseSensitive: len(slices.Compact(folded)) < len(s.Classes), Codes: true}}
	}
	for _, name := range s.Targets {
		targets = append(targets, Input{Name: name, Time: s.TargetTimes[name]})
	}
	return targets
}

// modes keeps what the search for totals needs: the numbers that are read anyway, and the words that may label a row.
func (r *labelledReader) modes() []table.Mode {
	modes := slices.Repeat([]table.Mode{table.Words}, len(r.reader.Header))
	for _, input := range r.inputs {
		if input.Categories == nil {
			modes[input.column] = table.Mixed
		}
	}
	return modes
}

func (r *labelledReader) columns() int { return r.width + r.targetWidth + count(r.weight != nil) }

func (r *labelledReader) visit(cells []table.Cell) error {
	line, columns := int32(r.reader.Line()), r.columns()
	if len(r.lines)%1024 == 0 {
		if err := table.CheckSize(r.reader.Name, len(r.lines), columns); err != nil {
			return err
		}
	}
	r.values, r.lines = append(r.values, make([]float64, columns)...), append(r.lines, line)
	row := r.values[len(r.values)-columns:]
	err := r.encode(row, cells)
	if err == nil {
		err = r.checkAnswer(row[r.width:], cells)
	}
	if err != nil {
		if r.faults[line] = err; len(r.faults) > mostFaults {
			return err
		}
	}
	return nil
}

// checkAnswer refuses a row whose targets or weight cannot be scored.
func (r *labelledReader) checkAnswer(answer []float64, cells []table.Cell) error {
	targets, line := answer[:r.targetWidth], r.reader.Line()
	if slices.ContainsFunc(targets, math.IsNaN) {
		return nil
	}
	if r.weight != nil {
		place := func() string { return r.reader.CellPlace(line, r.weight.column) }
		if err := checkWeight(answer[r.targetWidth], place, cells[r.weight.column].String); err != nil || answer[r.targetWidth] == 0 {
			return err
		}
	}
	ones, zeros := 0, 0
	for _, target := range targets {
		ones, zeros = ones+count(target == 1), zeros+count(target == 0)
	}
	switch {
	case r.schema.Task == Regression, ones == 1 && zeros == len(targets)-1:
		return nil
	case r.schema.hasClassColumn():
		column := r.inputs[len(r.schema.Inputs)-1].column
		return badinput.At(r.reader.CellPlace(line, column), "%s is none of the model's classes, %s; mend it, or leave it empty to pass over the row",
			table.Quote(cells[column].String()), table.List(r.schema.Classes))
	}
	return badinput.At(r.reader.Place(line), "one of the targets must be 1 and the others 0, since they are classes")
}

// collect gathers the rows of some lines, and moves their inputs together in place.
func (r *labelledReader) collect(lines []int32) (*Labelled, error) {
	l := &Labelled{Values: r.values[:0], Summary: r.Summary()}
	columns, unanswered, weightless := r.columns(), 0, 0
	for i, line := range r.lines {
		if len(lines) == 0 || lines[0] != line {
			continue
		}
		lines = lines[1:]
		row := r.values[i*columns:][:columns]
		targets := row[r.width:][:r.targetWidth]
		switch {
		case r.faults[line] != nil:
			return nil, r.faults[line]
		case slices.ContainsFunc(targets, math.IsNaN):
			unanswered++
			continue
		case r.weight != nil && row[columns-1] == 0:
			weightless++
			continue
		case r.schema.Task == Regression:
			l.Targets = append(l.Targets, targets...)
		default:
			l.Classes = append(l.Classes, slices.Index(targets, 1))
		}
		if r.weight != nil {
			l.Weights = append(l.Weights, row[columns-1])
		}
		l.Rows, l.Values = l.Rows+1, append(l.Values, row[:r.width]...)
	}
	if l.Rows == 0 && weightless > 0 {
		return nil, badinput.At(r.reader.Name, "every weight in column %s is 0", table.Quote(r.weight.Name))
	} else if l.Rows == 0 {
		return nil, badinput.At(r.reader.Name, "no row has a value for %s", table.List(r.schema.Targets))
	}
	if unanswered > 0 {
		l.Summary = append(l.Summary, "left out "+table.Plural(unanswered, "row")+" with no target")
	}
	if weightless > 0 {
		l.Summary = append(l.Summary, "left out "+table.Plural(weightless, "row")+" of weight 0")
	}
	if name := r.schema.WeightColumn; r.weight != nil {
		l.Summary = append(l.Summary, "weighted the rows by column "+table.Quote(name))
	} else if name != "" {
		l.Summary = append(l.Summary, "there is no column "+table.Quote(name)+", which weighted the rows in training, so all rows count alike")
	}
	return l, nil
}
