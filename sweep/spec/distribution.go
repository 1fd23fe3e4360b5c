package spec

// A Distribution is a value that is drawn [Spec.Samples] times. It holds one key, as the table in a file does.
type Distribution = map[string]any

// Uniform draws evenly between low and high.
func Uniform(low, high float64) Distribution { return Distribution{"uniform": []any{low, high}} }

// LogUniform draws between low and high, evenly in the logarithm.
func LogUniform(low, high float64) Distribution { return Distribution{"log_uniform": []any{low, high}} }

// Integer draws a whole number from low to high, both included.
func Integer(low, high int) Distribution { return Distribution{"integer": []any{low, high}} }

// Choice draws one of some values.
func Choice(values ...any) Distribution { return Distribution{"choice": values} }
