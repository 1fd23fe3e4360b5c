package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"

	"github.com/myriad/myriad/internal/program"
)

// Lowered graphs lie apart from the plans, which name them by their checksums. So each is stored once however many plans use it,
// and only the commands that compute with a graph read them. They differ in little but their sizes, and compress well together.

var graphsPattern = regexp.MustCompile(`^graphs-[0-9a-f]{16}\.json\.gz$`)

func graphsName(content []byte) string { return "graphs-" + ContentName(content) + ".json.gz" }

// graphTexts holds the JSON of graphs by their names.
type graphTexts map[string]json.RawMessage

// AddGraph gives the plan a graph for [AddPlan] to store, and returns its name for [Family.Graph].
func (p *Plan) AddGraph(model *program.Model) (name string, err error) {
	text, err := model.MarshalJSON()
	if p.graphs == nil {
		p.graphs = graphTexts{}
	}
	name = ContentName(text)
	p.graphs[name] = text
	return name, err
}

// readGraphs passes over a damaged file, whose graphs the next sweep then writes again.
func readGraphs(dir string) (graphTexts, error) {
	names, err := listFiles(dir, graphsPattern)
	graphs := graphTexts{}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if text, err := gzip.NewReader(bytes.NewReader(content)); err == nil && name == graphsName(content) {
			_ = json.NewDecoder(text).Decode(&graphs)
		}
	}
	return graphs, err
}

// addGraphs writes those that the folder lacks.
func addGraphs(dir string, graphs graphTexts) error {
	held, err := readGraphs(dir)
	added := maps.Clone(graphs)
	maps.DeleteFunc(added, func(name string, _ json.RawMessage) bool { return held[name] != nil })
	if err != nil || len(added) == 0 {
		return err
	}
	var content bytes.Buffer
	text := gzip.NewWriter(&content)
	if err := errors.Join(json.NewEncoder(text).Encode(added), text.Close()); err != nil {
		return err
	}
	return WriteFile(dir, graphsName(content.Bytes()), content.Bytes())
}

// Graph returns the lowered network and loss of configuration c, or nil if the folder lacks it, as one of format 1 does.
func (s *Snapshot) Graph(c int) (*program.Model, error) {
	graphs, err := s.readGraphs()
	text := graphs[s.Family(c).Graph]
	if text == nil {
		return nil, err
	}
	model := &program.Model{}
	return model, model.UnmarshalJSON(text)
}
