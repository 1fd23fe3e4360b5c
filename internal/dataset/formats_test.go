package dataset_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/myriad/myriad/internal/dataset"
)

// workbook is an xlsx file of some rows, which change may then alter.
func workbook(rows [][]any, change func(book *excelize.File)) string {
	book := excelize.NewFile()
	for i, row := range rows {
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row)
	}
	if change != nil {
		change(book)
	}
	content, _ := book.WriteToBuffer()
	return content.String()
}

func setFormat(book *excelize.File, from, to, format string) {
	style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
	_ = book.SetCellStyle("Sheet1", from, to, style)
}

// values are a table's inputs and its one target column, row by row.
func values(t *testing.T, content string, spec dataset.Spec) []float64 {
	t.Helper()
	p := load(t, textSpec(t, content, spec))
	if p.Task == dataset.Classification {
		return replicate(t, p, "sigmoid", 0).Table.Values
	}
	return replicate(t, p, "", 0).Table.Values
}

func expectSameTable(t *testing.T, content, clean string, spec dataset.Spec) {
	t.Helper()
	got, want := load(t, textSpec(t, content, spec)), load(t, textSpec(t, clean, spec))
	expect(t, "columns", got.ColumnNames(), want.ColumnNames())
	expect(t, "values", replicate(t, got, "", 0).Table.Values, replicate(t, want, "", 0).Table.Values)
	expect(t, "hash", got.Hash, want.Hash)
}

func expectRefusal(t *testing.T, content string, spec dataset.Spec, message string) {
	t.Helper()
	_, err := dataset.Load(t.Context(), textSpec(t, content, spec))
	expectBadInput(t, err, message)
}

func TestTextCellsObeyTheDecimalMarkAndStoredNumbersDoNot(t *testing.T) {
	book := workbook([][]any{{"km", "y"}, {"4.760", "4,5"}, {4.76, 1.5}, {"538", "0,25"}, {"-99,9", 2}, {-99.9, 3}}, nil)
	expect(t, "values", values(t, book, dataset.Spec{Decimal: ",", Missing: []string{"-99.9"}}), []float64{4760, 4.5, 4.76, 1.5, 538, 0.25, nan, 2, nan, 3})
}

func TestEachCellHasItsOwnType(t *testing.T) {
	rows := [][]any{{"a", "ok", "code", "y"}}
	clean := "a,ok,code,y\n"
	for i := range 1200 { // the truth values start below the first thousand rows
		var truth any
		text := ""
		if i > 1100 {
			truth, text = i%2 == 0, fmt.Sprint(i%2 == 0)
		}
		rows = append(rows, []any{i % 7, truth, i % 3, float64(i) / 4})
		clean += fmt.Sprintf("%d,%s,%03d,%g\n", i%7, text, i%3, float64(i)/4)
	}
	book := workbook(rows, func(book *excelize.File) {
		setFormat(book, "A2", "A1201", `#,##0.0 "days"`)
		setFormat(book, "C2", "C1201", "000")
	})
	expectSameTable(t, book, clean, dataset.Spec{Categorical: []string{"code"}})
}

func TestMergedCells(t *testing.T) {
	book := workbook([][]any{
		{"A survey"}, {"site", "size", nil, "y"}, {nil, "h", "w"},
		{"north", 1, 2, 0.5}, {nil, 3, nil, 1.5}, {"south", 5, 6, 2.5}, {nil, 7, 9, nil}, {nil, 8, 1, 4.5}, {"Source: our own"},
	}, func(book *excelize.File) {
		for _, cells := range []string{"A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "A6:A7", "D6:D7", "A9:D9"} {
			from, to, _ := strings.Cut(cells, ":")
			_ = book.MergeCell("Sheet1", from, to)
		}
	})
	expectSameTable(t, book, "site,h,w,y\nnorth,1,2,0.5\nnorth,3,3,1.5\nsouth,5,6,2.5\nsouth,7,9,2.5\n,8,1,4.5\n", dataset.Spec{})
}

