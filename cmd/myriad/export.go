package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/sweep/model"
)

var exportCommand = command{
	name: "export", operands: []string{"DIR|MODEL.json"}, required: []string{"out"},
	summary: "write a model as JSON or ONNX",
	details: "Either file maps raw columns to raw predictions: filling, scaling and labels are inside it.",
	examples: []string{
		"myriad export runs/cancer --format json --out runs/cancer.json",
		"myriad export runs/cancer --format onnx --out runs/cancer.onnx --ensemble",
	},
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "", "the `FORMAT`, json or onnx (default: the extension of --out)")
		out := flags.String("out", "", "the `FILE` to write")
		choice := addModelFlags(flags)
		return func(_ context.Context, operands []string) error {
			m, err := loadModel(operands[0], *choice)
			if err != nil {
				return err
			}
			if err := m.Save(*out, *format); err != nil {
				return err
			}
			if strings.EqualFold(cmp.Or(*format, strings.TrimPrefix(filepath.Ext(*out), ".")), "onnx") {
				noteDoubles(m)
			}
			note("wrote " + describeModel(m) + " to " + *out)
			return nil
		}
	},
}

func noteDoubles(m *model.Model) {
	inputs, targets := m.ONNXDoubles()
	if inputs != nil {
		note(fmt.Sprintf(`the input "numbers" takes doubles (float64), since float32 would lose the digits of %q`, inputs[0]))
	}
	if targets != nil {
		note(fmt.Sprintf(`the output "prediction" gives doubles (float64), since float32 would lose the digits of %q`, targets[0]))
	}
}
