package spec

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
)

// data takes three lines.
const data = "[data]\npath = \"a.csv\"\ntarget = \"y\"\n"

func parse(t testing.TB, text string, overrides ...string) *Spec {
	t.Helper()
	s, err := Parse("s.toml", []byte(text), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseAndCheck(text, overrides string) (*Spec, error) {
	s, err := Parse("s.toml", []byte(text), strings.Fields(overrides)...)
	if err != nil {
		return nil, err
	}
	return s, s.Check()
}

func points(s *Spec) []string {
	var lines []string
	for point := range s.grid().Points("a") {
		lines = append(lines, point.Name+" "+strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(point.Choices), "map["), "]"))
	}
	return lines
}

func TestPoints(t *testing.T) {
	s := parse(t, data+`
[network]
hidden = [4, "8x4"]
[train]
epochs = 7
[[method]]
[[method]]
name = "quick"
optimizer = "quickprop"
hidden = ""
rate = [0.3, 1]
[[method]]
epochs = 9
hidden = "2"
`)
	want := []string{
		"scg epochs:7 hidden:4",
		"scg epochs:7 hidden:8x4",
		"quick epochs:7 hidden: optimizer:quickprop rate:0.3",
		"quick epochs:7 hidden: optimizer:quickprop rate:1",
		"scg-3 epochs:9 hidden:2",
	}
	if diff := cmp.Diff([][]string{want, {"hidden", "rate"}}, [][]string{points(s), s.grid().Axes()}); diff != "" {
		t.Error(diff)
	}
}

func TestAMethodForSomeProblems(t *testing.T) {
	s := parse(t, data+"[[method]]\nname = 'm'\nproblems = ['b', 'c']\nepochs = 1\n[[method]]\nname = 'm'\nproblems = 'a'\nepochs = 2\n")
	if got := points(s); !slices.Equal(got, []string{"m epochs:2"}) {
		t.Errorf("got %q", got)
	}
	s.Data = slices.Repeat(s.Data, 4)
	for names, want := range map[string]string{"a b c": "<nil>", "a b": `no data set is named "c"`, "a b c d": `no method applies to "d"`, "a b c a": "two data sets"} {
		if err := s.grid().CheckProblems(strings.Fields(names)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", names, err, want)
		}
	}
}

