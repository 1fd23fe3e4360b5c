package report

import (
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep/spec"
)

func TestARaceShowsEffectsOnTheReplicateThatAllHave(t *testing.T) {
	s := spec.Spec{
		Seeds: 1, Data: []dataset.Spec{{Generator: "finnoff:id_7_n"}},
		Network: spec.Choices{"hidden": []string{"1", "2", "3", "4"}}, Train: spec.Choices{"epochs": 10},
	}
	first := render(t, train(t, s))
	s.Seeds, s.Race = 6, true
	raced := render(t, train(t, s))
	effects := func(d parsedPage) string { return textOf(elements(d.figure(t, "Effect of hidden"), "table")[0]) }
	if effects(raced) != effects(first) || !strings.Contains(textOf(raced.figure(t, "Effect of hidden")), "the first replicate") {
		t.Errorf("the effects are %q, not %q", textOf(raced.figure(t, "Effect of hidden")), effects(first))
	}
	if ranking := textOf(elements(raced.figure(t, "Ranking"), "table")[0]); strings.Count(ranking, "dropped out") != 2 {
		t.Errorf("the ranking is %q", ranking)
	}
}
