package dataset_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/myriad/myriad/internal/dataset"
)

func loadPlants(t *testing.T, path string) *dataset.Problem {
	t.Helper()
	return load(t, dataset.Spec{Path: path, Target: []string{"class"}})
}

func TestCleanFile(t *testing.T) {
	p := load(t, dataset.Spec{Path: "testdata/plants.csv", Target: []string{"class"}, Split: []float64{0.75, 0.25, 0}})
	expect(t, "columns", p.ColumnNames(),
		[]string{"height", "weight", "leaves", "soil=café", "soil=clay", "soil=peat bog", "soil=sand", "watered=false", "watered=true"})
	expect(t, "values", replicate(t, p, "", 0).Table.Values, []float64{
		1.5, 1250.25, 3, 0, 1, 0, 0, 0, 1, 1, 0,
		2.25, -980.5, 7, 0, 0, 0, 1, 1, 0, 0, 1,
		0.125, 30400.75, nan, 0, 1, 0, 0, 0, 1, 1, 0,
		12.5, 15.5, 4, 0, 0, 1, 0, 0, 1, 0, 1,
		3, 2000, 12, nan, nan, nan, nan, 1, 0, 1, 0,
		7.75, 0.5, 9, 0, 0, 0, 1, 0, 1, 0, 1,
		nan, -1100.125, 5, 1, 0, 0, 0, 1, 0, 1, 0,
		4.5, 77, 3, 0, 1, 0, 0, 1, 0, 0, 1,
	})
	expect(t, "summary", p.Summary, []string{
		`plants: 8 rows (6 train, 2 validation, 0 test), 5 inputs, classification into "fern", "moss"`,
		`took as categories "soil" (4), "watered" (2)`,
		`left out column "sown", which holds dates or times; list it under numeric to use it, or set time_column`,
		`filled 3 missing values from the training rows, in "height", "leaves", "soil"`,
	})
}

// The Parquet files were written by pandas and pyarrow, and the workbook by openpyxl. types.parquet has float16,
// decimal, unsigned, list, date and INT96 columns in three row groups. survey.xlsx has two sheets, a title, a blank
// first column, number formats that hide digits, and a row of totals. The files in the legacy LZ4 codec, as bare blocks and
// in Hadoop's frames, were written by fastparquet, and pyarrow reads them.
func TestOtherFormatsGiveTheCleanResult(t *testing.T) {
	byTime := func(path string) *dataset.Problem {
		return load(t, dataset.Spec{Path: path, Target: []string{"class"}, TimeColumn: "sown"})
	}
	for _, name := range []string{"pandas.parquet", "types.parquet", "lz4-block.parquet", "lz4-hadoop.parquet", "survey.xlsx"} {
		expect(t, name, loadPlants(t, "testdata/"+name).Hash, loadPlants(t, "testdata/plants.csv").Hash)
		expect(t, name+" by time", byTime("testdata/"+name).Hash, byTime("testdata/plants.csv").Hash)
	}
	_, err := dataset.Load(t.Context(), dataset.Spec{Path: "testdata/survey.xlsx", Target: []string{"class"}, Sheet: "Ferns"})
	expectBadInput(t, err, `no sheet "Ferns"; the sheets are "About", "Plants"`)
}

