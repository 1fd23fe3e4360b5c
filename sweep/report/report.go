// Package report writes a sweep as one HTML page that needs no other file, no network and no script.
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
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
)

//go:embed page.html page.css
var files embed.FS

// The template is parsed on first use, so that other commands do not pay for it at start.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"whole":   whole,
		"percent": percent,
		"p":       rank.FormatP,
	}).ParseFS(files, "page.html", "page.css"))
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
	Overall              *grid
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
	Curves []*chart
	// Effects are on one scale.
	Effects  []effect
	Size     *chart
	Survival *grid
	// Run is the id of the model that Confusion and Fit show.
	Run       string
	Confusion *grid
	Fit       []*chart
	Gaps      []string

	folder *sweep.Folder
	stored *store.Snapshot
	index  int
	// all has every configuration with a finished run, the best first.
	all  []sweep.Summary
	dots int
}

// Write ranks a folder and writes the page.
func Write(ctx context.Context, w io.Writer, folder *sweep.Folder, options Options) error {
	stored := store.Of(folder)
	shown := make([]int, min(len(stored.Problems), mostProblems))
	for i := range shown {
		shown[i] = i
	}
	if options.Problem != "" {
		only, err := folder.FindProblem(options.Problem)
		if err != nil {
			return err
		}
		shown = []int{only}
	}
	ranking, err := rank.New(ctx, folder, options.Options)
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(folder.Dir)
	if err != nil {
		return err
	}
	page := page{
		Title: filepath.Base(dir), Level: fmt.Sprintf("%.4g%%", 100*ranking.Level), Runs: folder.Finished(), Configurations: len(stored.Configurations),
		Warnings: ranking.Warnings, Overall: overallGrid(ranking), Omitted: len(stored.Problems) - len(shown),
	}
	for _, index := range shown {
		p := &problem{
			Problem: ranking.Problems[index], Rows: stored.Problems[index].Rows, Inputs: len(stored.Problems[index].Inputs),
			folder: folder, stored: stored, index: index, dots: min(mostDots, 3*mostDots/len(shown)),
		}
		if err := p.fill(ctx, options); err != nil {
			return err
		}
		page.Problems = append(page.Problems, p)
	}
	return pageTemplate().Execute(w, page)
}

func (p *problem) fill(ctx context.Context, options Options) (err error) {
	entries := p.Best(mostEntries)
	if len(entries) == 0 {
		return nil
	}
	p.all = p.folder.Leaders(p.index, math.MaxInt)
	p.Leader, p.Table, p.Effects, p.Size = &entries[0], newRankingTable(p.Problem, entries), p.effects(), p.sizeChart()
	if p.Curves, err = p.curveCharts(); err != nil {
		return err
	}
	if p.Survival, err = p.survivalGrid(); err != nil {
		return err
	}
	p.all = nil
	return p.addModel(ctx, options)
}
