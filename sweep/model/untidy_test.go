package model_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/spec"
)

const untidyTables, untidyRows = 24, 60

// An untidyTable holds values as people write them, and what they mean.
type untidyTable struct {
	columns []untidyColumn // the last is the target
	// delimiter, and indent after it, stand between the fields of its CSV file.
	delimiter, indent string
}

type untidyColumn struct {
	name string
	// stored holds a float64, string, bool or nil for each row, as xlsx and Parquet do, and text the CSV file's field.
	stored []any
	text   []string
	// meant holds the number of each row, or its category counted from 0, or NaN where it is missing.
	meant   []float64
	numeric bool
}

// cellMaker gives a row's stored value, text and meaning.
type cellMaker func() (any, string, float64)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newUntidyTable(seed int) *untidyTable {
	random := rand.New(rand.NewPCG(uint64(seed), 13))
	u := &untidyTable{delimiter: pick(random, ",", ";", "\t")}
	if u.delimiter != "\t" {
		u.indent = pick(random, "", "", " ", "   ")
	}
	marks := strings.NewReplacer()
	if u.delimiter != "," && random.IntN(2) == 0 {
		marks = strings.NewReplacer(".", ",", ",", ".")
	}
	numbers := func(centre, spread float64, format byte, digits int) cellMaker {
		return func() (any, string, float64) {
			text := strconv.FormatFloat(centre+spread*random.NormFloat64(), format, digits, 64)
			value, _ := strconv.ParseFloat(text, 64)
			return value, marks.Replace(text), value
		}
	}
	thousands := func() (any, string, float64) {
		n := 1000 + random.IntN(9000)
		if text := fmt.Sprintf("%d,%03d", n/1000, n%1000); u.delimiter != "," {
			return float64(n), marks.Replace(text), float64(n)
		}
		return float64(n), strconv.Itoa(n), float64(n)
	}
	words := func(categories ...[]string) cellMaker {
		return func() (any, string, float64) {
			i := random.IntN(len(categories))
			text := pick(random, categories[i]...) + pick(random, "", "", "", " ", "    ", "\u00a0")
			return text, text, float64(i)
		}
	}
	truths := func() (any, string, float64) {
		i := random.IntN(2)
		return i == 1, pick(random, [][]string{{"FALSE", "False"}, {"TRUE", "true"}}[i]...), float64(i)
	}
	withGaps := func(next cellMaker, code any) cellMaker {
		return func() (any, string, float64) {
			if random.IntN(8) > 0 {
				return next()
			} else if random.IntN(2) == 0 {
				return code, pick(random, "-999", marks.Replace("-999.0")), math.NaN()
			}
			return nil, pick(random, "", "NA", "#N/A", "null"), math.NaN()
		}
	}
	add := func(numeric bool, next cellMaker) {
		column := untidyColumn{name: fmt.Sprint("c", len(u.columns)), numeric: numeric}
		for range untidyRows {
			stored, text, meant := next()
			column.stored, column.text, column.meant = append(column.stored, stored), append(column.text, text), append(column.meant, meant)
		}
		u.columns = append(u.columns, column)
	}
	amounts := []cellMaker{numbers(0, 5, 'f', 2), numbers(1e9, 3, 'f', 4), numbers(0, 1e-40, 'e', 5), numbers(0, 1e24, 'e', 5), thousands}
	labels := []cellMaker{
		words([]string{"Acme Inc", "ACME INC.", "acme  inc"}, []string{"Café", "Cafe\u0301"}, []string{"McKay", "mcKAY"}, []string{"WD", "ＷＤ"}),
		words([]string{"AA"}, []string{"Aa"}, []string{"aa"}),
		words([]string{"00501"}, []string{"02139"}, []string{"60601"}),
	}
	add(true, amounts[0])
	for range 2 + random.IntN(4) {
		switch random.IntN(5) {
		case 0:
			add(false, truths)
		case 1, 2:
			add(false, withGaps(pick(random, labels...), "-999"))
		default:
			add(true, withGaps(pick(random, amounts...), -999.0))
		}
	}
	if seed%2 == 0 {
		add(true, amounts[seed/2%len(amounts)])
	} else {
		add(false, append(labels, truths)[seed/2%(len(labels)+1)])
	}
	return u
}

