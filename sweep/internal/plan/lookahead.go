package plan

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
)

// A Lookahead fills the vector lanes, or the part of a GPU, that a round of a race would leave idle with runs that later
// rounds may want. Their results wait in memory, and reach the folder only if a round does want them. A run has the
// same bits in any company, so the folder is the same as without a Lookahead. It also keeps the compiled programs from round to round.
type Lookahead struct {
	mutex   sync.Mutex
	results map[run]earlyResult
	// compiled has an [engine.Cohort.Compiled] for each of the first cohorts.
	compiled [mostKeptPrograms]any
}

// NewLookahead returns one for the rounds of one sweep on one backend.
func NewLookahead() *Lookahead { return &Lookahead{results: map[run]earlyResult{}} }

type earlyResult struct {
	outcome store.Outcome
	details store.Details
}

const (
	// lookaheadBytes bounds the results that wait.
	lookaheadBytes = 64 << 20
	// A program takes some hundreds of KiB.
	mostKeptPrograms = 64
	// A cohort is not filled up where it has more than this many runs for each spare place: there is little to gain.
	mostRunsPerSpare = 8
)

// LookAhead has [Backlog.Train] take results from a Lookahead and leave others there.
func (s *Backlog) LookAhead(l *Lookahead) { s.lookahead = l }

// compiledOf is nil where the cohort's program is not kept, as when there is no Lookahead.
func (l *Lookahead) compiledOf(cohort int) *any {
	if l == nil || cohort >= mostKeptPrograms {
		return nil
	}
	return &l.compiled[cohort]
}

func (l *Lookahead) keep(r run, outcome store.Outcome, details store.Details) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	details.Weights = slices.Clone(details.Weights)
	l.results[r] = earlyResult{outcome, details}
}

// recordEarlyResults records the missing runs that have been trained already, and returns the others by cohort.
// It forgets the results of configurations that have dropped out.
func (s *Backlog) recordEarlyResults(recorder *Recorder) (missing [][]run, err error) {
	if s.lookahead == nil {
		return s.missing, nil
	}
	results := s.lookahead.results
	missing = make([][]run, len(s.missing))
	for i, runs := range s.missing {
		for _, r := range runs {
			result, trained := results[r]
			if delete(results, r); !trained {
				missing[i] = append(missing[i], r)
			} else if err := s.record(recorder, r, &result.outcome, &result.details); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(results, func(r run, _ earlyResult) bool { return s.place[r.configuration] == 0 })
	return missing, nil
}

// fill adds runs of later rounds to the cohorts, as far as the backend has room to spare: those of the nearest round
// first, and of the best contenders within it.
func (s *Backlog) fill(backend engine.Backend, cohorts []*engine.Cohort, inputs []*cohortIO) {
	lockstep, ok := backend.(engine.Lockstep)
	if s.lookahead == nil || !ok {
		return
	}
	room := int64(lookaheadBytes)
	for r := range s.lookahead.results {
		room -= s.sweep.resultBytes(r)
	}
	for i, spare := range lockstep.Spare(cohorts...) {
		f := inputs[i]
		if spare*mostRunsPerSpare < f.wanted {
			continue
		}
		candidates := s.candidates[f.cohort]
		slices.SortFunc(candidates, func(a, b run) int {
			return cmp.Or(bits.Len32(uint32(a.seed))-bits.Len32(uint32(b.seed)), int(s.place[a.configuration]-s.place[b.configuration]), int(a.seed-b.seed))
		})
		for _, r := range candidates {
			if _, trained := s.lookahead.results[r]; trained {
				continue
			}
			if len(f.runs) == f.wanted+spare || room < s.sweep.resultBytes(r) {
				break
			}
			f.runs, f.scalings, room = append(f.runs, r), append(f.scalings, nil), room-s.sweep.resultBytes(r)
		}
		cohorts[i].Runs = len(f.runs)
	}
}

// resultBytes is about the most memory that an [earlyResult] takes.
func (s *Sweep) resultBytes(r run) int64 {
	const outcomeAndCurve = 2 << 10
	model := s.groups[s.memberships[r.configuration].group].recipe.Model
	return outcomeAndCurve + 8*int64(model.Weights) + int64(model.Inputs+model.Targets())*store.ColumnBytes
}