func TestADateAboveTheHeaderLeavesItsColumnNumeric(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{{time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)}, {"a", "b", "y"}, {5, 1, "u"}, {6, 2, "v"}} {
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row)
	}
	content, _ := book.WriteToBuffer()
	p := load(t, textSpec(t, content.String(), dataset.Spec{}))
	expect(t, "values", replicate(t, p, "sigmoid", 0).Table.Values, []float64{5, 1, 0, 6, 2, 1})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	content, _ := os.ReadFile("testdata/plants.csv")
	clean := string(content)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	lines := func(change func(i int, line string) string) string {
		var changed strings.Builder
		for i, line := range strings.Split(strings.TrimSpace(clean), "\n") {
			changed.WriteString(change(i, line) + "\n")
		}
		return changed.String()
	}
	column := func(name string, value func(i int) any) string {
		return lines(func(i int, line string) string {
			if i == 0 {
				return name + line
			}
			return fmt.Sprint(value(i), ",", line)
		})
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(content)
	_ = zipper.Close()
	header, _, _ := strings.Cut(clean, "\n")

	want := loadPlants(t, "testdata/plants.csv").Hash
	for name, variant := range map[string]string{
		"decimal commas":   replace(",", ";", ".", ","),
		"thousands points": replace("1250.25", "1.250,25", "30400.75", "30.400,75", "2000", "2.000", ",", ";", ".", ","),
		"thousands commas": replace("1250.25", `"1,250.25"`, "2000", `"2,000"`),
		"money":            replace("1250.25", `"$1,250.25"`, "-980.5", "($980.50)", "-1100.125", "−1 100.125 €"),
		"trailing minus":   replace("-980.5", "980.5-"),
		"percent":          replace("\n0.125", "\n12.5%", "2.25", "225 %"),
		"exponent":         replace("2000", "2E+03"),
		"pipes":            replace(",", "|"),
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"CR":               replace("\n", "\r"),
		"gzip":             zipped.String(),
		"quotes":           lines(func(_ int, line string) string { return `"` + strings.ReplaceAll(line, ",", `", "`) + `"` }),
		"write.table":      lines(func(_ int, line string) string { return `"` + strings.ReplaceAll(line, ",", `" "`) + `"` }),
		"spaces":           replace(",", " , ", "peat bog", "peat\u00a0 bog"),
		"title":            "Plant survey, spring\nTarget:,class\n\n" + clean,
		"padded title":     "Plant survey,,,,,,\n,,,,,,\n" + clean,
		"group names":      "Size,Size,Size,Care,Care,Care,Result\n" + clean,
		"sep line":         "sep=;\n" + replace(",", ";"),
		"NumPy header":     "# " + clean,
		"blank rows":       replace("moss\n", "moss\n\n , ,,,,,\n"),
		"footer":           clean + "Total,31,43,,,,\n\nSource: our survey\n",
		"code fence":       "```csv\n" + clean + "```\n",
		"joined files":     replace("30400.75,,clay,true,2024-02-13,fern\n", "30400.75,,clay,true,2024-02-13,fern\n\ufeff"+header+"\n"),
		"trailing commas":  replace("\n", ",\n"),
		"letter case":      replace("class", "CLASS", "height", "Height", "30,moss", "30,MOSS.", "false", "False"),
		"split accent":     replace("é", "e\u0301"),
		"missing words":    replace(",,clay", ",-,clay", "12,,", "12,NA,", "\n,", "\n#N/A,"),
		"no target":        clean + "1,2,3,loam,true,2024-07-01,\n1,2,3,loam,true,2024-07-01,NA\n",
		"pandas index":     column(",", func(i int) any { return 20 - i }),
		"index read again": column("Unnamed: 0,", func(i int) any { return 20 - i }),
		"R row names":      column("", func(i int) any { return fmt.Sprintf(`"%d"`, i) }),
		"row counter":      column("X,", func(i int) any { return i }),
		"identifier":       column("PlantId,", func(i int) any { return 7919 * i % 101 }),
		"serial number":    column("Sample no,", func(i int) any { return 7919 * i % 101 }),
		"names":            column("grower,", func(i int) any { return string(rune('a'+i)) + "x" }),
		"written dates":    column("picked,", func(i int) any { return fmt.Sprintf("%d Jan 2024", 1+i%2) }),
		"compact dates":    column("picked,", func(i int) any { return 20240101 + 3*i }),
		"day numbers":      column("created,", func(i int) any { return 45000 + i*i }),
		"unused split":     column("set,", func(i int) any { return []string{"train", "Test"}[i%2] }),
		"empty column":     column("notes,", func(int) any { return "" }),
	} {
		t.Run(name, func(t *testing.T) { expect(t, "hash", loadPlants(t, write(t, variant)).Hash, want) })
	}
	for _, variant := range []string{replace("15.5", "15.6"), replace("30,moss", "30,fern"), replace("sand", "silt"), replace("height", "width")} {
		if loadPlants(t, write(t, variant)).Hash == want {
			t.Errorf("the hash did not change with\n%s", variant)
		}
	}
}

func TestANamedEncodingGivesTheCleanResult(t *testing.T) {
	clean, _ := os.ReadFile("testdata/plants.csv")
	want := loadPlants(t, "testdata/plants.csv")
	for encoding, accent := range map[string]string{"windows-1252": "\xe9", "macintosh": "\x8e"} {
		path := write(t, strings.ReplaceAll(string(clean), "é", accent))
		expect(t, encoding, load(t, dataset.Spec{Path: path, Target: []string{"class"}, Encoding: encoding}).Hash, want.Hash)
	}
}