func TestLabelsThatAreNotFilledDownAreRefused(t *testing.T) {
	const content = "site,a,y\nnorth,1,0.5\n,5,1.5\n,2,2.5\n,7,0.5\nsouth,3,4.5\n,9,1.5\n,4,2.5\n,1,7.5\n"
	expectRefusal(t, content, dataset.Spec{}, `line 3, column "site": the column has each label only once`)
	expect(t, "as missing values", values(t, content, dataset.Spec{Categorical: []string{"site"}})[:8], []float64{1, 0, 1, 0.5, nan, nan, 5, 1.5})
	expect(t, "a label that recurs", load(t, textSpec(t, content+"north,2,3.5\n", dataset.Spec{})).Rows, 9)
}

func TestParquetListsAreNamed(t *testing.T) {
	type row struct {
		A, Y float64
		Tags []float64
	}
	path := filepath.Join(t.TempDir(), "table")
	writeParquet(t, path, row{1, 0.5, []float64{1, 2}}, row{4, 1.5, []float64{3}})
	content, _ := os.ReadFile(path)
	expectNote(t, load(t, textSpec(t, string(content), dataset.Spec{})), `left out column "Tags", which holds lists`)
	expectRefusal(t, string(content), dataset.Spec{Target: []string{"tags"}}, "(a list)")
	expectNewRowRefusal(t, load(t, textSpec(t, "tags,y\n1,0.5\n4,1.5\n", dataset.Spec{})), string(content), `"(a list)" is not a number`)
}

func TestFormulasWithNoSavedResult(t *testing.T) {
	withFormulas := func(results []any, recompute bool) string {
		rows := [][]any{{"a", "b", "y"}, {1, results[0], 0.5}, {4, results[1], 1.5}, {2, results[2], 2.5}}
		var stored bytes.Buffer
		content := workbook(rows, func(book *excelize.File) {
			_ = book.SetCellFormula("Sheet1", "C5", "SUM(C2:C4)")
			_ = book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &recompute})
		})
		from, _ := zip.NewReader(strings.NewReader(content), int64(len(content)))
		to := zip.NewWriter(&stored)
		for _, file := range from.File { // excelize would drop the results, and call them strings
			var text bytes.Buffer
			part, _ := file.Open()
			_, _ = text.ReadFrom(part)
			copied, _ := to.Create(file.Name)
			_, _ = strings.NewReplacer(`<c r="B2">`, `<c r="B2"><f>A2-1</f>`, `<c r="B3">`, `<c r="B3"><f>A3-1</f>`, `<c r="B4">`, `<c r="B4"><f>A4-1</f>`,
				"<v>-1</v>", "<v/>", ` t="str"`, "").WriteString(copied, text.String())
		}
		_ = to.Close()
		return stored.String()
	}
	const message = `line 2, column "b": the cell is a formula whose result was not saved`
	expectRefusal(t, withFormulas([]any{-1, -1, -1}, false), dataset.Spec{}, message)
	expectRefusal(t, withFormulas([]any{0, 0, 0}, true), dataset.Spec{}, message)
	expect(t, "ignored", values(t, withFormulas([]any{-1, -1, -1}, false), dataset.Spec{Ignore: []string{"b"}}), []float64{1, 0.5, 4, 1.5, 2, 2.5})
	expect(t, "saved", values(t, withFormulas([]any{0, 3, 1}, true), dataset.Spec{}), []float64{1, 0, 0.5, 4, 3, 1.5, 2, 1, 2.5})

	p := load(t, textSpec(t, "a,b,y\n1,0,0.5\n4,3,1.5\n", dataset.Spec{}))
	expectNewRowRefusal(t, p, withFormulas([]any{-1, -1, -1}, false), message)
}

func expectNewRowRefusal(t *testing.T, p *dataset.Problem, content, message string) {
	t.Helper()
	stream, err := p.Open(dataset.Source{Reader: strings.NewReader(content)})
	if err == nil {
		_, err = stream.Read(100)
	}
	expectBadInput(t, err, message)
}

// durations.parquet was written by pyarrow. It has float32, a duration, raw bytes, and text with no annotation.
func TestParquetColumnsMeanWhatTheirTextDoes(t *testing.T) {
	content, _ := os.ReadFile("testdata/durations.parquet")
	spec := dataset.Spec{Missing: []string{"-999.9"}}
	expectSameTable(t, string(content), fmt.Sprintf("a,ride,y\n%v,3660,u\n,45.5,v\n%v,90000,u\n%v,0,v\n%v,7200,u\n%v,59,v\n%v,600,u\n%v,86399,v\n",
		single(0.1), single(2.7), single(1e-20), single(123456.7), single(3.3e20), single(0.3), single(1.1)), spec)
	expectNote(t, load(t, textSpec(t, string(content), spec)), `left out column "blob", which holds raw bytes, not text`)
}

