package report

import (
	"fmt"
	"html/template"
	"image/color"
	"slices"
	"strings"
)

// A chart's drawing is 480 by 300, and these are the edges of its plot.
const left, right, top, bottom = 58, 470, 8, 258

// palette is told apart with the common kinds of colour blindness, on light and dark pages. Its last colour is for "the rest".
var palette = []color.NRGBA{
	{0x2f, 0x6f, 0xde, 255}, {0xe8, 0x83, 0x1a, 255}, {0x12, 0xa0, 0x7a, 255}, {0xd1, 0x4d, 0x8f, 255},
	{0x4f, 0xb8, 0xe6, 255}, {0x8a, 0x5c, 0xd6, 255}, {0xb8, 0xa2, 0x1c, 255}, {0x8a, 0x93, 0xa3, 255},
}

func colour(i int) string {
	c := palette[min(i, len(palette)-1)]
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// A chart is what the template draws as one SVG figure.
type chart struct {
	Title, Caption string
	XLabel, YLabel string
	XTicks, YTicks []tick
	// Image, if any, fills the plot.
	Image  template.URL
	Marks  []mark
	Legend []key

	x, y scale
}

// A mark is a path. Its Kind is a class of the style sheet, and its Hint shows under the pointer.
type mark struct{ Kind, Colour, Path, Hint string }

type key struct{ Name, Colour string }

type point struct{ x, y float64 }

func coordinates(points []point) (xs, ys []float64) {
	for _, p := range points {
		xs, ys = append(xs, p.x), append(ys, p.y)
	}
	return xs, ys
}

// fit chooses scales that hold the points.
func (c *chart) fit(points []point, percent bool) {
	xs, ys := coordinates(points)
	c.setScales(newScale(xs, left, right), newScale(ys, bottom, top), percent)
}

func (c *chart) setScales(x, y scale, percent bool) {
	c.x, c.y, c.XTicks, c.YTicks = x, y, x.ticks(false), y.ticks(percent)
}

// setRows gives the plot a named row for each y from 0, in place of its usual height.
func (c *chart) setRows(names []string, x scale, percent bool) {
	const rowHeight = 20
	rows := float64(len(names))
	c.x, c.y, c.XTicks = x, between(rows-0.5, -0.5, false, top+rowHeight*rows, top), x.ticks(percent)
	for i, name := range names {
		c.YTicks = append(c.YTicks, tick{c.y.at(float64(i)), name})
	}
}

// Below is the place some way under the plot.
func (c *chart) Below(distance float64) float64 { return c.y.from + distance }

// draw adds a dot at each point, or a line or a band through them, by its kind. It leaves out points that are not finite.
func (c *chart) draw(kind string, shade int, hint string, points ...point) {
	var path strings.Builder
	joined := !slices.Contains([]string{"speck", "row", "mid", "dot"}, kind)
	for _, p := range points {
		switch {
		case !finite(p.x) || !finite(p.y):
		case joined && path.Len() > 0:
			fmt.Fprintf(&path, "L%g %g", c.x.at(p.x), c.y.at(p.y))
		default:
			fmt.Fprintf(&path, "M%g %gh0", c.x.at(p.x), c.y.at(p.y))
		}
	}
	if path.Len() > 0 {
		c.Marks = append(c.Marks, mark{kind, colour(shade), path.String(), hint})
	}
}

// setLegend names the colours in order.
func (c *chart) setLegend(names []string) {
	for i, name := range names {
		if i == len(palette)-1 && len(names) > len(palette) {
			c.Legend = append(c.Legend, key{"the rest", colour(i)})
			break
		}
		c.Legend = append(c.Legend, key{name, colour(i)})
	}
}

// thin takes up to limit items, evenly spread. Its steps are irregular, so that it does not keep to one phase of a pattern.
func thin[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	taken := make([]T, limit)
	for i := range taken {
		first, next := i*len(items)/limit, (i+1)*len(items)/limit
		taken[i] = items[first+int(uint32(i)*2654435761>>16)%(next-first)]
	}
	return taken
}
