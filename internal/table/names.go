package table

import "fmt"

// UsualMissing are the words that stand for a missing value in any column, unless a spec says otherwise.
var UsualMissing = []string{"NA", "N/A", "#N/A", "<NA>", "NaN", "-NaN", "NULL", `\N`, "?"}

// InputName is the name of input j, counted from 0, in data that has no names of its own.
func InputName(j int) string { return fmt.Sprintf("x%d", j+1) }
