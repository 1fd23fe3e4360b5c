package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/splitmix"
)

// MaxRuns is the most runs that a folder may plan. Reading takes about 100 bytes for each.
const MaxRuns = 20_000_000

// A Plan is a resolved spec: every configuration of a sweep, with its defaults filled in.
type Plan struct {
	// Version is that of the myriad that made the plan. The first release gave none.
	Version string `json:"version,omitempty"`
	// Axes are the keys that the spec lists or samples several values for.
	Axes           []string        `json:"axes"`
	Problems       []Problem       `json:"problems"`
	Families       []Family        `json:"families"`
	Configurations []Configuration `json:"configurations"`

	graphs graphTexts
}

// A Problem is a data set with its target, split and scaling.
type Problem struct {
	Name string `json:"name"`
	// Hash covers the parsed values and all that decides what a replicate sees of them.
	Hash string `json:"hash"`
	// Source is the [data] table, with an absolute path. Data given in memory has neither Path nor Generator.
	Source dataset.Spec `json:"source"`
	// Schema holds the task, and how the user's columns became the network's.
	dataset.Schema `json:"schema"`
	// Rows is the training, validation and test rows of the first replicate.
	Rows [3]int `json:"rows"`
	// Fresh and Relevant are those of [dataset.Problem].
	Fresh    bool   `json:"fresh,omitempty"`
	Relevant []bool `json:"relevant,omitempty"`
}

// A Family holds what configurations share when they differ only in their values on the axes.
type Family struct {
	// Problem indexes [Plan.Problems].
	Problem int    `json:"problem"`
	Method  string `json:"method"`
	// Choices are the [network] and [train] keys in use, other than the axes.
	Choices map[string]any `json:"choices"`
	// Coding is the layout of the targets.
	Coding dataset.Coding `json:"coding"`
	// Graph names the lowered network and loss. It is empty in format 1.
	Graph string `json:"graph,omitempty"`
	// LossKeys are the keys, beside "loss" and "output", that define the loss function.
	LossKeys []string `json:"loss_keys,omitempty"`
	// OwnCode has a hash of what each of the user's own components computes, and Revisions counts the corrections to each
	// built-in one that has had any. Both are by the key that names the component, and both are in the configurations' keys.
	OwnCode   map[string]string `json:"own_code,omitempty"`
	Revisions map[string]int    `json:"revisions,omitempty"`
	// Weights counts the network's weights and biases before any pruning.
	Weights int `json:"weights"`
}

// A Configuration is one way to train on one problem. Its runs are replicates 0 to Seeds−1.
type Configuration struct {
	Key Key `json:"key"`
	// Hash is what Key would be, where a configuration with a user's own code keeps the key that format 1 gave it.
	Hash Key `json:"hash,omitzero"`
	// Family indexes [Plan.Families].
	Family int `json:"family"`
	Seeds  int `json:"seeds"`
	// RaceSeeds, if not 0, says that it is in a race whose finalists get so many replicates. It is then sure only of
	// the first Assured, which a sweep without a race has planned for it, and Seeds is the greater of the two.
	RaceSeeds int `json:"race_seeds,omitempty"`
	Assured   int `json:"assured,omitempty"`
	// Values has a float64, string or bool for each of [Plan.Axes], or nil where the key is not in use.
	Values []any `json:"values"`
}

// AssuredSeeds is the number of replicates that it gets whatever comes of a race.
func (c *Configuration) AssuredSeeds() int {
	if c.RaceSeeds == 0 {
		return c.Seeds
	}
	return c.Assured
}

// addSeeds gives it the replicates that another plan has for it too.
func (c *Configuration) addSeeds(other *Configuration) {
	assured := max(c.AssuredSeeds(), other.AssuredSeeds())
	c.Seeds, c.RaceSeeds = max(c.Seeds, other.Seeds), max(c.RaceSeeds, other.RaceSeeds)
	if c.RaceSeeds > 0 {
		c.Assured = assured
	}
}

// A Key is the hash of a configuration's resolved choices and its problem.
type Key uint64

// MarshalText writes 16 hexadecimal digits, because JSON readers round large numbers.
func (k Key) MarshalText() ([]byte, error) { return appendHex(nil, uint64(k)), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Key) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 16, 64)
	*k = Key(value)
	return err
}

// Run is the id of one replicate: the output of SplitMix64, started at the key, after seed+1 steps.
func (k Key) Run(seed int) ID { return ID(splitmix.At(uint64(k), uint64(seed))) }

// An ID names a run, and is the same in every folder that holds it.
type ID uint64

