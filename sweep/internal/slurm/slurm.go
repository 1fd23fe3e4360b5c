// Package slurm runs the shards of a sweep as a Slurm job array.
package slurm

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Resources are what each task asks for. A zero field leaves the cluster's default.
type Resources struct {
	Partition string
	// Time is a limit in any form that sbatch takes, such as "30" (minutes) or "2:00:00".
	Time       string
	CPUs, GPUs int
	// Throttle is the most tasks that run at once.
	Throttle int
	// Extra holds more options for sbatch, such as "--account=lab" or "-A lab". They override the others.
	Extra []string
}

// A Job is an array with one task for each shard that has work left.
type Job struct {
	Resources
	// Name is what the queue shows.
	Name string
	// Dir is where the tasks run and leave their output.
	Dir string
	// Command is the program and its arguments. Each task adds --shard I/Shards.
	Command []string
	Shards  int
	// Tasks lists the shards to run, in order.
	Tasks []int
	// After, if not empty, is the id of a job whose tasks must all end first, in whatever way.
	After string
}

// Script is the batch script. Whatever the job's text holds reaches sbatch and the program as text.
func (j *Job) Script() (string, error) {
	options, err := j.options()
	if err != nil {
		return "", err
	}
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, option := range options {
		script.WriteString("#SBATCH " + quoteDirective(option) + "\n")
	}
	// With exec, the SIGTERM of a time limit, scancel or requeue goes straight to the program, which flushes.
	script.WriteString("\nexec")
	for _, argument := range j.Command {
		script.WriteString(" " + quoteShell(argument))
	}
	fmt.Fprintf(&script, " --shard \"$SLURM_ARRAY_TASK_ID/%d\"\n", j.Shards)
	return script.String(), nil
}

// outputPattern names a task's output file. Slurm expands % in the whole path, unless it holds a backslash: then it
// expands nothing, and drops each backslash that is not doubled.
func outputPattern(dir string) string {
	if strings.Contains(dir, `\`) {
		return strings.ReplaceAll(dir, `\`, `\\`) + "/slurm.out"
	}
	return strings.ReplaceAll(dir, "%", "%%") + "/slurm-%A_%a.out"
}

func isPlain(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:,=%@+", r)
	})
}

func quoteShell(text string) string {
	if isPlain(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quoteDirective follows sbatch's own parser, in which a backslash escapes even inside quotes and nothing is expanded.
func quoteDirective(text string) string {
	if isPlain(text) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// ranges writes 0, 1, 2, 5 as "0-2,5".
func ranges(tasks []int) string {
	var parts []string
	for first := 0; first < len(tasks); {
		last := first
		for last+1 < len(tasks) && tasks[last+1] == tasks[last]+1 {
			last++
		}
		part := strconv.Itoa(tasks[first])
		if last > first {
			part += "-" + strconv.Itoa(tasks[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ",")
}