// save writes the table as CSV, xlsx and Parquet.
func (u *untidyTable) save(t *testing.T) []string {
	var text strings.Builder
	var binary bytes.Buffer
	book, fields := excelize.NewFile(), parquet.Group{}
	for _, column := range u.columns {
		fields[column.name] = parquet.Optional(parquet.String())
		if _, isTruth := column.stored[0].(bool); isTruth {
			fields[column.name] = parquet.Optional(parquet.Leaf(parquet.BooleanType))
		} else if column.numeric {
			fields[column.name] = parquet.Optional(parquet.Leaf(parquet.DoubleType))
		}
	}
	writer := parquet.NewWriter(&binary, parquet.NewSchema("table", fields))
	for row := -1; row < untidyRows; row++ {
		var line []string
		var cells []any
		var values parquet.Row
		for j, column := range u.columns {
			if row < 0 {
				line, cells = append(line, column.name), append(cells, column.name)
				continue
			}
			line, cells = append(line, column.text[row]), append(cells, column.stored[row])
			values = append(values, parquet.Value{}.Level(0, 0, j))
			if column.stored[row] != nil {
				values[j] = parquet.ValueOf(column.stored[row]).Level(0, 1, j)
			}
		}
		text.WriteString(strings.Join(line, u.delimiter+u.indent) + "\r\n")
		check(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", row+2), &cells))
		if row >= 0 {
			_, err := writer.WriteRows([]parquet.Row{values})
			check(t, err)
		}
	}
	check(t, writer.Close())
	base := filepath.Join(t.TempDir(), "table")
	check(t, os.WriteFile(base+".csv", []byte(text.String()), 0o600))
	check(t, book.SaveAs(base+".xlsx"))
	check(t, os.WriteFile(base+".parquet", binary.Bytes(), 0o600))
	return []string{base + ".csv", base + ".xlsx", base + ".parquet"}
}

func (u *untidyTable) data(path string) dataset.Spec {
	return dataset.Spec{Path: path, Target: []string{u.columns[len(u.columns)-1].name}, Missing: []string{"-999"}}
}

func (u *untidyTable) train(t *testing.T, path string) *model.Model {
	s := &spec.Spec{Seeds: 1, Data: []dataset.Spec{u.data(path)}, Network: spec.Choices{"hidden": "3"}, Train: spec.Choices{"epochs": 5, "stop": "none"}}
	m, err := sweep.Train(t.Context(), s, sweep.Options{Device: "cpu"})
	check(t, err)
	return m
}

// rawColumns is what a program that does no tidying reads from one of the table's files.
func (u *untidyTable) rawColumns(path string) (columns []dataset.Column) {
	for _, column := range u.columns {
		raw := dataset.Column{Name: column.name}
		for row, stored := range column.stored {
			switch {
			case column.numeric && stored == nil:
				raw.Numbers = append(raw.Numbers, math.NaN())
			case column.numeric:
				raw.Numbers = append(raw.Numbers, stored.(float64))
			case strings.HasSuffix(path, ".csv"):
				raw.Text = append(raw.Text, u.indent+column.text[row])
			case stored == nil:
				raw.Text = append(raw.Text, "")
			default:
				raw.Text = append(raw.Text, fmt.Sprint(stored))
			}
		}
		columns = append(columns, raw)
	}
	return columns
}

// expectMeaning compares a loaded table with what its values mean, and returns its inputs.
func (u *untidyTable) expectMeaning(t *testing.T, p *dataset.Problem) (inputs [][]float64) {
	view, err := p.View("")
	check(t, err)
	table := view.Replicate(0).Table
	if len(p.Inputs) != len(u.columns)-1 || p.Rows != untidyRows {
		t.Fatal(p.Summary)
	}
	meanings := map[[2]int]float64{} // of each column's categories
	for i, row := range slices.Collect(slices.Chunk(table.Values, table.Columns())) {
		inputs = append(inputs, row[:table.Inputs])
		for j, column := range u.columns {
			width := len(row)
			if j < len(p.Inputs) {
				width = p.Inputs[j].Width()
			}
			got, want := row[0], column.meant[i]
			if category := [2]int{j, slices.Index(row[:width], 1)}; !column.numeric && got == got {
				if _, seen := meanings[category]; !seen {
					meanings[category] = want
				}
				got = meanings[category]
			}
			if got != want && (got == got || want == want) || !column.numeric && float64(width) != 1+slices.Max(slices.DeleteFunc(slices.Clone(column.meant), math.IsNaN)) {
				t.Fatalf("row %d of %s, %q, became %v", i, column.name, column.text[i], row[:width])
			}
			row = row[width:]
		}
	}
	return inputs
}

// expectAgreement compares probabilities, or values in their target's standard deviations, and labels apart from near ties.
func expectAgreement(t *testing.T, m *model.Model, got, want *model.Predictions, tolerance float64) {
	t.Helper()
	expect(t, got.Probabilities, want.Probabilities, tolerance)
	expect(t, []int{len(got.Values), len(got.Labels)}, []int{len(want.Values), len(want.Labels)}, 0)
	for i, label := range got.Labels {
		if class := slices.Index(m.Schema.Classes, label); class < 0 ||
			want.Probabilities[i][class] < slices.Max(want.Probabilities[i])-tolerance {
			t.Errorf("row %d is %q, not %q", i, label, want.Labels[i])
		}
	}
	for i, values := range got.Values {
		for j, value := range values {
			column := m.Members[0].Columns[m.Schema.Width()+j]
			expect(t, (value-column.Shift)*column.Scale, (want.Values[i][j]-column.Shift)*column.Scale, tolerance)
		}
	}
}

// `make test-onnx` holds ONNX to the same tables.
func TestUntidyTablesTrainAndPredictAlikeInEveryFormat(t *testing.T) {
	for seed := range untidyTables {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			u := newUntidyTable(seed)
			paths := u.save(t)
			var first *model.Model
			for _, path := range paths {
				p, err := dataset.Load(t.Context(), u.data(path))
				check(t, err)
				inputs, m := u.expectMeaning(t, p), u.train(t, path)
				if first == nil {
					first = m
				}
				expect(t, m.Members, first.Members, 0)
				want, err := m.Predict(t.Context(), inputs)
				check(t, err)
				exported := filepath.Join(t.TempDir(), "model.json")
				check(t, m.Save(exported, ""))
				read, err := model.Read(exported)
				check(t, err)
				for _, other := range paths {
					got, err := read.PredictTable(t.Context(), dataset.Source{Path: other})
					check(t, err)
					expectAgreement(t, m, got, want, 0)
				}
			}
		})
	}
}
