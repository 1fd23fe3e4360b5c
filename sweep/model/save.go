package model

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/output"
)

// Save writes the model to a file in the format "json" or "onnx"; with "", the path's extension decides.
// It replaces only an earlier model of that format, and only by a complete one.
func (m *Model) Save(path, format string) error {
	var content bytes.Buffer
	var err error
	var kind output.Kind
	switch cmp.Or(format, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))) {
	case "json":
		kind, err = output.JSONModel, m.WriteJSON(&content)
	case "onnx":
		kind, err = output.ONNXModel, m.WriteONNX(&content)
	default:
		err = badinput.At(path, `the format must be "json" or "onnx"; give it, or end the file's name in one`)
	}
	if err != nil {
		return err
	}
	return kind.Write(path, content.Bytes())
}