func expectNote(t *testing.T, p *dataset.Problem, note string) {
	t.Helper()
	if summary := strings.Join(p.Summary, "\n"); !strings.Contains(summary, note) {
		t.Errorf("no %q in\n%s", note, summary)
	}
}

func writeParquet[T any](t *testing.T, path string, rows ...T) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o750)
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
}

func single(value float32) float64 { return float64(value) }

func TestFloat32IsExactAsANumberAndShortAsALabel(t *testing.T) {
	type row struct{ A, Dose, Y float32 }
	rows := []row{{1.7, 0.1, 0.1}, {-9999.9, 0.3, 0.2}, {2.9, 0.1, 0.2}, {0.4, 0.3, 0.1}, {1.2, 0.1, 0.1}}
	path := filepath.Join(t.TempDir(), "table")
	writeParquet(t, path, rows...)
	p := load(t, dataset.Spec{Path: path, Target: []string{"y"}, Categorical: []string{"dose"}, Split: []float64{1, 0, 0}})
	expect(t, "values", replicate(t, p, "", 0).Table.Values[:3], []float64{single(1.7), 1, 0})
	expect(t, "labels", append(p.ColumnNames(), p.Classes...), []string{"A", "Dose=0.1", "Dose=0.3", "0.1", "0.2"})
	expectNote(t, p, "(--missing=-9999.9)")

	// The first release spelled such categories with all their digits.
	for _, categories := range [][]string{{"0.1", "0.3"}, {"0.10000000149011612", "0.30000001192092896"}} {
		schema := dataset.Schema{Inputs: []dataset.Input{{Name: "dose", Categories: categories}}}
		for _, source := range []string{path, write(t, "dose\n0.1\n0.30000001192092896\n")} {
			stream, err := schema.Open(dataset.Source{Path: source})
			if err != nil {
				t.Fatal(err)
			}
			batch, _ := stream.Read(2)
			expect(t, "new rows", batch.Values, []float64{1, 0, 0, 1})
			_ = stream.Close()
		}
	}
}

func TestFloat32LosesItsTotals(t *testing.T) {
	type row struct{ A, B, Y float32 }
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]row, 201)
	for i, total := 0, &rows[200]; i < 200; i++ {
		rows[i] = row{float32(random.IntN(1000)) / 100, float32(random.IntN(1000)) / 10, random.Float32()}
		total.A, total.B, total.Y = total.A+rows[i].A, total.B+rows[i].B, total.Y+rows[i].Y
	}
	path := filepath.Join(t.TempDir(), "table")
	writeParquet(t, path, rows...)
	for keep, want := range map[bool]int{false: 200, true: 201} {
		expect(t, "rows", load(t, dataset.Spec{Path: path, Target: []string{"y"}, KeepTotals: keep}).Rows, want)
	}
}

func TestTabsAndSpacesTogether(t *testing.T) {
	const clean = "a,b,y\n1.5,2,0.5\n4,3,1.5\n2,7,2.5\n8,1,4.5\n"
	for _, content := range []string{
		"a b\ty\n1.5  2\t0.5\n4    3\t1.5\n2    7\t2.5\n8    1\t4.5\n",
		"a\tb\ty\n1.5\t2\t0.5\n4\t\t3\t1.5\n2\t7\t2.5\n8\t1\t4.5\n",
		"a\tb\ty\n1.5\t2\t0.5\n4 3 1.5\n2\t7 2.5\n8\t1\t4.5\n",
		"a b y\n1.5\t2\t0.5\n4\t3\t1.5\n2\t7\t2.5\n8\t1\t4.5\n",
		"a b y\n\t1.5 \t2 0.5\n4 3 1.5\n2 7 2.5\n8 1 4.5\n",
	} {
		expectSameTable(t, content, clean, dataset.Spec{})
	}
	// Between tabs alone, a field may be empty or hold spaces.
	for _, content := range []string{
		"a\tb\ty\n1.5\t\t0.5\n4\t3\t1.5\n2\t7\t2.5\n", "a\tb\ty\n1 500\t2\t0.5\n4 000\t3\t1.5\n2 000\t7\t2.5\n",
		"a\tb\ty\n1 2\t2\t0.5\n1 2\t3\t1.5\n3 4\t7\t2.5\n", "a\tb c\ty\n1\tdark red\t0.5\n4\tpale blue\t1.5\n2\tdark red\t2.5\n",
	} {
		expectSameTable(t, content, strings.ReplaceAll(content, "\t", ","), dataset.Spec{})
	}
}

