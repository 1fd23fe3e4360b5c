package rank

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/document"
)

// WriteText writes the tables and notes for a terminal, with up to limit entries for each problem.
func (r *Ranking) WriteText(w io.Writer, limit int) error { return r.write(w, document.Text, limit) }

// WriteMarkdown writes what [Ranking.WriteText] does, with pipe tables.
func (r *Ranking) WriteMarkdown(w io.Writer, limit int) error {
	return r.write(w, document.Markdown, limit)
}

// WriteLaTeX writes what [Ranking.WriteText] does, as floats that need the packages booktabs and graphicx.
func (r *Ranking) WriteLaTeX(w io.Writer, limit int) error { return r.write(w, document.LaTeX, limit) }

func (r *Ranking) write(w io.Writer, format document.Format, limit int) error {
	var sections []document.Section
	for _, p := range r.Problems {
		entries := p.Best(limit)
		survival, err := p.survivalSections()
		if err != nil {
			return err
		}
		sections = slices.Concat(sections, []document.Section{p.entrySection(entries)}, p.tuningSections(entries), survival)
	}
	legend := document.Section{Notes: []string{
		"* marks a real difference from the leader, which is listed first: p is corrected for the number of comparisons.",
		"Tiers are not corrected, so they draw finer lines than p does.",
	}}
	for _, warning := range r.Warnings {
		legend.Notes = append(legend.Notes, "Warning: "+warning+".")
	}
	return format.Write(w, slices.Concat(sections, r.overallSections(limit), []document.Section{legend}))
}

// A column of a table has a cell for each item.
type column[T any] struct {
	header string
	cell   func(T) string
}

func tabulate[T any](items []T, columns []column[T]) [][]string {
	rows := make([][]string, 1+len(items))
	for _, c := range columns {
		rows[0] = append(rows[0], c.header)
		for i, item := range items {
			rows[i+1] = append(rows[i+1], c.cell(item))
		}
	}
	return rows
}

// numberText writes a number by a verb of fmt, or a dash where there is none.
func numberText(verb string, n Number) string {
	if !n.Exists() {
		return "-"
	}
	return fmt.Sprintf(verb, float64(n))
}

func wholeText(n Number) string { return numberText("%.0f", Number(math.Round(float64(n)))) }

func tierText(tier int) string {
	if tier == 0 {
		return "-"
	}
	return strconv.Itoa(tier)
}

func starred(text string, differs bool) string {
	if differs {
		return text + " *"
	}
	return text
}

func runsText(e Entry) string {
	text := strconv.Itoa(e.Runs)
	if e.Diverged > 0 {
		text += fmt.Sprintf(" (%d diverged)", e.Diverged)
	}
	if e.DroppedOut {
		text += ", dropped out"
	}
	return text
}

func (p *Problem) entrySection(entries []Entry) document.Section {
	s := document.Section{Title: fmt.Sprintf("%s: %v with %.4g%% intervals", p.Name, p.Measure, 100*p.options.Level)}
	if !p.Measure.Cost {
		s.Title += fmt.Sprintf(", in order of %v", p.ChosenBy)
	}
	if len(entries) < p.Len() {
		s.Notes = []string{fmt.Sprintf("These are the first %d of %d; --top 0 lists all.", len(entries), p.Len())}
	}
	if s.Notes = append(s.Notes, p.Notes...); len(entries) > 0 {
		s.Rows = tabulate(p.withBaseline(entries), p.entryColumns())
	}
	return s
}

func (p *Problem) withBaseline(entries []Entry) []Entry {
	if p.Baseline == nil {
		return entries
	}
	return append(slices.Clip(entries), *p.Baseline)
}

func (p *Problem) entryColumns() (columns []column[Entry]) {
	add := func(header string, cell func(Entry) string) { columns = append(columns, column[Entry]{header, cell}) }
	add("configuration", func(e Entry) string { return e.Name })
	if p.options.ByMethod {
		add("tried", func(e Entry) string {
			if e.Tuning == nil {
				return "-"
			}
			return strconv.Itoa(e.Tuning.Tried)
		})
	}
	add("runs", runsText)
	if p.Measure.Cost {
		add("solved", func(e Entry) string { return strconv.Itoa(e.Cost.Solved) })
		add("median", func(e Entry) string { return p.Measure.Format(e.Cost.Median) })
	} else {
		add(p.ChosenBy.String(), func(e Entry) string { return p.ChosenBy.Format(e.Score) })
	}
	add(p.Measure.String(), func(e Entry) string { return p.Measure.FormatInterval(e.Measure, false) })
	add("tier", func(e Entry) string { return tierText(e.Tier) })
	add("from the leader", func(e Entry) string { return p.Measure.FormatInterval(e.Difference, true) })
	add("p", func(e Entry) string { return starred(FormatP(e.P), e.Differs) })
	if !p.Measure.Cost {
		add("gradients", func(e Entry) string { return wholeText(e.Gradients) })
	}
	add("weights", func(e Entry) string { return wholeText(e.Weights) })
	if errors := p.Measure.AsError(); errors != p.Measure {
		add(errors.String(), func(e Entry) string { return errors.Format(e.Error) })
	}
	return columns
}

