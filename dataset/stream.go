package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/dataset/badinput"
	"github.com/myriad/myriad/dataset/internal/table"
)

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

// open starts reading. The options' Decimal, Encoding and Sheet come from the source.
func (s Source) open(options table.Options) (*table.Reader, error) {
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

// A Stream reads new rows in a schema's terms, a batch at a time.
type Stream struct {
	schema *Schema
	reader *table.Reader
	inputs []streamed
	keep   []int
}

// streamed is an input, as a stream finds it.
type streamed struct {
	Input
	column          int
	byKey, byText   map[string]int32
	missing, unseen int
	firstUnseen     string
	parseTime       table.TimeParser
}

// Open finds the schema's inputs in a table, by name. Other columns are passed over.
func (s *Schema) Open(source Source) (*Stream, error) {
	var names []string
	for _, input := range s.Inputs {
		names = append(names, input.Name)
	}
	reader, err := source.open(table.Options{Wanted: names, Missing: s.missingWords(), DoubtPoints: s.DecimalCommas})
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
		input := streamed{Input: s.Inputs[i], column: column, byKey: map[string]int32{}, byText: map[string]int32{}}
		for code, category := range input.Categories {
			input.byKey[s.key(category)] = int32(code)
		}
		stream.inputs = append(stream.inputs, input)
	}
	return stream, nil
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
		return 0, err
	case input.Time != "" && kind != table.Missing && !table.IsFiller(cell.Text):
		return s.seconds(input, cell)
	case kind == table.Number:
		return value, s.reader.CheckSize(s.reader.Line(), input.column, value)
	case kind == table.Word && !table.IsFiller(cell.Text):
		return 0, badinput.At(s.reader.CellPlace(s.reader.Line(), input.column), "%s is not a number; mend it or leave it empty", table.Quote(cell.Text))
	}
	input.missing++
	return math.NaN(), nil
}

func (s *Stream) category(input *streamed, cell table.Cell) (int32, error) {
	text := cell.String()
	code, known := input.byText[text]
	if !known {
		if err := table.CheckText(func() string { return s.reader.CellPlace(s.reader.Line(), input.column) }, text); err != nil {
			return 0, err
		}
		if code = s.lookUp(input, cell); len(input.byText) < table.MaxWords {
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

// lookUp finds a category by its spelling or, failing that, by its value: a spreadsheet saves 007 as 7.
func (s *Stream) lookUp(input *streamed, cell table.Cell) int32 {
	if code, known := input.byKey[s.schema.key(cell.String())]; known {
		return code
	}
	value, kind, err := s.reader.Value(input.column, cell)
	if err == nil && kind == table.Missing {
		return missingCode(input.Categories)
	}
	if err == nil && kind == table.Number {
		for code, category := range input.Categories {
			if number, err := strconv.ParseFloat(category, 64); err == nil && number == value {
				return int32(code)
			}
		}
	}
	return unseenCategory
}

// Summary says what was passed over, missing or unknown in the rows read so far.
func (s *Stream) Summary() []string {
	lines := slices.Clone(s.reader.Notes)
	if blanks := s.reader.BlankRows; blanks > 0 {
		lines = append(lines, fmt.Sprintf("passed over %s among the others, with no prediction", table.Plural(blanks, "blank row")))
	}
	var gapped []string
	gaps := 0
	for _, input := range s.inputs {
		if input.missing > 0 {
			gaps, gapped = gaps+input.missing, append(gapped, input.Name)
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

// Spellings lists the usual ways to write each category of an input, for programs that can only compare strings.
// The codes index Categories, and −1 is a missing value.
func (s *Schema) Spellings(input Input) (spellings []string, codes []int) {
	found := map[string]int{}
	add := func(word string, code int, anyCase bool) {
		found[word] = code
		if letters := []rune(strings.ToLower(word)); anyCase && len(letters) > 0 {
			found[string(letters)], found[strings.ToUpper(word)] = code, code
			found[strings.ToUpper(string(letters[:1]))+string(letters[1:])] = code
		}
	}
	for _, word := range s.missingWords() {
		add(word, int(missingCode(input.Categories)), true)
	}
	for code, category := range input.Categories {
		add(category, code, !s.CaseSensitive)
		if key := s.key(category); key != "" && s.key(key+".0") == key {
			found[key], found[key+".0"] = code, code
		}
	}
	for code, category := range input.Categories {
		found[category] = code
	}
	spellings = slices.Sorted(maps.Keys(found))
	for _, spelling := range spellings {
		codes = append(codes, found[spelling])
	}
	return spellings, codes
}

// MissingNumbers lists the numbers, such as −999, that stand for a missing value.
func (s *Schema) MissingNumbers() []float64 { return table.NumbersAmong(s.Missing) }
