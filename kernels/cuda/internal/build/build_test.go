package build_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// spiller is a compiler that spills some bytes for each mapping.
type spiller struct {
	spills map[string]int
	calls  atomic.Int64
}

func (*spiller) Identity(int) string { return "spiller" }

func (s *spiller) Compile(source string, _ int) ([]byte, string, error) {
	s.calls.Add(1)
	for name, spilled := range s.spills {
		if strings.Contains(source, name) {
			return nil, fmt.Sprintf("%d bytes stack frame, 0 bytes spill stores\nUsed 200 registers, used 0 barriers", spilled), nil
		}
	}
	return nil, "", fmt.Errorf("an unexpected mapping: %.60s", source)
}

func TestSpillsLeadToTheNextMapping(t *testing.T) {
	layers := mlp.Layers{Inputs: 10, Hidden: []int{10}, Outputs: 1, Activation: "tanh", Output: "linear"}
	_, recipe := conformance.Problem{Layers: layers, Counts: [3]int{400}}.Configure(t, nil, nil)
	names := [3]string{"lane:4x2", "lane:4x1", "tile:32x64"}
	for spills, want := range map[[3]int]int{{0, 0, 0}: 0, {16, 0, 0}: 0, {400, 0, 0}: 1, {400, 90, 0}: 2, {400, 90, 200}: 1} {
		compiler := &spiller{spills: map[string]int{names[0]: spills[0], names[1]: spills[1], names[2]: spills[2]}}
		cache := build.Cache(t.TempDir())
		for round := range 2 {
			compiler.calls.Store(0)
			kernel, err := build.New(compiler, cache).Build(t.Context(), recipe, 1<<20, mapping.H100, "")
			if err != nil || kernel.Mapping.String() != names[want] || kernel.Registers() != 200 {
				t.Fatalf("with spills %v: %v, %v", spills, kernel, err)
			}
			if compiled := compiler.calls.Load() > 0; compiled != (round == 0) {
				t.Errorf("round %d compiled %d kernels", round, compiler.calls.Load())
			}
		}
	}
}

func TestCacheGivesWholeValuesOrNone(t *testing.T) {
	cache := build.Cache(filepath.Join(t.TempDir(), "new"))
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for range 10 {
				cache.Put("key", bytes.Repeat([]byte{byte(writer)}, 1<<15))
				var got []byte
				if !cache.Get("key", &got) || bytes.Count(got, got[:1]) != 1<<15 {
					t.Errorf("writer %d read %d bytes that are not one value", writer, len(got))
				}
			}
		})
	}
	writers.Wait()
	if files, _ := os.ReadDir(string(cache)); len(files) != 1 {
		t.Errorf("the writers left %v", files)
	}

	path := filepath.Join(string(cache), "key")
	content, _ := os.ReadFile(path)
	content[len(content)/2]++
	for _, damaged := range [][]byte{content, content[:100], nil} {
		if err := os.WriteFile(path, damaged, 0o600); err != nil || cache.Get("key", new([]byte)) {
			t.Errorf("a damaged file of %d bytes is read (%v)", len(damaged), err)
		}
	}
}
