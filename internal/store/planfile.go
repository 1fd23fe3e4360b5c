package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// encode writes JSON with a line for each configuration, so that a million of them are never in memory as text.
func (p *Plan) encode(w io.Writer) error {
	head := *p
	head.Configurations = nil
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(append(bytes.TrimSuffix(text, []byte("null}")), "[\n"...)) // a failure sticks, and Flush returns it
	lines := json.NewEncoder(out)
	for c := range p.Configurations {
		if c > 0 {
			_ = out.WriteByte(',')
		}
		if err := lines.Encode(&p.Configurations[c]); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// planSuffix is the end of the name of a plan's file, which is the checksum of what write gives.
func planSuffix(write func(io.Writer) error) (string, error) {
	hash := sha256.New()
	err := write(hash)
	return fmt.Sprintf("-%.8x.json", hash.Sum(nil)), err
}

var planPattern = regexp.MustCompile(`^plan-\d{6,}-[0-9a-f]{16}\.json$`)

// listPlans leaves out the files that a power cut has emptied.
func listPlans(dir string) ([]string, error) {
	names, err := listFiles(dir, planPattern)
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Size() == 0
	}), err
}

// readPlans merges the plans of a folder, from the largest down so that the order of their arrival is no matter.
// If known is not nil, its file is checked but not parsed.
func readPlans(dir string, known *Plan) (*Plan, error) {
	if _, err := readFormat(dir); err != nil {
		return nil, err
	}
	names, err := listPlans(dir)
	if err != nil {
		return nil, err
	}
	parsed := map[string]*Plan{}
	if known != nil {
		suffix, err := planSuffix(known.encode)
		if err != nil {
			return nil, err
		}
		parsed[suffix] = known
	}
	var plans []*Plan
	for _, name := range names {
		plan, err := readPlan(dir, name, parsed)
		if err == nil {
			plans = append(plans, plan)
		} else if !errors.Is(err, fs.ErrNotExist) { // the loser of a race in AddPlan withdraws its file
			return nil, err
		}
	}
	if len(plans) == 0 {
		return nil, ErrNoSweep
	}
	slices.SortStableFunc(plans, func(a, b *Plan) int { return len(b.Configurations) - len(a.Configurations) })
	var merged *Plan
	for _, plan := range plans {
		if merged, err = Merge(merged, plan); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrTwoSweeps, err)
		}
	}
	return merged, nil
}

func readPlan(dir, name string, parsed map[string]*Plan) (*Plan, error) {
	damaged := func(cause error) error {
		return fmt.Errorf("%s is damaged (%w); delete it and run the sweep again, which keeps the finished runs", name, cause)
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	var size int64
	suffix, err := planSuffix(func(w io.Writer) (err error) {
		size, err = io.Copy(w, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(name, suffix) {
		return nil, damaged(errors.New("it does not match the checksum in its name"))
	}
	if parsed[suffix] == nil {
		content := make([]byte, size)
		if _, err := file.ReadAt(content, 0); err != nil {
			return nil, err
		}
		if parsed[suffix], err = parsePlan(content); err != nil {
			return nil, damaged(err)
		}
	}
	return parsed[suffix], nil
}

func parsePlan(content []byte) (*Plan, error) {
	plan := &Plan{}
	if err := json.Unmarshal(content, plan); err != nil {
		return nil, err
	}
	return plan, plan.check()
}

// AddPlan creates the folder if need be and records a plan in it. It returns a [*ConflictError], and leaves the
// folder as it was, if the folder holds a plan that [Merge] refuses, even one that arrives at the same moment.
func AddPlan(dir string, plan *Plan) error {
	suffix, err := planSuffix(plan.encode)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := raiseFormat(dir); err != nil {
		return err
	}
	if err := addGraphs(dir, plan.graphs); err != nil {
		return err
	}
	names, err := listPlans(dir)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("plan-%06d%s", len(names)+1, suffix)
	if len(names) == 0 || !strings.HasSuffix(names[len(names)-1], suffix) {
		if err := replace(dir, name, plan.encode); err != nil {
			return err
		}
		names, err = listPlans(dir)
	}
	if err == nil && len(names) != 1 {
		if _, err = readPlans(dir, plan); errors.Is(err, ErrTwoSweeps) {
			_ = os.Remove(filepath.Join(dir, name)) // if it stays, readers report the conflict
		}
	}
	return err
}