func TestAPresetLiesBetweenItsTableAndTheDefaults(t *testing.T) {
	for text, want := range map[string]string{
		"[network]\nhidden = 9\n[train]\nstop = 'gl:5'\n[[method]]\npreset = 'converged-3'": "hidden:3 preset:converged-3 stop:converged",
		"[[method]]\npreset = 'converged-3'\nstop = 'gl:5'\nhidden = 9":                     "hidden:9 preset:converged-3 stop:gl:5",
		"[network]\nhidden = 9\n[train]\nstop = 'gl:5'\npreset = 'converged-3'":             "hidden:3 preset:converged-3 stop:gl:5",
	} {
		if got := points(parse(t, data+text)); !slices.Equal(got, []string{"converged-3 " + want}) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	for _, test := range []struct{ text, set, want string }{
		{"seed = 3\n" + data, "", `s.toml:1: seed: unknown key here; "seed" belongs in [data] (the nearest key here is "seeds")`},
		{data + "[train]\n\nepocs = 3", "", `s.toml:6: train.epocs: unknown key; did you mean "epochs"?`},
		{data + "[train]\nlearning_rate = 3", "", `s.toml:5: train.learning_rate: unknown key; did you mean "rate"?`},
		{data + "[trian]\nepochs = 3", "", `s.toml:4: trian: unknown key; did you mean "train"?`},
		{data + "taget = 1", "", `s.toml:4: data.taget: unknown key; did you mean "target"?`},
		{data + "[network]\nepochs = 3", "", `s.toml:5: network.epochs: unknown key here; "epochs" belongs in [train]`},
		{data + "[train]\nseeds = 3", "", `"seeds" belongs at the top`},
		{data + "seeds = 3", "", `s.toml:4: data.seeds: unknown key here; "seeds" belongs at the top`},
		{data + "[[method]]\n[[method]]\nnamr = 'a'", "", `s.toml:6: method.2.namr: unknown key; did you mean "name"?`},
		{"train = {epochs = 1,\n rate = -1}\n" + data, "", "s.toml:2: train.rate: must be from 0"},
		{"train.epochs = 1.5\n" + data, "", "s.toml:1: train.epochs: must be a whole number"},
		{"seeds = 0\n" + data, "", "s.toml:1: seeds: 0 must be a whole number, at least 1"},
		{"seeds = 10_000_001\n" + data + "[train]\nepochs = [1, 2]", "", "s.toml:1: seeds: 20000002 runs are more than the limit"},
		{"seeds = 1e30\n" + data, "", "too large"},
		{data + "split = [0.5, 0.5, 0.5]", "", "s.toml:4: data.split: the shares"},
		{data + "folds = 'five'", "", `s.toml:4: data.folds: "five" must be a whole number`},
		{data + "scale = ['none', 'standard']", "", "it takes one value"},
		{"[[data]]\ngenerator = 'spirals'\n[[data]]\npath = 'a.csv'", "", "s.toml:3: data.2: target must name"},
		{data + "[network]\nhidden = '8,4'", "", `s.toml:5: network.hidden: must be like "10"`},
		{data + "[network]\nhidden = [[8, 4]]", "", "s.toml:5: network.hidden: [8 4] must be"},
		{data + "[network]\nactivation = 'elu'", "", `must be one of gelu, relu, sigmoid, silu, softsign, tanh, not "elu"`},
		{data + "[train]\nrate = []", "", "at least one value"},
		{data + "[train]\nrate = nan", "", "finite number"},
		{data + "[train]\nrate = {log_uniform = [1e-3, 1]}", "", "samples = N"},
		{"samples = 2\n" + data, "", "s.toml:1: samples: no key is sampled"},
		{"samples = 2\n" + data + "[train]\nrate = {log_uniform = [0, 1]}", "", "above 0"},
		{"samples = 2\n" + data + "[train]\nepochs = {uniform = [1, 9]}", "", "whole number"},
		{"samples = 1e12\n" + data + "[train]\nrate = {uniform = [0, 1]}", "", "the limit is 1000000"},
		{data + "[[method]]\nname = 'a'\n[[method]]\nname = 'a'", "", `s.toml:7: method.2.name: two methods are named "a"`},
		{data + "[[method]]\nname = 'a'\n[[method]]\nname = 'a'\nproblems = 'a'", "", `two methods are named "a"`},
		{data + "[[method]]\nproblems = []", "", "s.toml:5: method.1.problems: it must list"},
		{data + "[keep]\nweights = 'best'", "", `s.toml:5: keep.weights: "best" must be`},
		{data + "[train]\nepochs = 1\nepochs = 2", "", "s.toml:6: this is not valid TOML"},
		{data + "[train]\noptimizer = adam", "", "s.toml:5: this is not valid TOML"},
		{"", "", "s.toml: a [data] table"},
		{data, "train.epocs=1", `--set train.epocs: unknown key; did you mean "epochs"?`},
		{data, "epochs=1", `--set epochs: unknown key here; "epochs" belongs in [train]`},
		{data, "train.epochs=-1", "--set train.epochs: must be from 0"},
		{data, "train.epochs", "KEY=VALUE"},
		{data, "method.a.rate=1", "the spec has no [[method]] tables; set train.rate"},
		{data + "[[method]]", "method.rate=1", "the name or the number of a [[method]]"},
		{data + "[[method]]", "method.2.rate=1", `no [[method]] has the name or number "2"; they are numbered from 1 to 1`},
		{data, "train.dropout=0.1", "--set train.dropout: myriad has no such key, and none like it; docs/methods.md lists"},
		{data, "train.lr=0.1", "myriad has no such key"},
		{data, "train.strength=0.1", `did you mean "penalty_strength"?`},
		{data, "optimiser.rate=0.1", `unknown table "optimiser"; the choices are data, network`},
		{data + "[train]\noptimizer = 'adma'", "", "s.toml:5: train.optimizer: must be one of scg,"},
		{data + "[network]\ndepth = 2\ngraph = 'mine'", "", "s.toml:6: network.graph: names a network that a Go program"},
		{data + "[train]\nepochs\u00a0= 1", "", "s.toml:5: this is not valid TOML: it has a no-break space or another invisible character (U+00A0)"},
		{data + "[train]\nepochs =\u00a01", "", "s.toml:5: this is not valid TOML: it has a no-break space"},
		{data + "[train]\nepochs = 1\u00a0", "", "s.toml:5: this is not valid TOML: it has a no-break space"},
		{data + "[train]\n\u200bepochs = 1", "", "(U+200B)"},
		{data + "[train]\nrate = [1,\u202f2]", "", "(U+202F)"},
		{data + "[train]\noptimizer = “sgd”", "", "s.toml:5: this is not valid TOML: it has the curly quote “"},
		{data + "[train]\nrate = 1e−3", "", "the character − (U+2212) may stand only in quotes"},
	} {
		_, err := parseAndCheck(test.text, test.set)
		if !badinput.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q %s\ngave %v\nwant %s", test.text, test.set, err, test.want)
		}
	}
}