func TestParquetFolder(t *testing.T) {
	type older struct{ A, Y float64 }
	type newer struct{ B, Y, A float64 }
	folder := filepath.Join(t.TempDir(), "sales.parquet")
	writeParquet(t, folder+"/site=New%20York/rate=1.250/part-0.parquet", older{1, 0.5}, older{4, 1.5})
	writeParquet(t, folder+"/site=New%20York/rate=2.5/000000_0", newer{7, 2.5, 2})
	writeParquet[older](t, folder+"/site=Oslo/rate=2.5/empty.parquet")
	writeParquet(t, folder+"/site=Oslo/rate=__HIVE_DEFAULT_PARTITION__/part-0.parquet", newer{9, 3.5, 8})
	writeParquet(t, folder+"/_temporary/part-0.parquet", older{6, 6})
	writeParquet(t, folder+"/.part-0.parquet", older{6, 6})
	for _, name := range []string{"_SUCCESS", "README.md"} {
		_ = os.WriteFile(filepath.Join(folder, name), []byte("done"), 0o600)
	}
	spec := dataset.Spec{Path: folder + "/", Target: []string{"y"}, Split: []float64{1, 0, 0}, Decimal: ","}
	p := load(t, spec)
	clean := "a,b,site,rate,y\n1,,New York,1.25,0.5\n4,,New York,1.25,1.5\n2,7,New York,2.5,2.5\n8,9,Oslo,,3.5\n"
	expect(t, "hash", p.Hash, load(t, textSpec(t, clean, dataset.Spec{})).Hash)
	expect(t, "name", p.Name, "sales")
	expectNote(t, p, "read 4 Parquet files as one table\nsome of the files lack \"B\", whose values are missing in their rows\npassed over what is not Parquet: \"README.md\"")

	for _, c := range []struct {
		name    string
		create  func(path string)
		message string
	}{
		{"cut.parquet", func(path string) { _ = os.WriteFile(path, []byte("PAR1\x15\x00"), 0o600) }, "cut.parquet: the Parquet file is damaged"},
		{"z.parquet", func(path string) { writeParquet(t, path, struct{ Q int }{1}) }, "z.parquet: it shares no column with"},
		{"_delta_log", func(path string) { _ = os.Mkdir(path, 0o750) }, "Delta Lake table, whose files may hold deleted rows"},
	} {
		c.create(filepath.Join(folder, c.name))
		_, err := dataset.Load(t.Context(), spec)
		expectBadInput(t, err, c.message)
		_ = os.Remove(filepath.Join(folder, c.name))
	}
}

func TestAnyFormatComesThroughAPipeOrAnArchive(t *testing.T) {
	p := loadPlants(t, "testdata/plants.csv")
	read := func(content []byte) []float64 {
		stream, err := p.Open(dataset.Source{Reader: bytes.NewBuffer(content)})
		if err != nil {
			t.Fatal(err)
		}
		batch, _ := stream.Read(8)
		return batch.Values
	}
	clean, _ := os.ReadFile("testdata/plants.csv")
	for _, name := range []string{"plants.csv", "pandas.parquet", "survey.xlsx"} {
		content, _ := os.ReadFile("testdata/" + name)
		var zipped bytes.Buffer
		archive := zip.NewWriter(&zipped)
		file, _ := archive.Create("data/" + name)
		_, _ = file.Write(content)
		_, _ = archive.Create("__MACOSX/._" + name)
		_ = archive.Close()
		expect(t, name, read(content), read(clean))
		expect(t, name+" zipped", read(zipped.Bytes()), read(clean))
	}
}

