package rank

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// WriteJSON writes one object, with up to limit entries for each problem. It holds one entry in memory at a time.
func (r *Ranking) WriteJSON(w io.Writer, limit int) error {
	out := &jsonStream{Writer: bufio.NewWriter(w)}
	out.open(map[string]any{
		"level": r.Level, "finished": r.folder.Finished(), "planned": r.folder.Planned(), "warnings": orEmpty(r.Warnings),
		"overall": orEmpty(r.Overall[:min(limit, len(r.Overall))]), "friedman": r.Friedman, "notes": orEmpty(r.Notes),
	}, "problems")
	for i, p := range r.Problems {
		out.separate(i)
		out.open(map[string]any{
			"name": p.Name, "chosen_by": p.ChosenBy.String(), "measure": p.Measure.String(), "row_error": p.RowError,
			"ranked": p.Len(), "baseline": p.Baseline, "notes": orEmpty(p.Notes),
		}, "entries")
		for j := 0; j < min(limit, p.Len()) && out.err == nil; j++ {
			inputs, err := p.Survival(j)
			if err != nil {
				return err
			}
			out.separate(j)
			out.put(out.encode(struct {
				Entry
				Inputs []Survival `json:"inputs,omitempty"`
			}{p.Entry(j), inputs}))
		}
		out.put("]}")
	}
	out.put("]}\n")
	return cmp.Or(out.err, out.Flush())
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// A jsonStream remembers its first error.
type jsonStream struct {
	*bufio.Writer
	err error
}

func (s *jsonStream) put(text string) {
	_, err := s.WriteString(text)
	s.err = cmp.Or(s.err, err)
}

func (s *jsonStream) encode(value any) string {
	text, err := json.Marshal(value)
	s.err = cmp.Or(s.err, err)
	return string(text)
}

// open writes an object's fields, and begins a list as its last one.
func (s *jsonStream) open(fields map[string]any, list string) {
	s.put(strings.TrimSuffix(s.encode(fields), "}") + `,"` + list + `":[`)
}

// separate comes before item i of a list.
func (s *jsonStream) separate(i int) {
	if i > 0 {
		s.put(",")
	}
	s.put("\n")
}