func TestSet(t *testing.T) {
	s := parse(t, data+"[[method]]\nname = 'v1.0'\n[[method]]\noptimizer = 'sgd'", "seeds=3", "keep.curves=none", "keep.weights=2",
		"network.hidden=4,8x4", "method.v1.0.epochs=[5]", "method.sgd.hidden=", "method.2.rate = 0.5",
		"data.target=a,b", "data.split=0.8,0.2,0", "data.path=b.csv", "data.missing=-999")
	path, _ := filepath.Abs("b.csv")
	want := []any{
		3, Keep{2, None}, []dataset.Spec{{Path: path, Target: []string{"a,b"}, Split: []float64{0.8, 0.2, 0}, Missing: []string{"-999"}}},
		[]string{"v1.0 epochs:5 hidden:4", "v1.0 epochs:5 hidden:8x4", "sgd hidden: optimizer:sgd rate:0.5"},
	}
	if diff := cmp.Diff(want, []any{s.Seeds, s.Keep, s.Data, points(s)}); diff != "" {
		t.Error(diff)
	}
}

func TestTheOneMethodOfASpecWithoutAnyCanBeSet(t *testing.T) {
	s := parse(t, data+"[train]\nepochs = 3", "method.1.preset=converged-3")
	if got := points(s); !slices.Equal(got, []string{"converged-3 epochs:3 hidden:3 preset:converged-3 stop:converged"}) {
		t.Errorf("got %q", got)
	}
}

func TestSamplesFollowTheirDistributionsAndStay(t *testing.T) {
	const samples = 4000
	train := Choices{"rate": LogUniform(1e-4, 1), "momentum": Uniform(0.5, 0.9), "batch": Integer(1, 4), "optimizer": Choice("sgd", "adam")}
	s := &Spec{Samples: samples, Data: []dataset.Spec{{Generator: "spirals"}}, Train: train}
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	var rates, momenta []float64 // mapped to be uniform in [0, 1]
	counts := map[any]float64{}
	for point := range s.grid().Points("a") {
		rates = append(rates, 1+math.Log10(point.Choices["rate"].(float64))/4)
		momenta = append(momenta, (point.Choices["momentum"].(float64)-0.5)/0.4)
		counts[point.Choices["batch"]] += 4.0 / samples
		counts[point.Choices["optimizer"]] += 2.0 / samples
	}
	if correlation := stat.Correlation(rates, momenta, nil); math.Abs(correlation) > 0.06 {
		t.Errorf("two keys have the correlation %v", correlation)
	}
	for _, values := range [][]float64{rates, momenta} {
		for i, value := range slices.Sorted(slices.Values(values)) {
			if math.Abs(value-float64(i)/samples) > 1.95/math.Sqrt(samples) { // Kolmogorov's test at 0.001
				t.Fatalf("quantile %v is %v", float64(i)/samples, value)
			}
		}
	}
	for value, share := range counts {
		if len(counts) != 6 || math.Abs(share-1) > 0.1 {
			t.Errorf("%v has %v of its share", value, share)
		}
	}
	all := points(s)
	if s.Samples = 10; !slices.Equal(points(s), all[:10]) {
		t.Error("more samples changed the first ones")
	}
	if s.SampleSeed = 1; points(s)[0] == all[0] {
		t.Error("the seed changed nothing")
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := data + "[[method]]\nname = \"größer\"\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		path := filepath.Join(t.TempDir(), "s.toml")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Read(path)
		if err != nil || points(s)[0] != "größer " || s.Path(s.Data[0].Path) != filepath.Join(filepath.Dir(path), "a.csv") {
			t.Errorf("%q gave %v", saved, err)
		}
	}
}

func TestTextInAnotherEncodingIsRefusedOutsideComments(t *testing.T) {
	for text, refused := range map[string]bool{"# caf\xe9": false, "missing = 'caf\xe9'": true} {
		path := filepath.Join(t.TempDir(), "s.toml")
		if err := os.WriteFile(path, []byte(data+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); strings.Contains(fmt.Sprint(err), "save it as UTF-8") != refused || !refused && err != nil {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

// FuzzParse checks that a spec is either refused on one line, or means the same after it is written and read again.
func FuzzParse(f *testing.F) {
	f.Add(data+"split = [0.5, 0.5, 0]\n[network]\nhidden = ['4', 2]\n[keep]\nweights = 3\n[[method]]\npreset = 'epsi'\n", "train.epochs=5,6")
	f.Add("samples = 3\ntrain.rate = {log_uniform = [0.1, 1]}\n[[data]]\ngenerator = 'spirals'\nname = 'a'\n", "data.a.seed=4")
	f.Fuzz(func(t *testing.T, text, override string) {
		s, err := parseAndCheck(text, override)
		if err != nil {
			if !badinput.Is(err) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("refused with %q", err)
			}
			return
		}
		if s.Samples > 100 || strings.Contains(text+override, "start") { // slow, or a path that becomes absolute
			return
		}
		written, err := s.TOML()
		if err != nil {
			t.Fatal(err)
		}
		again := parse(t, string(written))
		if diff := cmp.Diff([]any{s.Replicates(), s.Keep, points(s)}, []any{again.Seeds, again.Keep, points(again)}); diff != "" {
			t.Fatal(diff)
		}
	})
}