const arffSample = `% Made up, after "A Field Guide"
@RELATION 'some plants'

@attribute 'leaf size'	REAL
@attribute grade {1,2,3}
@attribute soil{'peat, wet', "o'clay"}
@attribute y {3, 5, 4}
@DATA
1.250, 1, 'peat, wet', 3
% a remark
?,3,'o\'clay',4 % another
{0 2.5, 2 "o'clay", 3 5}
{1 2}
`

func TestARFF(t *testing.T) {
	p := load(t, textSpec(t, arffSample, dataset.Spec{Decimal: ","}))
	expect(t, "columns", p.ColumnNames(), []string{"leaf size", "grade=1", "grade=2", "grade=3", "soil=o'clay", "soil=peat, wet"})
	expect(t, "classes", p.Classes, []string{"3", "4", "5"})
	expect(t, "values", replicate(t, p, "", 0).Table.Values, []float64{
		1.25, 1, 0, 0, 0, 1, 1, 0, 0,
		nan, 0, 0, 1, 1, 0, 0, 1, 0,
		2.5, 1, 0, 0, 1, 0, 0, 0, 1,
		0, 0, 1, 0, 0, 1, 1, 0, 0,
	})
	expect(t, "CR", load(t, textSpec(t, strings.ReplaceAll(arffSample, "\n", "\r"), dataset.Spec{})).Hash, p.Hash)
	expect(t, "as the keys say", values(t, arffSample, dataset.Spec{Task: dataset.Regression, Numeric: []string{"grade"}, Ignore: []string{"soil"}}),
		[]float64{1.25, 1, 3, nan, 3, 4, 2.5, 1, 5, 0, 2, 3})
	for row, message := range map[string]string{
		"1,1,3":            "line 14: the row has 3 values, but there are 4 attributes",
		"1,1,'peat,3":      "line 14: a quote is left open",
		"{9 1}":            `"9 1" is not an attribute's index`,
		"1,1,peat,3, {12}": "the row has a weight",
	} {
		expectRefusal(t, arffSample+row, dataset.Spec{}, message)
	}
}

func TestLayoutsOfText(t *testing.T) {
	const clean = "h,w,soil,y\n1.5,20,clay,0.5\n2.5,7,sand,1.5\n0.5,12,clay,2.25\n4,3,sand,9\n"
	_, rows, _ := strings.Cut(clean, "\n")
	spaced := strings.NewReplacer(",", "   ", "\n", " \n  ").Replace(clean)
	for name, content := range map[string]string{
		"spaces":                  spaced,
		"spaces under a title":    "Plants, by soil\n" + spaced,
		"spaces, decimal commas":  strings.ReplaceAll(spaced, ".", ","),
		"NumPy's spaces":          "# " + strings.ReplaceAll(clean, ",", " "),
		"Markdown":                "| h | w | soil | y |\n|---|--:|:---|---|\n| " + strings.NewReplacer(",", " | ", "\n", " |\n| ").Replace(strings.TrimSpace(rows)) + " |\n",
		"units":                   "h,w,soil,y\ncm,[g],,1/s\n" + rows,
		"names above and below":   "Size,,soil,y\nh,w,,\n" + rows,
		"a survey's two rows":     "Size,,soil,y\nh,w,Response,Response\n" + rows,
		"units and a third row":   "h,w,soil,y\ncm,g,,kg\nAvg,Smp,,Tot\n" + rows,
		"two rows and units":      "Size,,soil,y\nh,w,,\ncm,g,,kg\n" + rows,
		"a comment with commas":   "# made from x, y, z, and more\n" + clean,
		"a quote in a title":      "Pots of 5\" and more\n" + clean,
		"two rows, files joined":  "Size,,soil,y\nh,w,,\n" + strings.Replace(rows, "\n", "\nSize,,soil,y\nh,w,,\n", 1),
		"a name that is repeated": "Size,Size,soil,y\nh,w,soil,y\n" + rows,
	} {
		t.Run(name, func(t *testing.T) { expectSameTable(t, content, clean, dataset.Spec{}) })
	}
	names := func(content string) []string { return load(t, textSpec(t, content, dataset.Spec{})).ColumnNames() }
	expect(t, "equal lower names", names("h,,w,,y\nmin,max,min,max,\n1,2,3,4,0.5\n2,4,1,7,1.5\n"), []string{"h min", "h max", "w min", "w max"})
	expect(t, "bare quotes", names("pot\ty\n5\" clay\t0.5\n6\" clay\t1.5\n"), []string{`pot=5" clay`, `pot=6" clay`})
	expectRefusal(t, "y,pot\n0.5,5\" clay\n1.5,\"tin\n2.5,tin\n", dataset.Spec{}, "line 3: a quote is out of place")
	expectRefusal(t, "h,w,y\n<0.1,<0.5,1.5\n2,3,2.5\n4,5,0.5\n", dataset.Spec{}, `line 2, column "h": "<0.1" is not a number`)
	expect(t, "a first row with gaps", values(t, "h,w,y\nNA,NA,u\n2,3,v\n4,5,v\n", dataset.Spec{}), []float64{nan, nan, 0, 2, 3, 1, 4, 5, 1})

	p := load(t, textSpec(t, "home town,y\nNew York,0.5\nLe Havre,1.5\n", dataset.Spec{}))
	expect(t, "one column with spaces", newRows(t, p, "home town\nNew York\nLe Havre\n"), []float64{0, 1, 1, 0})
}

