package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/bench"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/sweep"
)

// compareMappings is `bench --mappings`. It prints each table, or each line of JSON, as soon as it is timed.
func (b *benchFlags) compareMappings(ctx context.Context, workloads []bench.Workload) error {
	if len(b.devices) != 1 || b.saved != "" || b.format == "go" {
		return badinput.At("--mappings", "takes one --device, and neither --compare nor --format go")
	}
	backend, release, err := sweep.OpenBackend(b.devices[0], b.threads)
	if err != nil {
		return err
	}
	defer release()
	report := writeMappings
	if b.format == "json" {
		report = func(results []bench.MappingResult) error { return json.NewEncoder(os.Stdout).Encode(results) }
	}
	return bench.MeasureMappings(ctx, backend, workloads, b.options, report)
}

func writeMappings(results []bench.MappingResult) error {
	rows := [][]string{{"workload", "runs", "mapping", "ns/run-epoch", "times the best", ""}}
	for _, r := range results {
		mark := ""
		if r.Chosen {
			mark = "chosen"
		}
		rows = append(rows, []string{
			r.Workload + "/" + string(r.Precision), fmt.Sprint(r.Runs), r.Mapping, figure(1e9 * r.Seconds), fmt.Sprintf("%.2f", r.Seconds/results[0].Seconds), mark,
		})
	}
	return document.WriteColumns(os.Stdout, rows)
}
