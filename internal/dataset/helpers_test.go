package dataset_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
)

var nan = math.NaN()

func write(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, spec dataset.Spec) *dataset.Problem {
	t.Helper()
	p, err := dataset.Load(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// textSpec describes a file whose target is y, and which trains on every row, unless the spec says otherwise.
func textSpec(t testing.TB, content string, spec dataset.Spec) dataset.Spec {
	if spec.Path = write(t, content); spec.Target == nil {
		spec.Target = []string{"y"}
	}
	if spec.Split == nil && spec.SplitColumn == "" {
		spec.Split = []float64{1, 0, 0}
	}
	return spec
}

func replicate(t testing.TB, p *dataset.Problem, output string, k int) *engine.Data {
	t.Helper()
	view, err := p.View(output)
	if err != nil {
		t.Fatal(err)
	}
	return view.Replicate(k)
}

func expect(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-12, 1e-12), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func expectBadInput(t testing.TB, err error, message string) {
	t.Helper()
	if !badinput.Is(err) || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line of bad input with %q", err, message)
	}
}
