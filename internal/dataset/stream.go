package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// openSource starts reading. The options' Decimal, Encoding and Sheet come from the source.
func openSource(s Source, options table.Options) (*table.Reader, error) {
	options.Decimal, options.Encoding, options.Sheet = s.Decimal, s.Encoding, s.Sheet
	switch {
	case s.Decimal != "" && s.Decimal != "." && s.Decimal != ",":
		return nil, badinput.At("decimal", `%q is neither "." nor ","`, s.Decimal)
	case s.Path != "":
		return table.Open(s.Path, options)
	case s.Reader != nil:
		return table.Read("input", io.NopCloser(s.Reader), options)
	}
	slices := make([]table.Slice, len(s.Columns))
	for i, column := range s.Columns {
		slices[i] = table.Slice(column)
	}
	return table.FromSlices("data", slices, options)
}

// A Stream reads new rows in a schema's terms, a batch at a time. It gives every row of the table, empty ones included.
type Stream struct {
	schema *Schema
	reader *table.Reader
	inputs []streamed
	keep   []int
}

// streamed is an input, as a stream finds it.
type streamed struct {
	Input
	column               int
	categories           *categoryFinder
	byText               map[string]int32
	missing, unseen, far int
	firstUnseen          string
	firstFar             float64
	parseTime            table.TimeParser
}

// Open finds the schema's inputs in a table, by name. Other columns are passed over.
func (s *Schema) Open(source Source) (*Stream, error) { return s.open(source, true) }

func (s *Schema) open(source Source, everyRow bool) (*Stream, error) {
	var names []string
	commas := s.DecimalCommas
	for _, input := range s.Inputs {
		names, commas = append(names, input.Name), commas || input.Decimal == ","
	}
	reader, err := openSource(source, table.Options{Wanted: names, Missing: s.missingWords(), MissingNumbers: s.MissingNumbers(), DoubtPoints: commas, EveryRow: everyRow})
	if err != nil {
		return nil, err
	}
	stream, index := &Stream{schema: s, reader: reader}, reader.Index()
	taken := map[int]string{}
	for i, name := range append(names, source.Keep...) {
		column, err := index.Find(name)
		if other, twice := taken[column]; err == nil && twice && i < len(names) {
			err = badinput.At(reader.Name, "the inputs %s and %s need a column each", table.Quote(other), table.Quote(name))
		}
		if err != nil {
			_ = reader.Close()
			return nil, err
		}
		if taken[column] = name; i >= len(names) {
			stream.keep = append(stream.keep, column)
			continue
		}
		reader.Require(column)
		stream.inputs = append(stream.inputs, streamed{Input: s.Inputs[i], column: column, categories: s.newCategoryFinder(s.Inputs[i]), byText: map[string]int32{}})
	}
	reader.SettleBy(stream.settleMark)
	return stream, nil
}

// settleMark decides what "1.234" is in a new file. The mark of training holds, unless the file suggests the other.
// Then the range of training decides, or nothing does. The range alone only refuses.
func (s *Stream) settleMark(column int, underPoint, underComma float64, suggested byte) byte {
	input := s.inputs[slices.IndexFunc(s.inputs, func(input streamed) bool { return input.column == column })]
	trained := input.mark()
	fitting := cmp.Or(trained, suggested)
	fitsPoint := input.isLike(underPoint)
	switch {
	case trained == suggested:
		return trained
	case fitsPoint != input.isLike(underComma):
		fitting = ",."[count(fitsPoint)]
	case trained != 0 && suggested != 0:
		return 0
	}
	if fitting != trained && fitting != suggested {
		return 0
	}
	return fitting
}

// isLike is true of a number whose size is within a factor of ten of those in training.
func (in Input) isLike(value float64) bool {
	if in.Range == nil {
		return true
	}
	least, most := in.Range[0], in.Range[1]
	return math.Abs(value) <= 10*max(-least, most) && 10*math.Abs(value) >= max(least, -most)
}

// isFar is true of a number that lies outside the range of training by more than half of that range.
func (in Input) isFar(value float64) bool {
	if in.Range == nil {
		return false
	}
	least, most := in.Range[0], in.Range[1]
	return most > least && max(least-value, value-most) > (most-least)/2
}

