package plan

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/sweep/spec"
)

// The first release wrote testdata/ids.txt. An id there may change only with the revision of a part that its run uses.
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