func newRows(t *testing.T, p *dataset.Problem, content string) []float64 {
	t.Helper()
	stream, err := p.Open(dataset.Source{Reader: strings.NewReader(content)})
	if err != nil {
		t.Fatal(err)
	}
	batch, err := stream.Read(100)
	if err != nil {
		t.Fatal(err)
	}
	return batch.Values
}

func TestColumnsWithNoHeaderAreNamedByPlace(t *testing.T) {
	const content = "a,b,,u\nb,b,7,v\na,b,2,u\nb,b,4,v\n"
	expectRefusal(t, content, dataset.Spec{}, `line 1: there is no header to name a column "y", since the first row holds values; add a header row, or name columns by place, from "column 1" to "column 4"`)
	spec := dataset.Spec{Target: []string{"column 4"}}
	expect(t, "values", values(t, content, spec), []float64{1, 0, nan, 0, 0, 1, 7, 1, 1, 0, 2, 0, 0, 1, 4, 1})
	expect(t, "new rows", newRows(t, load(t, textSpec(t, content, spec)), "b,b,3\na,b,5\n"), []float64{0, 1, 3, 1, 0, 5})
	expect(t, "one new row", newRows(t, load(t, textSpec(t, content, spec)), "b,b,3\n"), []float64{0, 1, 3})
}

func TestDurationsAreSecondsInEveryFormat(t *testing.T) {
	want := []float64{3660, 0.5, 45.5, 1.5, 90000, 2.5, nan, 3.5}
	table := func(a, b, c string) string { return fmt.Sprintf("ride;y\n%s;0.5\n%s;1.5\n%s;2.5\nNA;3.5\n", a, b, c) }
	book := workbook([][]any{{"ride", "y"}, {3660. / 86400, 0.5}, {45.5 / 86400, 1.5}, {90000. / 86400, 2.5}, {nil, 3.5}},
		func(book *excelize.File) { setFormat(book, "A2", "A5", "[h]:mm:ss") })
	p := load(t, textSpec(t, book, dataset.Spec{}))
	expect(t, "xlsx", replicate(t, p, "", 0).Table.Values, want)
	for _, content := range []string{
		table("1:01:00", "0:00:45.5", "25:00:00"),
		table("1:01:00", "0:45,5", "1 day, 1:00:00"),
		table("0 days 01:01:00", "0 days 00:00:45.500000", "1 days 01:00:00"),
		table("PT1H1M", "PT45.5S", "P1DT1H"),
		table("1h 1m", "0m45.5s", "1d 1h"),
	} {
		expect(t, content, values(t, content, dataset.Spec{Numeric: []string{"ride"}}), want)
		expect(t, content, newRows(t, p, content), []float64{3660, 45.5, 90000, nan})
	}
	expect(t, "unasked", values(t, table("1:01:00", "0:00:45.5", "25:00:00"), dataset.Spec{}), want)
	expect(t, "a target", values(t, "a,y\n1,1:30.5\n5,2:00.0\n3,0:59.9\n", dataset.Spec{}), []float64{1, 90.5, 5, 120, 3, 59.9})
	expectRefusal(t, table("59:30", "1:02:03", "45:00"), dataset.Spec{}, "12 could be hours or minutes")
	expectRefusal(t, "a,y\n1,12:30\n5,9:05\n", dataset.Spec{Task: dataset.Regression}, "12 could be hours or minutes")
	expect(t, "a factor does not matter to an input", values(t, "lap,y\n12:30,0.5\n9:05,1.5\n", dataset.Spec{}), []float64{45000, 0, 32700, 1})
	expectNewRowRefusal(t, p, "ride\n45:00\n", "write it as 1:30:00")
	expectNewRowRefusal(t, load(t, textSpec(t, "lap,y\n12:30,0.5\n9:05,1.5\n", dataset.Spec{})), "lap\n1:02:03\n", "write it as 12:30")
	expectRefusal(t, table("1:30", "soon", "2:00"), dataset.Spec{Numeric: []string{"ride"}}, `line 3, column "ride": "soon" is not a time`)

	var long strings.Builder
	long.WriteString("duration,y\n")
	const rows = 20_000 // more than a column keeps of other words
	for i := range rows {
		fmt.Fprintf(&long, "%d:%02d:%02d,%d.5\n", i/3600, i/60%60, i%60, i%5)
	}
	expect(t, "the last of many", values(t, long.String(), dataset.Spec{})[2*rows-2], float64(rows-1))
}

