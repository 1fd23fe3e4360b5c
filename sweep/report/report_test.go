package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// markup is text that would make elements and attributes if it were not escaped.
const markup = `</title></svg><u title='x' data-user="1">&lt;`

// table has two inputs, and targets that follow from the first alone.
func table(t *testing.T, target string) dataset.Spec {
	quoted := func(text string) string { return `"` + strings.ReplaceAll(text+markup, `"`, `""`) + `"` }
	random, text := rand.New(rand.NewPCG(1, 2)), quoted("across")+","+quoted("up")+",side,"+quoted("y")+"\n"
	for range 200 {
		x, side := 2*random.Float64()-1, "east"
		if x+0.2*random.NormFloat64() < 0 {
			side = "west"
		}
		text += fmt.Sprintf("%.3f,%.3f,%s,%.3f\n", x, random.Float64(), quoted(side), 3*x+0.1*random.NormFloat64())
	}
	data := dataset.Spec{Name: "data" + markup, Path: filepath.Join(t.TempDir(), "t.csv"), Target: []string{"side"}, Ignore: []string{"y" + markup}}
	if target == "y" {
		data.Target, data.Ignore = data.Ignore, data.Target
	}
	must(0, os.WriteFile(data.Path, []byte(text), 0o600))
	return data
}

func train(t *testing.T, s spec.Spec) *sweep.Folder {
	return must(sweep.Run(t.Context(), &s, t.TempDir(), sweep.Options{Device: "cpu", Threads: 1}))
}

// A parsedPage is a page as a browser would parse it.
type parsedPage struct {
	*html.Node
	size int
}

func render(t *testing.T, folder *sweep.Folder) parsedPage {
	var page bytes.Buffer
	must(0, Write(t.Context(), &page, folder, Options{}))
	for _, fault := range []string{"NaN", "Inf", "ZgotmplZ", "%!"} {
		if text, _, _ := strings.Cut(page.String(), "data:image"); strings.Contains(text, fault) {
			t.Errorf("the page holds %s", fault)
		}
	}
	size := page.Len()
	return parsedPage{must(html.Parse(&page)), size}
}

func elements(n *html.Node, name string) (found []*html.Node) {
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && d.Data == name {
			found = append(found, d)
		}
	}
	return found
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return strings.TrimSpace(text.String())
}

func (d parsedPage) figure(t *testing.T, title string) *html.Node {
	t.Helper()
	for _, heading := range elements(d.Node, "h3") {
		if strings.HasPrefix(textOf(heading), title) {
			return heading.Parent
		}
	}
	t.Fatalf("the page has no figure %q", title)
	return nil
}

func TestEveryPartIsThereAndUsersTextStaysText(t *testing.T) {
	data := []dataset.Spec{table(t, "side"), table(t, "y")}
	data[1].Name += "2"
	page := render(t, train(t, spec.Spec{
		Seeds: 3, Data: data, Network: spec.Choices{"hidden": []string{"2", "3"}}, Train: spec.Choices{"epochs": 40},
		Methods: []spec.Choices{{"name": "plain" + markup}, {"name": "pruned" + markup, "prune": "magnitude", "prune_wait": 5}},
	}))
	for title, word := range map[string]string{
		"Mean ranks": "data", "Performance profile": "plain", "How often": "pruned",
		"Ranking": "plain", "Loss on train": "plain", "Loss on validation": "pruned", "Effect of method": "plain",
		"Error against weights": "pruned", "Inputs that survive": "across", "Confusion": "east", "Decision surface": "up", "Residuals": "y",
	} {
		if text := textOf(page.figure(t, title)); !strings.Contains(text, word+markup) {
			t.Errorf("%s lacks %q: %s", title, word+markup, text)
		}
	}
	page.figure(t, "Effect of hidden in plain")
	page.figure(t, "Effect of hidden in pruned")
	for n := range page.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"u", "script", "link"}, n.Data) {
			t.Errorf("the page has an element %s", n.Data)
		}
		for _, a := range n.Attr {
			if a.Key == "data-user" || a.Key == "src" || a.Key == "href" && !strings.HasPrefix(a.Val, "data:image/png") {
				t.Errorf("the page has the attribute %v", a)
			}
		}
	}
}

func TestPredictionsAreTheChosenRuns(t *testing.T) {
	folder := train(t, spec.Spec{Seeds: 3, Data: []dataset.Spec{table(t, "side")}, Network: spec.Choices{"hidden": ""}})
	page := render(t, folder)
	var counts []float64
	for _, cell := range elements(page.figure(t, "Confusion"), "td") {
		counts = append(counts, must(strconv.ParseFloat(textOf(cell), 64)))
	}
	wrong := math.Round(50 * folder.KeptRuns(0)[0].Error[kernels.Test])
	if wrong == 0 || counts[1]+counts[2] != wrong || counts[0]+counts[3] != 50-wrong {
		t.Errorf("the confusion matrix is %v, but the record has %v of 50 rows wrong", counts, wrong)
	}

	attributes := elements(page.figure(t, "Decision surface"), "image")[0].Attr
	_, encoded, _ := strings.Cut(attributes[len(attributes)-1].Val, ",")
	picture := must(png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))))
	for x, class := range map[int]int{0: 1, surfaceWidth - 1: 0} {
		if got := tinted().Index(picture.At(x, surfaceHeight/2)) / tints; got != class {
			t.Errorf("column %d of the surface has class %d, want %d", x, got, class)
		}
	}
}

