package rank

import (
	"io"
	"slices"

	"github.com/myriad/myriad/sweep/internal/records"
)

var csvFields = []string{
	"problem", "name", "method", "runs", "diverged", "chosen_by", "score", "measure", "mean", "margin", "tier",
	"difference", "difference_margin", "p", "differs", "error", "epochs", "gradients", "weights", "solved", "median", "tried", "rank", "mean_rank", "dropped_out",
}

// WriteCSV writes one table of unrounded figures: a header, then up to limit entries of each problem and its constant predictor.
// The axes are the last columns. It has no place for the notes.
func (r *Ranking) WriteCSV(w io.Writer, limit int) error {
	header := slices.Clone(csvFields)
	for _, axis := range r.Problems[0].stored.Axes {
		if axis == "epochs" { // as in the results
			axis = "max_" + axis
		} else if slices.Contains(csvFields, axis) {
			axis = "key_" + axis
		}
		header = append(header, axis)
	}
	out := records.NewCSV(w, header)
	for column, p := range r.Problems {
		standings := make([]*Standing, p.Len())
		for i, s := range r.Overall {
			if entry := s.entries[column]; entry >= 0 {
				standings[entry] = &r.Overall[i]
			}
		}
		for i, s := range standings[:min(limit, p.Len())] {
			p.writeRecord(out, p.Entry(i), s, column)
		}
		if p.Baseline != nil {
			p.writeRecord(out, *p.Baseline, nil, column)
		}
	}
	return out.Close()
}

// writeRecord takes the entry's standing, if it has one, and its problem's column there.
func (p *Problem) writeRecord(out *records.Writer, e Entry, s *Standing, column int) {
	var tier, solved, median, tried, rank, meanRank any
	if e.Tier > 0 {
		tier = e.Tier
	}
	if e.Cost != nil {
		solved, median = e.Cost.Solved, e.Cost.Median
	}
	if e.Tuning != nil {
		tried = e.Tuning.Tried
	}
	if s != nil {
		rank, meanRank = s.Ranks[column], s.MeanRank
	}
	values := []any{
		p.Name, e.Name, e.Method, e.Runs, e.Diverged, p.ChosenBy.String(), e.Score, p.Measure.String(), e.Measure.Mean, e.Measure.Margin, tier,
		e.Difference.Mean, e.Difference.Margin, e.P, e.Differs, e.Error, e.Epochs, e.Gradients, e.Weights, solved, median, tried, rank, meanRank, e.DroppedOut,
	}
	for _, axis := range p.stored.Axes {
		values = append(values, e.Settings[axis])
	}
	for _, value := range values {
		if number, ok := value.(Number); ok {
			value = float64(number)
		}
		out.Value(value)
	}
	_ = out.End() // a failure sticks, and Close returns it
}
