package spec

import (
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// TOML writes the spec as a file that means the same from any folder.
func (s *Spec) TOML() ([]byte, error) {
	if len(s.Optimizers)+len(s.Graphs)+len(s.Losses) > 0 {
		return nil, s.origins.Errorf("", "optimizers, losses and networks written in Go cannot be written to a spec file")
	}
	document := map[string]any{"seeds": s.Replicates()}
	if s.Race {
		document["race"] = true
	}
	if s.Ensemble > 0 {
		document["ensemble"] = s.Ensemble
	}
	if s.Auto {
		if document["auto"] = true; s.Seeds == 0 {
			delete(document, "seeds")
		}
	}
	if s.Samples > 0 {
		document["samples"], document["sample_seed"] = s.Samples, s.SampleSeed
	}
	data := slices.Clone(s.Data)
	for i := range data {
		if data[i].Columns != nil {
			return nil, s.origins.Errorf(s.dataPath(i), "data in memory cannot be written to a spec file")
		}
		data[i].Path = absolute(s.Path(data[i].Path)).(string)
	}
	document["data"] = data
	document["network"], document["train"] = s.portable(s.Network), s.portable(s.Train)
	var methods []Choices
	for _, method := range s.Methods {
		methods = append(methods, s.portable(method))
	}
	if methods != nil {
		document["method"] = methods
	}
	document["keep"] = map[string]any{"weights": s.Keep.Weights.value(), "curves": s.Keep.Curves.value()}
	return toml.Marshal(document)
}

func (s *Spec) portable(choices Choices) Choices {
	if start, given := choices["start"]; given {
		return choices.with("start", absolute(mapText(start, s.Path)))
	}
	if choices == nil {
		return Choices{}
	}
	return choices
}

func (a Amount) value() any {
	for name, amount := range amountNames {
		if a == amount {
			return name
		}
	}
	return int(a)
}
