package model_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/spec"
)

var writeFixture = flag.Bool("write-fixture", false, "write the models of the newest format again, which is allowed until it is released")

// Each model in testdata was exported in its format, and the CSV beside it is what that version then predicted.
func TestStoredModelsPredictAsTheyDid(t *testing.T) {
	if *writeFixture {
		writeNewestFixtures(t)
	}
	for _, name := range []string{"format-1", "format-1-ensemble", "format-2", "format-2-graph", "format-2-final"} {
		m, err := model.Read("testdata/" + name + ".json")
		check(t, err)
		want, err := os.ReadFile("testdata/" + name + ".csv")
		check(t, err)
		expect(t, parseFields(predictNewRows(t, m)), parseFields(string(want)), 1e-12) // instruction sets round differently
		check(t, m.WriteONNX(&bytes.Buffer{}))
	}
}

func predictNewRows(t *testing.T, m *model.Model) string {
	var text strings.Builder
	_, err := m.WriteCSV(t.Context(), &text, dataset.Source{Path: "testdata/new-rows.csv"})
	check(t, err)
	return text.String()
}

// writeNewestFixtures trains on a table that has decimal commas, a missing code, spellings, padding, codes and a ticked column.
func writeNewestFixtures(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 2)), "size;colour;code;ticked;price\n"
	for range 80 {
		size := 10 + 3*random.NormFloat64()
		table += fmt.Sprintf("%s;%s;%s;%s;%.2f\n", pick(random, "-999", fmt.Sprintf("%.2f", size), fmt.Sprintf("%.1f", size)),
			pick(random, "Red", "Red", "red", "blue ", "grün", "NA"), pick(random, "007", "12", "30"), pick(random, "x", ""), 2*size+random.NormFloat64())
	}
	data := dataset.Spec{Path: write(t, strings.ReplaceAll(table, ".", ",")), Target: []string{"price"}, Missing: []string{"-999"}}
	gated := graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		return b.Dense(G.Must(G.HadamardProd(b.Dense(x, 2), G.Must(G.Sigmoid(b.Dense(x, 2))))), 1)
	})
	for name, s := range map[string]*spec.Spec{
		"format-2":       {Network: spec.Choices{"hidden": "2"}},
		"format-2-final": {Ensemble: 1, Network: spec.Choices{"hidden": "2", "inputs": "piecewise"}},
		"format-2-graph": {Network: spec.Choices{"graph": "gated"}, Graphs: map[string]graph.Network{"gated": gated}},
	} {
		s.Seeds, s.Data, s.Train = 1, []dataset.Spec{data}, spec.Choices{"epochs": 20, "precision": "float64"}
		m, err := sweep.Train(t.Context(), s, sweep.Options{Device: "cpu"})
		check(t, err)
		if s.Ensemble > 0 { // so simple a table gives no mixture of itself
			s.Network = spec.Choices{"hidden": "2", "inputs": "robust", "activation": "silu"}
			other, err := sweep.Train(t.Context(), s, sweep.Options{Device: "cpu"})
			check(t, err)
			member := other.Members[0]
			member.Share, member.Network, member.Encoding = 0.5, other.Network, other.Encoding
			m.Members = append(m.Members, member)
		}
		check(t, m.Save("testdata/"+name+".json", ""))
		check(t, os.WriteFile("testdata/"+name+".csv", []byte(predictNewRows(t, m)), 0o600))
	}
}

func parseFields(text string) (fields []any) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if number, err := strconv.ParseFloat(field, 64); err == nil {
			fields = append(fields, number)
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}
