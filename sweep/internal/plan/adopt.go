package plan

import (
	"fmt"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// Format 1 identified a user's own code by a hash of myriad's whole traced program, which cannot be made again and which
// missed some edits. A configuration in such a folder therefore keeps its old key, once one of its program's runs has
// been trained again to the same result. The plan then stores both hashes, so that trial is needed only once.

// An Adoption pairs configurations of a sweep with those of a folder that may be the same under older keys.
type Adoption struct {
	// Trial is the runs to train again, and Want their records in the folder, by the ids that they have in the sweep.
	Trial *Backlog
	Want  map[store.ID]store.Record

	oldKeys map[int]store.Key
}

// Adoption returns nil if no configuration of the folder could be one of the sweep's under an older key.
func (s *Sweep) Adoption(held *store.Snapshot) *Adoption {
	signature := func(p *store.Plan, c int) string {
		return fmt.Sprintf("%q %q %q %#v %v", p.Problem(c).Hash, p.Problem(c).Name, p.Method(c), p.Choices(c), p.Family(c).Revisions)
	}
	adopted, ofFormat1 := map[store.Key]store.Key{}, map[string]int{}
	for c, configuration := range held.Configurations {
		if configuration.Hash != 0 {
			adopted[configuration.Hash] = configuration.Key
		} else if held.Family(c).Graph == "" {
			ofFormat1[signature(held.Plan, c)] = c
		}
	}
	a := &Adoption{Trial: &Backlog{sweep: s, missing: make([][]run, len(s.Cohorts))}, Want: map[store.ID]store.Record{}, oldKeys: map[int]store.Key{}}
	for _, g := range s.groups {
		if len(g.ownCode) == 0 {
			continue
		}
		var trial run
		var want *store.Record
		for _, member := range g.members {
			c := int(member.configuration)
			if key, found := adopted[s.Plan.Configurations[c].Key]; found {
				a.oldKeys[c] = key
			} else if old, found := ofFormat1[signature(s.Plan, c)]; found {
				a.oldKeys[c] = held.Configurations[old].Key
				for record := range held.Replicates(old) {
					// The run that got furthest depends most on the code.
					if record.Seed < s.seeds && (want == nil || record.Loss[kernels.Train] < want.Loss[kernels.Train] || want.Status == kernels.Diverged) {
						trial, want = run{member.configuration, int32(record.Seed)}, &record
					}
				}
			}
		}
		if want != nil {
			cohort := g.cohorts[s.Problems[g.problem].Counts(want.Seed)].index
			a.Trial.missing[cohort] = append(a.Trial.missing[cohort], trial)
			a.Trial.Runs++
			a.Want[s.Plan.Configurations[trial.configuration].Key.Run(want.Seed)] = *want
		}
	}
	if len(a.oldKeys) == 0 {
		return nil
	}
	return a
}

// Apply gives the sweep's configurations their old keys.
func (a *Adoption) Apply() {
	for c, old := range a.oldKeys {
		configuration := &a.Trial.sweep.Plan.Configurations[c]
		configuration.Key, configuration.Hash = old, configuration.Key
	}
}