func TestBadFilesNameThePlaceAndTheCause(t *testing.T) {
	type s = dataset.Spec
	for _, c := range []struct {
		content string
		spec    s
		message string
	}{
		{"", s{}, "table.csv: the file is empty"},
		{"a,y\n", s{}, "no rows below the header"},
		{"1,2,3\n4,5,6\n", s{}, `line 1: there is no header to name a column "y"`},
		{"a,b\n1,2\n", s{}, `there is no column "y"; the columns are "a", "b"`},
		{"a,b,y\n1,2,u\n\n1,v\n3,4,u\n", s{}, "line 4: the row has 2 fields, but the header on line 1 has 3"},
		{"a,b,y\n1,2,u\n1,2,3,v\n", s{}, "line 3: the row has 4 fields"},
		{"a,b,y\n1,2,u\n3,4,v\n5", s{}, "line 4: the row has 1 field,"},
		{"a,y\n1,u\n2,\"v\n3,u\n", s{}, "line 3: a quote is out of place"},
		{"a,y\n1,u\ntwo,v\n3,u\n", s{}, `line 3, column "a": "two" is not a number`},
		{"a,y\n1,0.5\n2,oops\n3,1.5\n", s{}, `line 3, column "y": "oops" is not a number`},
		{"a,y\n1,u\ninf,v\n", s{}, `line 3, column "a": +Inf is out of range`},
		{"a,y\n1,u\n1e39,v\n", s{}, "1e+39 is out of range"},
		{"a;y\n1,234;u\n2,345;v\n", s{}, `line 2, column "a": "1,234" could have a decimal mark or a thousands separator`},
		{"a;y\n1.234;u\n2.345;v\n", s{}, "set decimal"},
		{"a,b,y\n1.234,\"0,5\",u\n2,1,v\n", s{}, `line 2, column "a": "1.234" could have a decimal mark`},
		{"a;y\n1,5;u\n2,5;v\n3.5;u\n", s{}, `"3.5" is not a number`},
		{"a,y\n1,caf\xe9\n2,v\n", s{}, `line 2, column "y": the text is not UTF-8`},
		{"a,y\n1,u\n2,v\n", s{Encoding: "ansi"}, `data.encoding: "ansi" is not an encoding`},
		{"a\x00,\x00y\x00\n\x00", s{}, "NUL bytes"},
		{"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03ab", s{}, "table.csv: "},
		{"PAR1\x15\x00 cut short", s{}, "the Parquet file is damaged"},
		{"PK\x03\x04 cut short", s{}, "cannot be read as an xlsx workbook"},
		{"a,a,y\n1,2,u\n3,4,v\n", s{}, `columns 1 and 2 are both called "a"`},
		{"a,,y\n1,2,u\n3,4,v\n", s{}, "column 2 has values but no name"},
		{"id,y\n1,u\n2,v\n", s{}, `no input columns but column "id", which looks like an identifier`},
		{"a,y\n1,1\n2,2\n3,3\n", s{}, "3 different whole numbers, which could be classes or amounts; set task"},
		{"a,y\n1,7\n2,7\n", s{}, `column "y" holds 7 in every row`},
		{"a,y\n1,u\n2,u\n", s{}, `only the class "u"`},
		{"a,y\n1,\n2,NA\n", s{}, `no row has a value for "y"`},
		{"a,y\n1,u\n2,v\n", s{Task: dataset.Regression}, `line 2, column "y": "u" is not a number`},
		{"a,y\n1,u\n2,v\n", s{Ignore: []string{"b"}}, `there is no column "b"`},
		{"a,y\n1,u\n2,v\n", s{Ignore: []string{"y"}}, "two uses"},
		{"a,y\n1,u\n2,v\n", s{Split: []float64{0.5, 0.25, 0.25}}, "data.split: 2 rows are too few"},
		{"a,y\n1,u\n2,v\n", s{Split: []float64{0.5, 0.25, 0.5}}, "must add up to 1"},
		{"a,y\n1,u\n2,v\n", s{Split: []float64{nan, 0, 0}}, "out of range"},
		{"a,y\n1,u\n2,v\n", s{Scale: "minmax"}, "data.scale: "},
		{"a,p,y\n1,train,u\n2,tset,v\n", s{SplitColumn: "p"}, `line 3, column "p": "tset" is not "train"`},
		{"a,p,y\n1,train,u\n2,,v\n", s{SplitColumn: "p"}, `line 3, column "p": the value is missing`},
		{"a,t,y\n1,01/02/2024,u\n2,02/01/2024,v\n", s{TimeColumn: "t"}, "the day or the month first"},
		{"a,u,v\n1,1,0\n2,1,1\n", s{Target: []string{"u", "v"}, Task: dataset.Classification}, "line 3: several targets are classes only if"},
		{strings.Repeat("a,", dataset.MaxColumns) + "y\n", s{}, "more than the limit of 20000"},
		{"a,y\n1,\"" + strings.Repeat("x", 17<<20), s{}, "longer than the limit of 16 MiB"},
	} {
		_, err := dataset.Load(t.Context(), textSpec(t, c.content, c.spec))
		expectBadInput(t, err, c.message)
	}
	for _, path := range []string{filepath.Join(t.TempDir(), "absent.csv"), t.TempDir()} {
		_, err := dataset.Load(t.Context(), s{Path: path, Target: []string{"y"}})
		expectBadInput(t, err, path+": ")
	}
}

// The table is longer than the head and than a chunk, and its decimal mark first shows far down.
func TestLongFile(t *testing.T) {
	const rows = 20_000
	var content strings.Builder
	writer := csv.NewWriter(&content)
	writer.Comma = ';'
	_ = writer.Write([]string{"a", "name", "y"})
	var want []float64
	for i := range rows {
		a, text, y := float64(i%7), fmt.Sprint(i%7), fmt.Sprint(i)
		if i > 5000 {
			a, text = a+0.5, text+",5"
		}
		if i%3 == 0 {
			y = ""
		} else {
			want = append(want, a, float64(i))
		}
		_ = writer.Write([]string{text, fmt.Sprintf("a;\n%d", i), y})
	}
	writer.Flush()
	expect(t, "values", replicate(t, load(t, textSpec(t, content.String(), dataset.Spec{})), "", 0).Table.Values, want)
}
