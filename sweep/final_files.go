package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/model"
)

// A final model's files lie among the folder's others and never change, so folders still merge by copying.
// Each pattern's star is the model's edition: a number above those of earlier ones, and a hash of its files.
// The summary is written last, and sorts last, so the others count only beside it.
const (
	modelFile     = "final-model-*.json"
	outOfFoldFile = "final-out-of-fold-*.csv"
	summaryFile   = "final-summary-*.json"
)

func fileOf(pattern, edition string) string { return strings.Replace(pattern, "*", edition, 1) }

// editions lists those of a folder's final models, the newest first.
func editions(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), summaryFile) // it fails only for a bad pattern
	prefix, suffix, _ := strings.Cut(summaryFile, "*")
	for i, name := range names {
		names[i] = name[len(prefix) : len(name)-len(suffix)]
	}
	slices.Reverse(names)
	return names
}

// finalSummary is the newest that was made of all the runs that the folder has, or nil.
func (f *Folder) finalSummary() (*finalSummary, error) {
	for _, edition := range editions(f.Dir) {
		path := filepath.Join(f.Dir, fileOf(summaryFile, edition))
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		} else if len(text) == 0 {
			continue
		}
		summary := &finalSummary{edition: edition}
		if err := json.Unmarshal(text, summary); err != nil || len(summary.Tested) == 0 || len(summary.Tested) != len(summary.TestedShares) {
			return nil, fmt.Errorf("%s is damaged; delete it and run the sweep again, which makes it anew", path)
		}
		if summary.Runs == f.Finished() {
			summary.OutOfFold = filepath.Join(f.Dir, fileOf(outOfFoldFile, edition))
			return summary, nil
		}
	}
	return nil, nil
}

// holdsFinal reports whether the folder has, whole, the final model that goes with this Ensemble and Layout.
func (f *Folder) holdsFinal(ensemble int, layout string) bool {
	made, _ := f.finalSummary()
	if made == nil || made.Ensemble != ensemble || made.Layout != layout || made.CutShort {
		return false
	}
	if _, err := os.Stat(made.OutOfFold); err != nil {
		return false
	}
	_, err := f.finalModel(made, false)
	return err == nil
}

func writeFinal(dir string, m *model.Model, outOfFold []byte, summary *finalSummary) error {
	var exported bytes.Buffer
	if err := m.WriteJSON(&exported); err != nil {
		return err
	}
	// An export replaces a file that begins as an export does. Readers pass over this key.
	stored := bytes.Replace(exported.Bytes(), []byte("{"), []byte(`{"final_model": true,`), 1)
	described, err := json.MarshalIndent(summary, "", " ")
	if err != nil {
		return err
	}
	newest := 0
	for _, edition := range editions(dir) {
		var number int
		_, _ = fmt.Sscanf(edition, "%d-", &number) // a renamed file has none
		newest = max(newest, number)
	}
	edition := fmt.Sprintf("%04d-%s", newest+1, store.ContentName(slices.Concat(stored, outOfFold, described)))
	for _, file := range []struct {
		pattern string
		content []byte
	}{{modelFile, stored}, {outOfFoldFile, outOfFold}, {summaryFile, described}} {
		if err := store.WriteFile(dir, fileOf(file.pattern, edition), file.content); err != nil {
			return err
		}
	}
	if summary.CutShort {
		return nil // the same command goes on with the refit
	}
	return os.RemoveAll(refitFolder(dir, summary))
}

// refitFolder is hidden, since the copy that merges folders takes no folders.
func refitFolder(dir string, summary *finalSummary) string {
	return filepath.Join(dir, ".refit-"+store.ContentName(fmt.Append(nil, summary.Tested)))
}
