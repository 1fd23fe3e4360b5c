package plan

import (
	"slices"
	"testing"
)

func TestRounds(t *testing.T) {
	if got, want := Rounds(96, 16), []Round{{96, 0, 1}, {32, 1, 2}, {11, 2, 4}, {4, 4, 8}, {2, 8, 16}}; !slices.Equal(got, want) {
		t.Errorf("96 configurations have the rounds %v", got)
	}
	// reaching counts the configurations that get a seed.
	reaching := func(rounds []Round, seed int) int {
		return rounds[slices.IndexFunc(rounds, func(r Round) bool { return r.FirstSeed <= seed && seed < r.Seeds })].Configurations
	}
	for configurations := 1; configurations < 300; configurations++ {
		longest := Rounds(configurations, 40)
		for seeds := 1; seeds <= 40; seeds++ {
			rounds := Rounds(configurations, seeds)
			for seed := range seeds {
				if n := reaching(rounds, seed); n != reaching(longest, seed) || n < min(configurations, 2) || rounds[len(rounds)-1].Seeds != seeds {
					t.Fatalf("%v is not the beginning of %v", rounds, longest)
				}
			}
		}
	}
}
