package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/internal/scores"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
)

// writeFinal prints what a folder's final model is made of, and its scores.
func writeFinal(w io.Writer, folder *sweep.Folder) error {
	final, err := folder.Final()
	if final == nil {
		return err
	}
	note("out-of-fold predictions are in " + final.OutOfFold)
	heading := "final model"
	if final.Refitted {
		heading += ", retrained with the test rows"
	}
	rows := [][]string{{}, {heading, "networks", "share"}}
	for _, part := range final.Parts {
		rows = append(rows, []string{part.Label, strconv.Itoa(part.Networks), fmt.Sprintf("%.0f%%", 100*part.Share)})
	}
	if err := document.WriteColumns(w, rows); err != nil || final.TestRows == 0 {
		return err
	}
	if _, err := fmt.Fprintf(w, "\nscores on %s that took no part in fitting or choosing\n", counted(final.TestRows, "row")); err != nil {
		return err
	}
	rows = scores.Table(final.Scores, final.Constant, store.Of(folder).Problems[0].Classes)
	return document.WriteColumns(w, append([][]string{{"score", "model", "constant"}}, rows...))
}
