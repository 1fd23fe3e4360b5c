package rank

import (
	"encoding/json"
	"math"

	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/sweep"
)

// A Number is NaN where there is no value. JSON has null for that, and for an infinity.
type Number float64

// Exists reports whether the number is finite.
func (n Number) Exists() bool { return math.Abs(float64(n)) <= math.MaxFloat64 }

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Exists() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// An Interval is Mean ± Margin, at the ranking's level. One run gives no Margin.
type Interval struct {
	Mean   Number `json:"mean"`
	Margin Number `json:"margin"`
}

// IntervalOf is the two-sided t interval of an estimate.
func IntervalOf(e stats.Estimate, level float64) Interval {
	return Interval{Number(e.Mean), Number(e.Margin(level))}
}

// An Entry is one line of a ranking. Its means leave out the runs that diverged, except for the measure cost.
type Entry struct {
	// Configuration indexes the folder's Configurations, and is −1 for the constant predictor.
	Configuration int    `json:"-"`
	Name          string `json:"name"`
	Method        string `json:"method,omitempty"`
	// Settings holds the configuration's values on the axes that it uses.
	Settings map[string]any `json:"settings,omitempty"`
	Runs     int            `json:"runs"`
	Diverged int            `json:"diverged"`
	// DroppedOut is true if a race gave it no more runs. It then has no intervals, tier, difference or test.
	DroppedOut bool `json:"dropped_out,omitempty"`
	// Score is the mean of [Problem.ChosenBy].
	Score Number `json:"score"`
	// Measure is the mean of [Problem.Measure], and Error the mean error on the same rows.
	Measure Interval `json:"measure"`
	Error   Number   `json:"error"`
	// Tier counts from 1, and is 0 where there are too few runs or paired runs to tell, or no tests.
	Tier int `json:"tier,omitempty"`
	// Difference is Measure less the leader's, on paired replicates. It does not exist for an entry that diverges clearly more often.
	Difference Interval `json:"difference"`
	// P is the difference's p-value, corrected by Holm's method. Differs is true if that makes it real at the ranking's level.
	P       Number `json:"p"`
	Differs bool   `json:"differs"`
	// Epochs, Gradients and Weights are the mean cost, and the weights left after pruning.
	Epochs    Number `json:"epochs"`
	Gradients Number `json:"gradients"`
	Weights   Number `json:"weights"`
	// Cost is there under that measure, and Tuning in a ranking by method.
	Cost   *Cost   `json:"cost,omitempty"`
	Tuning *Tuning `json:"tuning,omitempty"`
}

// Entry returns one of the [Problem.Len] entries. Entry 0 is the leader.
func (p *Problem) Entry(i int) Entry {
	summary := p.order[i]
	c := summary.Configuration
	e := Entry{
		Configuration: c, Name: p.folder.Label(c), Method: p.folder.Method(c), Settings: map[string]any{},
		Runs: summary.Runs, Diverged: summary.Diverged, DroppedOut: summary.DroppedOut, Score: p.Score(&summary), Error: Number(summary.Error[p.Measure.Part]),
		Epochs: Number(summary.Epochs), Gradients: Number(summary.Gradients),
	}
	for axis, value := range p.stored.Configurations[c].Values {
		if value != nil {
			e.Settings[p.stored.Axes[axis]] = value
		}
	}
	for record := range p.stored.Replicates(c) {
		if summary.Counts(&record) {
			e.Weights += Number(record.Weights)
		}
	}
	e.Weights /= Number(e.Runs - e.Diverged)
	p.setResult(&e, p.results[i], p.p[i])
	if p.Measure.Cost {
		p.setCost(&e)
	}
	if p.options.ByMethod {
		e.Tuning = p.tunings[i]
	}
	return e
}

// Score is a configuration's mean of [Problem.ChosenBy]. It does not exist if that is a loss or an error, and every run diverged.
func (p *Problem) Score(s *sweep.Summary) Number {
	switch {
	case p.ChosenBy.Cost:
		return Number(p.meanCost(s))
	case s.Diverged == s.Runs:
		return Number(math.NaN())
	}
	return Number(p.ChosenBy.Score(s.Loss, s.Error, s.ScaledLoss))
}

// Summaries has every configuration with a finished run, whether or not it is an entry, the best first. It must not be changed.
func (p *Problem) Summaries() []sweep.Summary { return p.all }

// Best returns the first entries, up to a limit.
func (p *Problem) Best(limit int) []Entry {
	entries := make([]Entry, max(0, min(limit, p.Len())))
	for i := range entries {
		entries[i] = p.Entry(i)
	}
	return entries
}

func (p *Problem) setResult(e *Entry, r result, corrected float64) {
	level := p.options.Level
	e.Measure, e.Difference, e.Tier = IntervalOf(r.mean, level), IntervalOf(r.difference, level), r.tier
	if p.unseenShare > 0 && !e.DroppedOut { // a t interval shrinks to nothing as the errors do
		e.Measure.Margin = max(e.Measure.Margin, Number(p.unseenShare)-e.Measure.Mean)
	}
	e.P, e.Differs = Number(corrected), corrected < 1-level
}
