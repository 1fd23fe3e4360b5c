package dataset_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/myriad/myriad/internal/dataset"
)

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"plants.csv", "types.parquet", "durations.parquet", "survey.xlsx"} {
		content, _ := os.ReadFile("testdata/" + name)
		f.Add(content, uint8(0))
	}
	f.Add([]byte("title\n;a;soil;sown;class\n0;1.234,5;x;1/2/2024;1\n1;-;y;13/2/2024;0\n2;3%;z;14/2/2024;1\nTotal;4\n"), uint8(1))
	f.Add([]byte(strings.Replace(arffSample, "@attribute y", "@attribute class", 1)), uint8(0))
	f.Add([]byte("Size  x soil class\nh w a b\n1 2 u 0.5\n3 4 v 1.5\n5 9 u 4\n\n9 15 Sum 6\n3 5 SD 2\n"), uint8(4))
	f.Add([]byte("lap,sown,class\n1:02:03,2nd Jan 2024 3:04pm,1.5\n1 day 0:00:01.5,13/1/24,2\nPT1H,2024-02-01,3\n"), uint8(6))
	path := filepath.Join(f.TempDir(), "table")
	f.Fuzz(func(t *testing.T, content []byte, kind uint8) { checkLoad(t, path, content, kind) })
}

// FuzzSheet changes a worksheet's XML, which compression and checksums hide from FuzzLoad.
func FuzzSheet(f *testing.F) {
	const sheet = "xl/worksheets/sheet1.xml"
	content := workbook([][]any{{"soil", "sown", "a", "class"}, {"clay", 45000, true, 1.5}, {nil, 45001, 2, 2.5}, {"sand", 0.5, 3, 4}}, func(book *excelize.File) {
		setFormat(book, "B2", "B4", "yyyy-mm-dd h:mm")
		_ = book.MergeCell("Sheet1", "A2", "A3")
		_ = book.SetCellFormula("Sheet1", "D5", "SUM(D2:D4)")
	})
	book, _ := zip.NewReader(strings.NewReader(content), int64(len(content)))
	cells, _ := fs.ReadFile(book, sheet)
	f.Add(cells, uint8(0))
	path := filepath.Join(f.TempDir(), "table")
	f.Fuzz(func(t *testing.T, cells []byte, kind uint8) {
		var changed bytes.Buffer
		archive := zip.NewWriter(&changed)
		for _, file := range book.File {
			if file.Name != sheet {
				_ = archive.Copy(file)
			}
		}
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: sheet})
		_, _ = part.Write(cells)
		_ = archive.Close()
		checkLoad(t, path, changed.Bytes(), kind)
	})
}

// checkLoad holds that a file gives either a table that can be trained on, or an error that blames the input.
func checkLoad(t *testing.T, path string, content []byte, kind uint8) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	specs := []dataset.Spec{{}, {TimeColumn: "sown"}, {GroupColumn: "soil"}, {Folds: 2}, {Task: dataset.Regression}, {Categorical: []string{"soil"}}, {Numeric: []string{"sown"}}}
	spec := specs[int(kind)%len(specs)]
	spec.Path, spec.Target = path, []string{"class"}
	p, err := dataset.Load(t.Context(), spec)
	if err != nil {
		expectBadInput(t, err, "")
		return
	}
	data := replicate(t, p, "", 1)
	checkPartition(t, p, data, 1)
	for i, value := range data.Table.Values {
		column := data.Columns[i%data.Table.Columns()]
		if math.IsNaN(value) && i%data.Table.Columns() < data.Table.Inputs {
			value = column.Shift
		}
		if scaled := (value-column.Shift)*column.Scale + column.Fill; math.IsNaN(scaled) || math.IsInf(scaled, 0) {
			t.Fatalf("%g is scaled to %g by %+v", value, scaled, column)
		}
	}
	stream, err := p.Open(dataset.Source{Path: path})
	if err == nil {
		_, err = stream.Read(100)
		_ = stream.Close()
	}
	if err != nil {
		expectBadInput(t, err, "")
	}
}
