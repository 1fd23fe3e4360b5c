package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/myriad/myriad/sweep/rank"
)

// A rankingTable draws each entry's mean and difference as bars, on one scale for each column.
type rankingTable struct {
	Lines []rankingLine
	// Entries counts the lines other than the constant predictor's.
	Entries int
	// Zero is the place of no difference.
	Zero float64
}

type rankingLine struct {
	rank.Entry
	MeasureBar, DifferenceBar *bar
}

// A bar has the places of an interval's ends and middle, on a line barWidth long.
type bar struct{ Low, Mid, High float64 }

const barWidth = 130

// ends gives an interval's low end, middle and high end.
func ends(i rank.Interval) []float64 {
	if !i.Margin.Exists() {
		i.Margin = 0
	}
	return []float64{float64(i.Mean - i.Margin), float64(i.Mean), float64(i.Mean + i.Margin)}
}

func newRankingTable(p *rank.Problem, entries []rank.Entry) *rankingTable {
	measures, differences := []float64{}, []float64{0}
	for _, e := range entries {
		measures, differences = append(measures, ends(e.Measure)...), append(differences, ends(e.Difference)...)
	}
	measure, difference := linearScale(measures, 3, barWidth-3), linearScale(differences, 3, barWidth-3)
	place := func(s scale, i rank.Interval) *bar {
		if x := ends(i); finite(x[1]) {
			return &bar{s.at(x[0]), s.at(x[1]), s.at(x[2])}
		}
		return nil
	}
	table := &rankingTable{Entries: len(entries), Zero: difference.at(0)}
	for _, e := range entries {
		table.Lines = append(table.Lines, rankingLine{e, place(measure, e.Measure), place(difference, e.Difference)})
	}
	// The constant predictor has no bars, because it would squeeze the others into a corner.
	if p.Baseline != nil {
		table.Lines = append(table.Lines, rankingLine{Entry: *p.Baseline})
	}
	return table
}

// A grid is a table whose cells are shaded.
type grid struct {
	Title, Caption, Corner string
	Columns                []string
	Rows                   []gridRow
	Notes                  []string
}

type gridRow struct {
	Name  string
	Cells []gridCell
}

// A gridCell's Shade is from 0 to 100. Wrong shades it in the colour of errors.
type gridCell struct {
	Text  string
	Shade int
	Wrong bool
}

func overallGrid(ranking *rank.Ranking) *grid {
	if len(ranking.Overall) == 0 {
		return nil
	}
	g := &grid{
		Title: "Mean ranks across problems", Columns: []string{"mean rank"}, Notes: ranking.Notes,
		Caption: "The rank on each problem and, after the dot, the tier. 1 is the best.",
	}
	standings := ranking.Overall[:min(len(ranking.Overall), mostEntries)]
	for _, s := range standings {
		cell := gridCell{Text: "-"}
		if s.MeanRank.Exists() {
			cell.Text = fmt.Sprintf("%.2f", s.MeanRank)
		}
		if s.Differs {
			cell.Text += " *"
		}
		g.Rows = append(g.Rows, gridRow{s.Name, []gridCell{cell}})
	}
	for column, p := range ranking.Problems[:min(len(ranking.Problems), mostProblems)] {
		g.Columns = append(g.Columns, p.Name)
		for i, s := range standings {
			cell := gridCell{Text: "-"}
			if s.Ranks[column].Exists() {
				cell.Text = fmt.Sprint(s.Ranks[column])
			}
			if tier := s.Tiers[column]; tier > 0 {
				cell = gridCell{Text: fmt.Sprint(cell.Text, " · ", tier), Shade: 100 / tier}
			}
			g.Rows[i].Cells = append(g.Rows[i].Cells, cell)
		}
	}
	return g
}

// beatsGrid compares the first standings, each with each.
func beatsGrid(ranking *rank.Ranking) *grid {
	if ranking.Friedman == nil {
		return nil
	}
	g := &grid{Title: "How often a row beats a column", Caption: "The probability on one replicate of one problem. A tie counts as half."}
	standings := ranking.Overall[:min(ranking.Friedman.Ranked, len(palette))]
	for i, s := range standings {
		row := gridRow{Name: fmt.Sprintf("(%d) %s", i+1, s.Name), Cells: make([]gridCell, len(standings))}
		for j, beats := range s.Beats[:len(standings)] {
			if i != j && beats.Exists() {
				row.Cells[j] = gridCell{Text: percent(beats), Shade: int(200 * math.Abs(float64(beats)-0.5)), Wrong: beats < 0.5}
			}
		}
		g.Columns, g.Rows = append(g.Columns, fmt.Sprintf("(%d)", i+1)), append(g.Rows, row)
	}
	return g
}

// survivalGrid has a column for each of the best entries that prune, and a row for each of the inputs that the first keeps most.
func (p *problem) survivalGrid() (*grid, error) {
	const mostColumns, mostInputs = 6, 40
	g, rowOf := &grid{Title: "Inputs that survive pruning", Corner: "input"}, map[string]int{}
	g.Caption = "The share of runs that keep an input and, after the dot, the share of its weights left."
	for i := 0; i < p.Len() && len(g.Columns) < mostColumns; i++ {
		inputs, err := p.Problem.Survival(i)
		if err != nil {
			return nil, err
		}
		if inputs == nil {
			continue
		}
		if g.Columns = append(g.Columns, p.Entry(i).Name); len(g.Columns) == 1 {
			for row, s := range rank.MostUsedFirst(slices.Clone(inputs))[:min(len(inputs), mostInputs)] {
				rowOf[s.Input], g.Rows = row, append(g.Rows, gridRow{Name: s.Input})
			}
			if len(inputs) > mostInputs {
				g.Caption += fmt.Sprintf(" These are the first %d of %d inputs.", mostInputs, len(inputs))
			}
		}
		for _, s := range inputs {
			if row, listed := rowOf[s.Input]; listed {
				g.Rows[row].Cells = append(g.Rows[row].Cells, survivalCell(s))
			}
		}
	}
	if g.Columns == nil {
		return nil, nil
	}
	return g, nil
}

func survivalCell(s rank.Survival) gridCell {
	if !s.Weights.Exists() {
		return gridCell{Text: percent(s.Runs), Shade: int(100 * s.Runs)}
	}
	return gridCell{Text: percent(s.Runs) + " · " + percent(s.Weights), Shade: int(50 * (s.Runs + s.Weights))}
}
