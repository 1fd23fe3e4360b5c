package rank

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEveryFormatHasTheFiguresAndEscapesNames(t *testing.T) {
	const name = "=a_b|c&\nd,"
	var scripts []script
	for problem := range 2 {
		scripts = append(scripts,
			script{problem: problem, method: name, rate: 1, validation: 1, test: low}, script{problem: problem, method: name, rate: 2, validation: 2, test: high},
			script{problem: problem, method: "b", rate: 1, validation: 3, test: mid})
	}
	r := must(New(t.Context(), scripted(t, scripts...), Options{ByMethod: true}))
	written := func(write func(io.Writer, int) error) string {
		var out bytes.Buffer
		must(0, write(&out, 20))
		return out.String()
	}
	for text, parts := range map[string][]string{
		written(r.WriteText):     {"=a_b|c& d, rate=1", "1.20 ± 0.20"},
		written(r.WriteMarkdown): {`| =a\_b\|c\& d, rate=1 | 2 | 5 |`, "| 1.20 ± 0.20 |"},
		written(r.WriteLaTeX):    {`=a\_b\textbar{}c\& d, rate=1 & 2 & 5 &`, `& 1.20 $\pm$ 0.20 &`},
	} {
		for _, part := range append(parts, "settings tried", "Friedman", "beats a column", "Performance profile") {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in\n%s", part, text)
			}
		}
	}
	rows := must(csv.NewReader(strings.NewReader(written(r.WriteCSV))).ReadAll())
	cell := func(row int, field string) string { return rows[row][slices.Index(rows[0], field)] }
	if len(rows) != 5 || cell(1, "method") != "'"+name || cell(1, "p") != "" || cell(1, "tried") != "2" || cell(2, "mean_rank") != "2" || cell(2, "rate") != "1" ||
		must(strconv.ParseFloat(cell(2, "p"), 64)) != float64(r.Problems[0].Entry(1).P) {
		t.Errorf("the CSV is %q", rows)
	}
}