func TestTheRemediesForDatesAndTimesWork(t *testing.T) {
	moments := []time.Time{time.Date(2024, 3, 13, 14, 30, 0, 0, time.UTC), time.Date(2023, 9, 2, 9, 5, 0, 0, time.UTC), time.Date(2024, 12, 1, 23, 0, 0, 0, time.UTC), time.Date(2021, 1, 5, 0, 10, 0, 0, time.UTC)}
	instants, days := []float64{1710340200, 1693645500, 1733094000, 1609805400}, []float64{1710288000, 1693612800, 1733011200, 1609804800}
	clocks, months := []float64{52200, 32700, 82800, 600}, []float64{1709251200, 1693526400, 1733011200, 1609459200}
	for layout, want := range map[string][]float64{
		"2006-01-02 15:04:05": instants, time.RFC3339: instants, time.RFC1123: instants, time.RFC1123Z: instants, "1/2/2006 3:04pm": instants,
		"02/01/2006": days, "1-2-06": days, "02.01.06": days, "Monday, January 2, 2006": days, "2. Jan. 2006": days, "02Jan2006": days, "2006年1月2日": days,
		"Jan 2006": months, "2006/01": months, "15:04": clocks, "3:04:05 PM": clocks, "xlsx yyyy-mm-dd": instants, "xlsx h:mm AM/PM": clocks,
	} {
		t.Run(layout, func(t *testing.T) {
			content, rows := "a;when;y\n", [][]any{{"a", "when", "y"}}
			for i, moment := range moments {
				content += fmt.Sprintf("%d;%s;%d.5\n", i*i, moment.Format(layout), i)
				rows = append(rows, []any{i * i, want[i]/86400 + 25569*math.Min(1, math.Floor(want[i]/86400)), float64(i) + 0.5})
			}
			if format, ok := strings.CutPrefix(layout, "xlsx "); ok {
				content = workbook(rows, func(book *excelize.File) { setFormat(book, "B2", "B5", format) })
			}
			expectNote(t, load(t, textSpec(t, content, dataset.Spec{})), `left out column "when", which holds dates or times`)
			p := load(t, textSpec(t, content, dataset.Spec{Numeric: []string{"when"}, Ignore: []string{"a"}}))
			expect(t, "numeric", replicate(t, p, "", 0).Table.Values, []float64{want[0], 0.5, want[1], 1.5, want[2], 2.5, want[3], 3.5})
			expect(t, "new rows", newRows(t, p, content), want)
			expect(t, "categorical", load(t, textSpec(t, content, dataset.Spec{Categorical: []string{"when"}})).Width(), 5)
			byTime := load(t, textSpec(t, content, dataset.Spec{TimeColumn: "when", Split: []float64{0.5, 0.25, 0.25}}))
			expect(t, "the earliest train, and the latest tests", replicate(t, byTime, "", 0).Rows, [3][]int32{{1, 3}, {0}, {2}})
		})
	}
	numeric := dataset.Spec{Numeric: []string{"when"}}
	dayFirst := load(t, textSpec(t, "when,y\n13/01/2024,0.5\n02/01/2024,1.5\n", numeric))
	expect(t, "the order is kept", newRows(t, dayFirst, "when\n01/02/2024\n2024-02-01\n"), []float64{1706745600, 1706745600})
	expectRefusal(t, "when,y\n01/02/2024,0.5\n02/01/2024,1.5\n", numeric, "could have the day or the month first")
	expectNewRowRefusal(t, load(t, textSpec(t, "when,y\n2024-01-13,0.5\n2024-01-02,1.5\n", numeric)), "when\n01/02/2024\n",
		`"01/02/2024" is not clearly a time like those in training; write it as 2024-12-31`)
}