// tuningSections has a table if some method tried several settings.
func (p *Problem) tuningSections(entries []Entry) []document.Section {
	const mostColumns = 8
	powers := 0 // of two, below the most settings tried
	for _, e := range entries {
		if e.Tuning != nil {
			powers = max(powers, len(e.Tuning.BestOf)-1)
		}
	}
	if powers == 0 {
		return nil
	}
	columns := []column[Entry]{{"method", func(e Entry) string { return e.Method }}}
	for power := 0; power < powers; power += (powers + mostColumns - 1) / mostColumns {
		columns = append(columns, column[Entry]{strconv.Itoa(1 << power), func(e Entry) string {
			if 1<<power > e.Tuning.Tried {
				return "-"
			}
			return p.Measure.Format(e.Tuning.BestOf[power].Measure)
		}})
	}
	columns = append(columns, column[Entry]{"all", func(e Entry) string {
		return fmt.Sprintf("%s (%d)", p.Measure.Format(e.Tuning.BestOf[len(e.Tuning.BestOf)-1].Measure), e.Tuning.Tried)
	}})
	return []document.Section{{
		Title: fmt.Sprintf("%s: %v against the number of settings tried", p.Name, p.Measure), Rows: tabulate(entries, columns),
		Notes: []string{fmt.Sprintf("Each is the median over all ways to draw that many of the method's settings and keep the best by %v.", p.ChosenBy)},
	}}
}

// survivalSections shows the inputs of the best entry that prunes, if there is one.
func (p *Problem) survivalSections() ([]document.Section, error) {
	for i := range p.Len() {
		survival, err := p.Survival(i)
		if err != nil {
			return nil, err
		}
		if survival == nil {
			continue
		}
		if !slices.ContainsFunc(survival, func(s Survival) bool { return !(s.Weights > 0.98) }) {
			return []document.Section{{Notes: []string{fmt.Sprintf(
				"Pruning in %s kept nearly all the inputs' weights: its runs did best before much was pruned. Some decay would slow overfitting.", p.Entry(i).Name,
			)}}}, nil
		}
		return []document.Section{{Title: "Inputs that survive pruning in " + p.Entry(i).Name, Rows: tabulate(MostUsedFirst(survival), []column[Survival]{
			{"input", func(s Survival) string { return s.Input }},
			{"runs that keep it", func(s Survival) string { return numberText("%.2f%%", 100*s.Runs) }},
			{"its weights left", func(s Survival) string { return numberText("%.2f%%", 100*s.Weights) }},
		})}}, nil
	}
	return nil, nil
}

func (r *Ranking) overallSections(limit int) []document.Section {
	standings := r.Overall[:min(limit, len(r.Overall))]
	if len(standings) == 0 {
		return nil
	}
	name := column[Standing]{"name", func(s Standing) string { return s.Name }}
	sections := []document.Section{{
		Title: fmt.Sprintf("Mean ranks across the %d problems", len(r.Problems)), Notes: r.Notes,
		Rows: tabulate(standings, []column[Standing]{
			name,
			{"mean rank", func(s Standing) string { return starred(numberText("%.2f", s.MeanRank), s.Differs) }},
			{"rank on each", func(s Standing) string {
				return listText(s.Ranks, func(n Number) string { return numberText("%g", n) })
			}},
			{"tier on each", func(s Standing) string { return listText(s.Tiers, tierText) }},
		}),
	}}
	compared := standings[:min(len(standings), len(standings[0].Beats))]
	if len(compared) == 0 {
		return sections
	}
	return append(sections, beatsSection(compared), profileSection(compared, name))
}

func listText[T any](values []T, text func(T) string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = text(value)
	}
	return strings.Join(words, " ")
}

// beatsSection numbers the standings, since their names would make the columns too wide.
func beatsSection(standings []Standing) document.Section {
	const mostColumns = 8
	s := document.Section{Title: "The probability that a row beats a column, on one replicate of one problem", Rows: [][]string{{"name"}}}
	for i, standing := range standings {
		row := []string{fmt.Sprintf("(%d) %s", i+1, standing.Name)}
		for j, beats := range standing.Beats[:min(len(standings), mostColumns)] {
			if i == 0 {
				s.Rows[0] = append(s.Rows[0], fmt.Sprintf("(%d)", j+1))
			}
			if i == j {
				beats = Number(math.NaN())
			}
			row = append(row, numberText("%.0f%%", 100*beats))
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

func profileSection(standings []Standing, name column[Standing]) document.Section {
	columns := []column[Standing]{name}
	add := func(header string, factor float64) {
		columns = append(columns, column[Standing]{header, func(s Standing) string { return fmt.Sprintf("%.0f%%", 100*shareWithin(s.Profile, factor)) }})
	}
	for _, factor := range []float64{1, 1.1, 1.5, 2, 4, 10} {
		add(fmt.Sprintf("%g×", factor), factor)
	}
	add("any", math.Inf(1))
	return document.Section{Title: "Performance profile: the share of runs within a factor of the best on their replicate", Rows: tabulate(standings, columns)}
}
