package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/stats"
)

// A Standing is how one configuration, or one method, did across problems.
type Standing struct {
	Name string `json:"name"`
	// Ranks has its rank by the measure on each problem, among those that have runs on all. The others have none.
	MeanRank Number   `json:"mean_rank"`
	Ranks    []Number `json:"ranks"`
	// Differs is true if the Friedman test finds a difference, and MeanRank is behind the first's by more than the critical difference.
	Differs bool `json:"differs"`
	// Tiers has its tier on each problem, or 0 for none. Problems counts the others, and MeanTier is their mean.
	MeanTier float64 `json:"mean_tier,omitzero"`
	Problems int     `json:"problems"`
	Tiers    []int   `json:"tiers"`
	// Beats has, for each standing that has Beats, the probability that a run of this one does better than that one's on the
	// same replicate of a random problem. A tie counts as half. Only the first 20 with a MeanRank have Beats and a Profile.
	Beats []Number `json:"beats,omitempty"`
	// Profile is Dolan and Moré's performance profile: the share of its runs whose measure is within some factor of
	// the least that any entry had on that replicate. Problems weigh the same, and a run that failed is within no factor.
	Profile []Step `json:"profile,omitempty"`

	entries []int // its entry on each problem, or −1
}

// mostCompared is how many standings are compared run by run.
const mostCompared = 20

// A Friedman is the test that the standings with a mean rank are all equally good, on problems like these.
type Friedman struct {
	// Ranked and Problems count the standings and the problems that it covers.
	Ranked    int     `json:"ranked"`
	Problems  int     `json:"problems"`
	Statistic float64 `json:"statistic"`
	P         Number  `json:"p"`
	// CriticalDifference is the least gap between two mean ranks that Nemenyi's test finds real, at the ranking's level.
	CriticalDifference float64 `json:"critical_difference"`
}

// MeanTiers averages tiers over problems of one ranking, the best first. Those that lack a tier somewhere come last.
func MeanTiers(problems []*Problem) []Standing {
	standings := slices.DeleteFunc(gatherStandings(problems), func(s Standing) bool { return s.Problems == 0 })
	slices.SortStableFunc(standings, byTiers)
	return standings
}

func byTiers(a, b Standing) int {
	return cmp.Or(b.Problems-a.Problems, cmp.Compare(a.MeanTier, b.MeanTier))
}

// gatherStandings finds each entry on the other problems. It leaves out the ranks.
func gatherStandings(problems []*Problem) (standings []Standing) {
	most := 0
	for _, p := range problems {
		most = max(most, p.Len())
	}
	positions, n, none := make(map[string]int, most), len(problems), Number(math.NaN())
	standings = make([]Standing, 0, most)
	var identity []byte
	for column, p := range problems {
		for i, result := range p.results {
			c := p.order[i].Configuration
			identity = p.appendIdentity(identity[:0], c)
			at, known := positions[string(identity)]
			if !known {
				at, positions[string(identity)] = len(standings), len(standings)
				standings = append(standings, Standing{
					Name: p.name(c), MeanRank: none, Ranks: slices.Repeat([]Number{none}, n), Tiers: make([]int, n), entries: slices.Repeat([]int{-1}, n),
				})
			}
			s := &standings[at]
			s.entries[column], s.Tiers[column] = i, result.tier
			s.MeanTier, s.Problems = s.MeanTier+float64(result.tier), s.Problems+min(result.tier, 1)
		}
	}
	for i := range standings {
		standings[i].MeanTier /= float64(max(standings[i].Problems, 1))
	}
	return standings
}

// compareAcrossProblems fills in Overall and Friedman. Problems with no finished run play no part.
func (r *Ranking) compareAcrossProblems() {
	r.Overall = gatherStandings(r.Problems)
	var columns []int
	for column, p := range r.Problems {
		if p.Len() > 0 {
			columns = append(columns, column)
		}
	}
	count := 0
	for i, s := range r.Overall {
		if !slices.ContainsFunc(columns, func(column int) bool { return s.entries[column] < 0 }) {
			r.Overall[count], r.Overall[i] = s, r.Overall[count]
			count++
		}
	}
	ranked, unranked := r.Overall[:count], r.Overall[count:]
	ranks := r.setRanks(ranked, columns)
	slices.SortFunc(ranked, func(a, b Standing) int {
		if order := cmp.Compare(a.MeanRank, b.MeanRank); order != 0 {
			return order
		}
		return cmp.Or(byTiers(a, b), slices.Compare(a.entries, b.entries))
	})
	slices.SortStableFunc(unranked, byTiers)
	if len(ranked) > 1 && len(columns) > 1 {
		r.testRanks(ranked, ranks)
		r.compareRuns(ranked[:min(len(ranked), mostCompared)], columns)
	}
}

// setRanks also returns the ranks, by problem.
func (r *Ranking) setRanks(standings []Standing, columns []int) (ranks [][]float64) {
	for _, column := range columns {
		places := make([]float64, len(standings))
		for i, s := range standings {
			places[i] = float64(r.Problems[column].results[s.entries[column]].place)
		}
		ranks = append(ranks, stats.Ranks(places))
	}
	for i := range standings {
		s, sum := &standings[i], 0.0
		for j, column := range columns {
			s.Ranks[column], sum = Number(ranks[j][i]), sum+ranks[j][i]
		}
		s.MeanRank = Number(sum / float64(len(columns)))
	}
	return ranks
}

func (r *Ranking) testRanks(ranked []Standing, ranks [][]float64) {
	statistic, p := stats.Friedman(ranks)
	gap := stats.CriticalDifference(len(ranked), len(ranks), r.Level)
	r.Friedman = &Friedman{Ranked: len(ranked), Problems: len(ranks), Statistic: statistic, P: Number(p), CriticalDifference: gap}
	for i := range ranked {
		ranked[i].Differs = p < 1-r.Level && float64(ranked[i].MeanRank-ranked[0].MeanRank) > gap
	}
}