func TestTheRemediesForBadCellsWork(t *testing.T) {
	type s = dataset.Spec
	for _, c := range []struct {
		content, message string
		remedy           s
		want             []float64
	}{
		{"a,y\n1,u\ninf,v\n", "list it under missing", s{Missing: []string{"inf"}}, []float64{1, 0, nan, 1}},
		{"a,y\n1,u\n1e39,v\n", "list it under missing", s{Missing: []string{"1e+39"}}, []float64{1, 0, nan, 1}},
		{"a,y\n1,u\n#DIV/0!,v\n", "list it under missing", s{Missing: []string{"#DIV/0!"}}, []float64{1, 0, nan, 1}},
		{"a,y\n1,u\ntwo,v\n", "under categorical", s{Categorical: []string{"a"}}, []float64{1, 0, 0, 0, 1, 1}},
		{"a,,y\n1,2,u\n3,4,v\n", `list "column 2" under ignore`, s{Ignore: []string{"column 2"}}, []float64{1, 0, 3, 1}},
		{"a;y\n1,234;u\n2,345;v\n", "set decimal", s{Decimal: ","}, []float64{1.234, 0, 2.345, 1}},
		{"a;y\n1,234;u\n2,345;v\n", "set decimal", s{Decimal: "."}, []float64{1234, 0, 2345, 1}},
		{"a,y\n1,caf\xe9\n2,v\n", "set encoding, such as windows-1252", s{Encoding: "windows-1252"}, []float64{1, 0, 2, 1}},
		{strings.Join(strings.Split("a,y\n1,u\n2,v\n", ""), "\x00") + "\x00", "set encoding to utf-16le", s{Encoding: "utf-16le"}, []float64{1, 0, 2, 1}},
		{workbook([][]any{{"a", "y"}, {1, "u"}, {2, "v"}}, func(book *excelize.File) {
			other, _ := book.NewSheet("Copy")
			_ = book.CopySheet(0, other)
			_ = book.SetCellValue("Copy", "A2", 7)
		}), "set sheet", s{Sheet: "copy"}, []float64{7, 0, 2, 1}},
	} {
		expectRefusal(t, c.content, s{}, c.message)
		expect(t, c.message, values(t, c.content, c.remedy), c.want)
	}
}

func TestALeftOutColumnIsOfferedOnlyTheKeysThatWork(t *testing.T) {
	for _, c := range []struct {
		name, format string
		rows         int
		keys         string
	}{
		{"id", "%d", 50, "numeric or categorical"}, {"id", "%d", 1500, "numeric"},
		{"id", "A%d", 50, "categorical"}, {"id", "A%d", 1500, ""},
		{"remark", "word %d", 50, "categorical"}, {"remark", "word %d", 1500, ""},
	} {
		content := c.name + ",a,y\n"
		for i := range c.rows {
			content += fmt.Sprintf(c.format+",%d,%d.5\n", i, i%7, i%5)
		}
		summary := load(t, textSpec(t, content, dataset.Spec{})).Summary
		_, offer, _ := strings.Cut(summary[len(summary)-1], "; list it under ")
		expect(t, summary[len(summary)-1], strings.TrimSuffix(offer, " to use it"), c.keys)
		if strings.Contains(offer, "numeric") {
			expect(t, "as numbers", load(t, textSpec(t, content, dataset.Spec{Numeric: []string{c.name}})).Width(), 2)
		}
		if strings.Contains(offer, "categorical") {
			expect(t, "as categories", load(t, textSpec(t, content, dataset.Spec{Categorical: []string{c.name}})).Width(), c.rows+1)
		}
	}
}
