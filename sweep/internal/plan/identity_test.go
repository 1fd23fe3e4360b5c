package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/network"
	"github.com/myriad/myriad/sweep/spec"
)

// The first release wrote testdata/ids.txt. An id there may change only with the revision of a component that its run uses.
func TestIDsAreThoseOfTheFirstRelease(t *testing.T) {
	s, err := spec.Read("testdata/ids.toml")
	if err != nil {
		t.Fatal(err)
	}
	sweep, err := Build(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/ids.txt")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for c, configuration := range sweep.Plan.Configurations {
		fmt.Fprintf(&got, "%v,%s,%s\n", configuration.Key.Run(0), sweep.Plan.Method(c), sweep.Plan.Problem(c).Name)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Error(diff)
	}
}

// scgKey plans the default method, with the key activation declared as edit leaves it.
func scgKey(t *testing.T, activation string, edit func(key.Of[string])) (store.Key, any) {
	t.Helper()
	declared := network.Keys()[slices.IndexFunc(network.Keys(), func(k *key.Key) bool { return k.Name == "activation" })]
	defer func(original key.Key) { *declared = original }(*declared)
	edit(key.Of[string]{Key: declared})
	sweep, err := Build(t.Context(), &spec.Spec{Data: []dataset.Spec{{Generator: "parity:3"}}, Network: spec.Choices{"activation": activation}})
	if err != nil {
		t.Fatal(err)
	}
	return sweep.Plan.Configurations[0].Key, sweep.Plan.Choice(0, "activation")
}

func TestANeutralValueIsLeftOutOfIDsAndPlans(t *testing.T) {
	neutral := func(k key.Of[string]) { k.Neutral("tanh") }
	withoutTheKey, _ := scgKey(t, "tanh", func(k key.Of[string]) { k.NotInID() })
	if got, stored := scgKey(t, "tanh", neutral); got != withoutTheKey || stored != nil {
		t.Errorf("at its neutral value the key gives %x, not %x, and the plan has %v", got, withoutTheKey, stored)
	}
	if got, stored := scgKey(t, "relu", neutral); got == withoutTheKey || stored != "relu" {
		t.Errorf("at another value it gives the same id, or the plan has %v", stored)
	}
}

func TestARevisionChangesTheIDsOfItsOwnComponentAlone(t *testing.T) {
	for activation, changes := range map[string]bool{"relu": true, "tanh": false} {
		before, _ := scgKey(t, activation, func(key.Of[string]) {})
		after, _ := scgKey(t, activation, func(k key.Of[string]) { k.Revised("relu", 1) })
		if (before != after) != changes {
			t.Errorf("a revision of relu takes the key of %s from %x to %x", activation, before, after)
		}
	}
}