// Close releases the file.
func (s *Stream) Close() error { return s.reader.Close() }

// A Batch is some rows of a stream.
type Batch struct {
	Rows int
	// Values holds [Schema.Width] unscaled numbers for each row, with NaN where one is missing.
	Values []float64
	// Kept holds, for each row, the text of each column in [Source.Keep].
	Kept []string
}

// Read returns up to limit rows. At the end it returns none.
func (s *Stream) Read(limit int) (Batch, error) {
	width := s.schema.Width()
	batch := Batch{Values: make([]float64, limit*width)}
	for ; batch.Rows < limit; batch.Rows++ {
		cells, err := s.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = s.encode(batch.Values[batch.Rows*width:], cells)
		}
		if err != nil {
			return Batch{}, err
		}
		for _, column := range s.keep {
			batch.Kept = append(batch.Kept, cells[column].String())
		}
	}
	batch.Values = batch.Values[:batch.Rows*width]
	return batch, nil
}

func (s *Stream) encode(row []float64, cells []table.Cell) (err error) {
	for i := range s.inputs {
		input := &s.inputs[i]
		if cell := cells[input.column]; len(input.Categories) == 0 {
			row[0], err = s.number(input, cell)
		} else {
			var category int32
			category, err = s.category(input, cell)
			encodeCategory(row[:input.Width()], category)
		}
		if err != nil {
			return err
		}
		row = row[input.Width():]
	}
	return nil
}

func (s *Stream) number(input *streamed, cell table.Cell) (float64, error) {
	value, kind, err := s.reader.Value(input.column, cell)
	switch {
	case err != nil:
	case kind == table.Missing, kind == table.Word && s.schema.isFiller(cell.Text):
		input.missing++
		return math.NaN(), nil
	case input.Time != "":
		value, err = s.seconds(input, cell)
	case kind == table.Number:
		err = s.reader.CheckSize(s.reader.Line(), input.column, value)
	default:
		var isTruth bool
		if value, isTruth = truthValue(cell.Text); !isTruth {
			err = badinput.At(s.reader.CellPlace(s.reader.Line(), input.column), "%s is not a number; mend it or leave it empty", table.Quote(cell.Text))
		}
	}
	if err != nil && s.reader.InFooter { // the label of a row of totals may stand in any column
		input.missing++
		return math.NaN(), nil
	}
	if err == nil && input.isFar(value) {
		if input.far++; input.far == 1 {
			input.firstFar = value
		}
	}
	return value, err
}

func (s *Stream) category(input *streamed, cell table.Cell) (int32, error) {
	text := cell.String()
	code, known := input.byText[text]
	if !known {
		if err := table.CheckText(func() string { return s.reader.CellPlace(s.reader.Line(), input.column) }, text); err != nil {
			return 0, err
		}
		if code = input.categories.find(text, cmp.Or(s.reader.ShownMark(input.column), input.mark())); len(input.byText) < table.MaxWords {
			input.byText[strings.Clone(text)] = code
		}
	}
	switch code {
	case missingCategory:
		input.missing++
	case unseenCategory:
		input.unseen, input.firstUnseen = input.unseen+1, cmp.Or(input.firstUnseen, text)
	}
	return code, nil
}

// Summary says what was passed over, missing, unknown or out of range in the rows read so far.
func (s *Stream) Summary() []string {
	lines := slices.Clone(s.reader.Notes)
	var gapped []string
	gaps := 0
	for _, input := range s.inputs {
		if input.missing > 0 {
			gaps, gapped = gaps+input.missing, append(gapped, input.Name)
		}
		if input.far > 0 {
			lines = append(lines, fmt.Sprintf("column %s has %s far outside the range of training, %g to %g, such as %g; their predictions are extrapolations",
				table.Quote(input.Name), table.Plural(input.far, "row"), input.Range[0], input.Range[1], input.firstFar))
		}
		if input.unseen > 0 {
			lines = append(lines, fmt.Sprintf("column %s has %s with an unknown category, such as %s, taken as none of the known ones",
				table.Quote(input.Name), table.Plural(input.unseen, "row"), table.Quote(input.firstUnseen)))
		}
	}
	if gaps > 0 {
		lines = append(lines, filledNote(gaps, gapped))
	}
	return lines
}