func TestWhatIsMissingIsExplained(t *testing.T) {
	data := table(t, "y")
	s := spec.Spec{Seeds: 1, Data: []dataset.Spec{data}, Keep: spec.Keep{Weights: spec.None, Curves: spec.None}}
	says := func(page parsedPage, phrases ...string) {
		t.Helper()
		for _, phrase := range phrases {
			if !strings.Contains(textOf(page.Node), phrase) {
				t.Errorf("the page does not say %q", phrase)
			}
		}
	}
	says(render(t, train(t, s)), "Too few seeds", "no learning curves", "no weights")

	s.Seeds, s.Keep, s.Train = 2, spec.Keep{}, spec.Choices{"optimizer": "sgd", "rate": 1e9, "stop": "none"}
	says(render(t, train(t, s)), "2 diverged", "every run")

	s.Train = nil
	folder := must(sweep.Run(t.Context(), &s, t.TempDir(), sweep.Options{Shard: sweep.Shard{Count: 2}}))
	must(0, os.Remove(data.Path))
	says(render(t, folder), "incomplete", "t.csv")
}

func TestPageStaysSmall(t *testing.T) {
	page := render(t, train(t, spec.Spec{
		Seeds: 2, Samples: 2000, Data: []dataset.Spec{{Generator: "finnoff:id_7_n", Rows: []int{16, 16, 16}}}, Network: spec.Choices{"hidden": ""},
		Train: spec.Choices{"optimizer": "sgd", "epochs": 5, "rate": spec.Distribution{"log_uniform": []float64{1e-3, 1}}},
	}))
	if levels := len(elements(page.figure(t, "Effect of rate"), "tr")) - 1; page.size > 80_000 || levels != ranges {
		t.Errorf("2,000 configurations make %d bytes, and %d ranges of rates", page.size, levels)
	}
}

func TestSizeChartChoosesWithoutTestRows(t *testing.T) {
	chart := func(testRows int) string {
		page := render(t, train(t, spec.Spec{
			Seeds: 2, Data: []dataset.Spec{{Generator: "finnoff:sin_3_n", Rows: []int{64, 32, testRows}}},
			Network: spec.Choices{"hidden": []string{"1", "2", "3", "4"}}, Train: spec.Choices{"epochs": 20},
		}))
		var drawing strings.Builder
		must(0, html.Render(&drawing, page.figure(t, "Error against weights")))
		return drawing.String()
	}
	if few, many := chart(4), chart(64); few != many {
		t.Errorf("other test rows change the chart from\n%s\nto\n%s", few, many)
	}
}

func TestBandKeepsEndedRuns(t *testing.T) {
	curve := func(losses ...float64) (points []store.Point) {
		for i, loss := range losses {
			points = append(points, store.Point{Gradients: 10 * float64(i+1), Validation: loss})
		}
		return points
	}
	median, outline := band([][]store.Point{curve(9), curve(6, 4), curve(3, 2, 1)}, kernels.Validation)
	if got, want := fmt.Sprintf("%.3v %.3v", median, outline), "[{10 6} {20 4}] [{10 3.6} {20 2.4} {20 8} {10 8.4}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBandInterpolatesWhereAnotherRunEnds(t *testing.T) {
	long, short := []store.Point{{Gradients: 1, Train: 8}, {Gradients: 5, Train: 4}}, []store.Point{{Gradients: 1, Train: 8}, {Gradients: 2, Train: 1}}
	if median, _ := band([][]store.Point{long, long, short}, kernels.Train); fmt.Sprint(median) != "[{1 8} {2 7} {5 4}]" {
		t.Errorf("got %v", median)
	}
}

func TestScalesHoldAnyValues(t *testing.T) {
	for seed := range 500 {
		values := rapid.SliceOf(rapid.Float64()).Example(seed)
		s := newScale(values, 0, 100)
		if ticks := s.ticks(false); len(ticks) == 0 || len(ticks) > 8 {
			t.Fatalf("%v has the ticks %v", values, ticks)
		}
		last := 0.0
		for _, value := range sorted(values) {
			if at := s.at(value); !(last <= at && at <= 100) {
				t.Fatalf("of %v, %v is at %v", values, value, at)
			}
			last = s.at(value)
		}
	}
}
