// Package report writes a sweep as one HTML page that needs no other file, no network and no script, and its charts as SVG files.
// Every part has a limit on what it draws, so the page stays small however many runs there are.
package report

import (
	"context"
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
)

//go:embed page.html page.css chart.html chart.css
var files embed.FS

// The template is parsed on first use, so that other commands do not pay for it at start.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"whole":   whole,
		"percent": percent,
		"p":       rank.FormatP,
	}).ParseFS(files, "*"))
})

func whole(n rank.Number) string {
	if !n.Exists() {
		return "-"
	}
	return humanize.Commaf(math.Round(float64(n)))
}

func percent(share rank.Number) string {
	if !share.Exists() {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Limits on what a page holds.
const (
	mostProblems = 24
	mostEntries  = 20
	// mostDots is for each scatter of a page with one problem. Several problems share three times as many.
	mostDots = 600
)

// Options say what to report.
type Options struct {
	rank.Options
	// Problem, if not empty, names the one data set to show in detail.
	Problem string
}

type page struct {
	Title, Level         string
	Runs, Configurations int
	Warnings             []string
	Overall, Beats       *grid
	Profile              *chart
	Problems             []*problem
	// Omitted counts the problems that have no section.
	Omitted int
}

// A problem is one section of the page. A part that cannot be drawn is nil, and Gaps says why.
type problem struct {
	*rank.Problem
	Rows   [3]int
	Inputs int
	Leader *rank.Entry
	Table  *rankingTable
	Charts []*chart
	// Effects are on one scale.
	Effects  []effect
	Survival *grid
	Final    *finalSection
	// Run is the id of the model whose predictions are shown.
	Run       string
	Confusion *grid
	Gaps      []string

	folder *sweep.Folder
	stored *store.Snapshot
	index  int
	// intervals is a file's form of Table.
	intervals *chart
	dots      int
}

// A Report is a ranking with its charts.
type Report struct{ page page }

// Write ranks a folder and writes the page.
func Write(ctx context.Context, w io.Writer, folder *sweep.Folder, options Options) error {
	r, err := New(ctx, folder, options)
	if err != nil {
		return err
	}
	return r.WriteHTML(w)
}

// WriteHTML writes the page.
func (r *Report) WriteHTML(w io.Writer) error { return pageTemplate().Execute(w, r.page) }

// New ranks a folder and draws its charts.
func New(ctx context.Context, folder *sweep.Folder, options Options) (*Report, error) {
	stored := store.Of(folder)
	shown := make([]int, min(len(stored.Problems), mostProblems))
	for i := range shown {
		shown[i] = i
	}
	if options.Problem != "" {
		only, err := folder.FindProblem(options.Problem)
		if err != nil {
			return nil, err
		}
		shown = []int{only}
	}
	ranking, err := rank.New(ctx, folder, options.Options)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(folder.Dir)
	if err != nil {
		return nil, err
	}
	page := page{
		Title: filepath.Base(dir), Level: fmt.Sprintf("%.4g%%", 100*ranking.Level), Runs: folder.Finished(), Configurations: len(stored.Configurations),
		Warnings: ranking.Warnings, Overall: overallGrid(ranking), Beats: beatsGrid(ranking), Profile: profileChart(ranking),
		Omitted: len(stored.Problems) - len(shown),
	}
	for _, index := range shown {
		p := &problem{
			Problem: ranking.Problems[index], Rows: stored.Problems[index].Rows, Inputs: len(stored.Problems[index].Inputs),
			folder: folder, stored: stored, index: index, dots: min(mostDots, 3*mostDots/len(shown)),
		}
		if err := p.fill(ctx, options); err != nil {
			return nil, err
		}
		page.Problems = append(page.Problems, p)
	}
	return &Report{page}, nil
}

func (p *problem) fill(ctx context.Context, options Options) (err error) {
	entries := p.Best(mostEntries)
	if len(entries) == 0 {
		return nil
	}
	p.Leader, p.Table, p.intervals, p.Effects = &entries[0], newRankingTable(p.Problem, entries), p.intervalChart(entries), p.effects()
	curves, err := p.curveCharts()
	if err != nil {
		return err
	}
	p.Charts = slices.Concat([]*chart{p.solvedChart(entries), p.tuningChart(entries)}, curves, []*chart{p.sizeChart()})
	p.Charts = slices.DeleteFunc(p.Charts, func(ch *chart) bool { return ch == nil })
	if p.Survival, err = p.survivalGrid(); err != nil {
		return err
	}
	return p.addModel(ctx, options)
}
