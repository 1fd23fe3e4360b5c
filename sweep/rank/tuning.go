package rank

import (
	"math"

	"github.com/myriad/myriad/internal/stats"
)

// A Tuning says how much a method was tuned, and what less tuning would have given.
type Tuning struct {
	// Tried counts the method's settings that have a finished run.
	Tried int `json:"tried"`
	// BestOf is for 1, 2, 4 and so on of them, and lastly for all. After a race it has only that last.
	BestOf []BestOf `json:"best_of"`
}

// A BestOf is the result of trying only some of a method's settings, drawn at random, and keeping the first by [Problem.ChosenBy].
type BestOf struct {
	Tried int `json:"tried"`
	// Measure is the median over all such draws. It does not exist if in half of them every run diverges.
	Measure Number `json:"measure"`
}

// keepBestOfEachMethod leaves one entry for each method, and sums up its other settings.
func (p *Problem) keepBestOfEachMethod() {
	means := map[string][]float64{}
	p.order = nil
	for i := range p.all {
		method := p.folder.Method(p.all[i].Configuration)
		if means[method] == nil {
			p.order = append(p.order, p.all[i])
		}
		means[method] = append(means[method], p.meanOf(&p.all[i]))
	}
	for _, best := range p.order {
		tuning := newTuning(means[p.folder.Method(best.Configuration)])
		if p.CommonSeeds > 0 { // the settings' means are of different replicates
			tuning.BestOf = tuning.BestOf[len(tuning.BestOf)-1:]
		}
		p.tunings = append(p.tunings, tuning)
	}
}

func newTuning(means []float64) *Tuning {
	t, bestOf := &Tuning{Tried: len(means)}, stats.MedianBestOf(means)
	for power := 1; power < 2*t.Tried; power *= 2 {
		b := BestOf{Tried: min(power, t.Tried)}
		if b.Measure = Number(bestOf(b.Tried)); !b.Measure.Exists() {
			b.Measure = Number(math.NaN())
		}
		t.BestOf = append(t.BestOf, b)
	}
	return t
}
