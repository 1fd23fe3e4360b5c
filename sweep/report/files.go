package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/output"
)

// SaveCharts writes each chart as an SVG file in a folder, which it makes if need be, and returns their paths.
// A file is named for its problem and its title, and replaces nothing but an earlier chart.
func (r *Report) SaveCharts(dir string) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, badinput.File(dir, err)
	}
	var charts []*chart
	add := func(problem string, ch *chart) {
		if ch == nil {
			return
		}
		name := filepath.Join(dir, strings.TrimPrefix(slug(problem)+"-"+slug(ch.Title), "-"))
		path := name + ".svg"
		for n := 2; slices.Contains(paths, path); n++ {
			path = fmt.Sprintf("%s-%d.svg", name, n)
		}
		charts, paths = append(charts, ch), append(paths, path)
	}
	add("", r.page.Profile)
	for _, p := range r.page.Problems {
		for _, ch := range append([]*chart{p.intervals}, p.Charts...) {
			add(p.Name, ch)
		}
		if p.Final != nil {
			for _, ch := range p.Final.Charts {
				add(p.Name, ch)
			}
		}
		for _, e := range p.Effects {
			add(p.Name, e.chart)
		}
	}
	for i, ch := range charts {
		var svg strings.Builder
		if err := pageTemplate().ExecuteTemplate(&svg, "file", newChartFile(ch)); err != nil {
			return nil, err
		}
		if err := output.Chart.Write(paths[i], []byte(strings.Map(inXML, svg.String()))); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// slug keeps a text's first letters and digits, in lower case, with hyphens between its words. Two fit in a file's name.
func slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	joined := strings.Join(words, "-")
	return strings.ToValidUTF8(joined[:min(len(joined), 100)], "")
}

// inXML replaces the characters that XML forbids even when escaped.
func inXML(r rune) rune {
	if r < ' ' && r != '\n' || r == 0xfffe || r == 0xffff {
		return ' '
	}
	return r
}

// A chartFile is a chart with room for all its text, and its legend below. Its title and caption are not drawn, since a paper sets its own.
type chartFile struct {
	*chart
	Left, Width, Height float64
	Keys                []placedKey
}

type placedKey struct {
	key
	X, Y float64
}

func newChartFile(ch *chart) chartFile {
	const lineHeight, dotWidth, edge = 18, 30, right + 25
	f := chartFile{chart: ch, Left: -4, Height: ch.Below(42)}
	for _, t := range ch.YTicks {
		f.Left = min(f.Left, left-8-textWidth(t.Label))
	}
	x, rightmost := float64(edge), float64(edge)
	for _, k := range ch.Legend {
		width := dotWidth + textWidth(k.Name)
		if x+width > edge {
			x, f.Height = left, f.Height+lineHeight
		}
		f.Keys = append(f.Keys, placedKey{k, x + 5, f.Height - lineHeight/2})
		x += width
		rightmost = max(rightmost, x)
	}
	f.Width = rightmost - f.Left
	return f
}

// textWidth is roughly that of a text in the charts' font, and errs on the wide side.
func textWidth(text string) (width float64) {
	for _, r := range text {
		if width += 8; r > unicode.MaxLatin1 || unicode.IsUpper(r) || strings.ContainsRune("mw=%&@", r) {
			width += 5
		}
	}
	return width
}
