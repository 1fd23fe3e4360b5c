package dataset_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/myriad/myriad/dataset"
)

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"plants.csv", "types.parquet", "durations.parquet", "survey.xlsx"} {
		content, _ := os.ReadFile("testdata/" + name)
		f.Add(content, uint8(0))
	}
	f.Add([]byte("title\n;a;soil;sown;class\n0;1.234,5;x;1/2/2024;1\n1;-;y;13/2/2024;0\n2;3%;z;14/2/2024;1\nTotal;4\n"), uint8(1))
	path := filepath.Join(f.TempDir(), "table")
	f.Fuzz(func(t *testing.T, content []byte, kind uint8) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		specs := []dataset.Spec{{}, {TimeColumn: "sown"}, {GroupColumn: "soil"}, {Folds: 2}, {Task: dataset.Regression}, {Categorical: []string{"soil"}}}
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
	})
}
