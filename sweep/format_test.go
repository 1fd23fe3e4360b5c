package sweep_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/internal/plan"
)

var writeFixture = flag.Bool("write-fixture", false, "write the folder of the newest format again, which is allowed until it is released")

// The folders in testdata were written by the first release of each format. They never change, and every release must read them.
func TestFormat1(t *testing.T) {
	// Its records name no instruction set, and the results of that release had no such field. Its points had no gradients.
	checkFixture(t, 1, 8, func(text string) string {
		text = regexp.MustCompile(`(\{\d+ \d+) \d+( [^ {}]+ [^ {}]+\})`).ReplaceAllString(text, "$1$2")
		return regexp.MustCompile(`(?m),(instructions)?$`).ReplaceAllString(text, "")
	})
}

func TestFormat2(t *testing.T) {
	if *writeFixture {
		writeNewestFixture(t)
	}
	checkFixture(t, 2, 8, strings.Clone)
}

func writeNewestFixture(t *testing.T) {
	dir := fmt.Sprint("testdata/format-", store.Format)
	must(t, os.RemoveAll(dir))
	// Each run has its weights in one record and its curve in another.
	run(t, parse(t, small, "seeds=2", "keep.curves=none"), dir, sweep.Options{})
	folder := run(t, parse(t, small, "seeds=2", "keep.weights=none"), dir, sweep.Options{})
	must(t, os.WriteFile(dir+".txt", []byte(contents(t, folder)), 0o600))

	// The plan gets a path that is the same in every checkout, and with it a new checksum.
	plans, err := filepath.Glob(filepath.Join(dir, "plan-*"))
	must(t, err)
	text, err := os.ReadFile(plans[0])
	must(t, errors.Join(err, os.Remove(plans[0])))
	text = bytes.ReplaceAll(text, []byte(store.Of(folder).Problems[0].Source.Path), []byte("/data/data.csv"))
	must(t, os.WriteFile(filepath.Join(dir, "plan-000001-"+store.ContentName(text)+".json"), text, 0o600))
}

func checkFixture(t *testing.T, format, runs int, asReleased func(contents string) string) {
	t.Helper()
	dir := fmt.Sprint("testdata/format-", format)
	folder, err := sweep.Open(dir)
	must(t, err)
	want, err := os.ReadFile(dir + ".txt")
	must(t, err)
	if diff := cmp.Diff(string(want), asReleased(contents(t, folder))); diff != "" {
		t.Error(diff)
	}
	if warnings := folder.Warnings(); warnings != nil || folder.Finished() != runs {
		t.Errorf("%d runs; %q", folder.Finished(), warnings)
	}
	checkPredictions(t, folder)
	graphs := plan.Graphs{Folder: store.Of(folder)}
	for c, configuration := range graphs.Folder.Configurations {
		stored, err := graphs.Folder.Graph(c)
		must(t, err)
		model, _, err := graphs.Of(c)
		if must(t, err); (stored != nil) != (format > 1) || model.Weights != graphs.Folder.Families[configuration.Family].Weights {
			t.Errorf("configuration %d has the graph %v, with %d weights", c, stored, model.Weights)
		}
	}
}

func TestEachGraphIsStoredOnce(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		override string
		files    int
	}{{"seeds=1", 1}, {"seeds=2", 1}, {"network.hidden=3,4", 2}, {"network.hidden=4", 2}} {
		run(t, parse(t, small, c.override), dir, sweep.Options{})
		if files, _ := filepath.Glob(filepath.Join(dir, "graphs-*")); len(files) != c.files {
			t.Errorf("after %s the folder has %q", c.override, files)
		}
	}
}