// Append adds the id's text to b. The leading letter keeps spreadsheets from reading it as a number.
func (id ID) Append(b []byte) []byte { return appendHex(append(b, 'r'), uint64(id)) }

func (id ID) String() string { return string(id.Append(nil)) }

// ParseID reads what [ID.String] wrote.
func ParseID(text string) (ID, bool) {
	digits, prefixed := strings.CutPrefix(text, "r")
	value, err := strconv.ParseUint(digits, 16, 64)
	return ID(value), prefixed && err == nil
}

func appendHex(b []byte, value uint64) []byte {
	for shift := 60; shift >= 0; shift -= 4 {
		b = append(b, "0123456789abcdef"[value>>shift&15])
	}
	return b
}

// Problem is the problem of configuration c.
func (p *Plan) Problem(c int) *Problem { return &p.Problems[p.Family(c).Problem] }

// Method is the name of the method of configuration c.
func (p *Plan) Method(c int) string { return p.Family(c).Method }

// Family is the family of configuration c.
func (p *Plan) Family(c int) *Family { return &p.Families[p.Configurations[c].Family] }

// SameLoss reports whether two configurations of a problem have one loss function, so that their losses can be compared.
func (p *Plan) SameLoss(a, b int) bool {
	differs := func(key string) bool { return p.Choice(a, key) != p.Choice(b, key) }
	return !differs("loss") && !differs("output") && !slices.ContainsFunc(p.Family(a).LossKeys, differs)
}

// Choice is configuration c's value for a [network] or [train] key, or nil if it does not use the key.
func (p *Plan) Choice(c int, key string) any {
	if axis := slices.Index(p.Axes, key); axis >= 0 {
		return p.Configurations[c].Values[axis]
	}
	return p.Family(c).Choices[key]
}

// Choices returns every [network] and [train] key that configuration c uses.
func (p *Plan) Choices(c int) map[string]any {
	choices := map[string]any{}
	maps.Copy(choices, p.Family(c).Choices)
	for axis, value := range p.Configurations[c].Values {
		if value != nil {
			choices[p.Axes[axis]] = value
		}
	}
	return choices
}

// linear is the name of a network with no hidden layer.
const linear = "linear"

// ValueName is how a text value on an axis is shown to a reader.
func ValueName(axis, value string) string {
	if axis == "hidden" && value == "" {
		return linear
	}
	return cmp.Or(value, `""`)
}

// Label names configuration c within its problem, as in "adam hidden=8x4 rate=0.01".
func (p *Plan) Label(c int) string {
	label := p.Method(c)
	for axis, value := range p.Configurations[c].Values {
		switch value := value.(type) {
		case float64:
			label += fmt.Sprintf(" %s=%.6g", p.Axes[axis], value)
		case bool:
			label += fmt.Sprintf(" %s=%t", p.Axes[axis], value)
		case string:
			switch name := ValueName(p.Axes[axis], value); {
			case name == p.Method(c):
			case name == linear && value == "":
				label += " " + name
			default:
				label += " " + p.Axes[axis] + "=" + name
			}
		}
	}
	return label
}

// Runs is the number of runs planned, as if no configuration dropped out of a race.
func (p *Plan) Runs() int {
	runs := 0
	for _, configuration := range p.Configurations {
		runs += configuration.Seeds
	}
	return runs
}

// positions maps each key to its index in Configurations.
func (p *Plan) positions() map[Key]int {
	positions := make(map[Key]int, len(p.Configurations))
	for c, configuration := range p.Configurations {
		positions[configuration.Key] = c
	}
	return positions
}

// check makes sure that every index and value of a plan read from a file can be used.
func (p *Plan) check() error {
	for _, family := range p.Families {
		if family.Problem < 0 || family.Problem >= len(p.Problems) {
			return errors.New("a family has no problem")
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(family.Choices)), isComposite) {
			return errors.New("a family has a list or table as a choice")
		}
	}
	for _, c := range p.Configurations {
		if c.Family < 0 || c.Family >= len(p.Families) || len(c.Values) != len(p.Axes) || c.Seeds < 1 || c.Seeds > MaxRuns ||
			min(c.RaceSeeds, c.Assured) < 0 || max(c.RaceSeeds, c.Assured) > c.Seeds {
			return fmt.Errorf("configuration %016x is malformed", uint64(c.Key))
		}
		if slices.ContainsFunc(c.Values, isComposite) {
			return fmt.Errorf("configuration %016x has a list or table on an axis", uint64(c.Key))
		}
	}
	if len(p.Configurations) == 0 || len(p.positions()) != len(p.Configurations) {
		return errors.New("its configurations are missing or repeated")
	}
	return nil
}

func isComposite(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}
