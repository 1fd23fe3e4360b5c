package rank

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

func sweepOfRates(t *testing.T, overrides ...string) *sweep.Folder {
	s := must(spec.Parse("s.toml", []byte(`
race = true
seeds = 8
data = [{ generator = "finnoff:id_7_n" }, { generator = "finnoff:id_8_n" }]
[train]
optimizer = "sgd"
epochs = 10
stop = "loss:0.01"
rate = [0.001, 0.002, 0.004, 0.006, 0.008, 0.01, 0.02, 0.03, 0.1]
`), overrides...))
	return must(sweep.Run(t.Context(), s, t.TempDir(), sweep.Options{Threads: 1}))
}

func TestARaceClaimsNoMoreThanTheWholeSweep(t *testing.T) {
	folder := sweepOfRates(t)
	raced, whole := must(New(t.Context(), folder, Options{})), must(New(t.Context(), sweepOfRates(t, "race=false"), Options{}))
	entries, all := raced.Problems[0].Best(math.MaxInt), whole.Problems[0].Best(math.MaxInt)
	for i, e := range entries {
		tested := e.Measure.Margin.Exists() || e.Difference.Mean.Exists() || e.P.Exists() || e.Differs || e.Tier > 0
		if e.Runs != []int{8, 8, 2, 1, 1, 1, 1, 1, 1}[i] || e.DroppedOut != (i >= 2) || tested == e.DroppedOut || !e.Measure.Mean.Exists() {
			t.Errorf("entry %d is %+v", i, e)
		}
	}
	if entries[1].Name != all[1].Name || entries[1].Difference != all[1].Difference || entries[1].P < all[1].P {
		t.Errorf("the runner-up is %+v in the race, and %+v in the whole sweep", entries[1], all[1])
	}
	if notes := strings.Join(raced.Problems[0].Notes, " "); !strings.Contains(notes, "7 of the 9 configurations dropped out") || strings.Contains(notes, "Too few seeds") {
		t.Errorf("the notes are %q", notes)
	}

	// What is said of all the configurations together is what their first replicates say.
	first := must(New(t.Context(), sweepOfRates(t, "race=false", "seeds=1"), Options{}))
	for _, s := range raced.Overall {
		same := first.Overall[slices.IndexFunc(first.Overall, func(other Standing) bool { return other.Name == s.Name })]
		if len(s.Profile) == 0 || !slices.Equal(s.Profile, same.Profile) {
			t.Errorf("%s has the profile %v, not %v", s.Name, s.Profile, same.Profile)
		}
	}
	if got, want := raced.Problems[1].CommonSummaries(), first.Problems[1].Summaries(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	if tuning := rankOne(t, folder, Options{ByMethod: true}).Entry(0).Tuning; tuning.Tried != 9 || len(tuning.BestOf) != 1 {
		t.Errorf("the tuning is %+v", tuning)
	}
	if _, err := New(t.Context(), folder, Options{Measure: "cost"}); !badinput.Is(err) || !strings.Contains(err.Error(), "race=false") {
		t.Errorf("ranking by cost gave %v", err)
	}
}
