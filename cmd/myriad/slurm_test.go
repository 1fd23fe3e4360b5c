//go:build slurm && unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// These tests need the cluster that `make test-slurm` starts: two nodes, each with two cores and one pretended GPU.

func slurm(t *testing.T, command string, args ...string) string {
	t.Helper()
	output, err := exec.Command(command, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", command, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func waitForQueue(t *testing.T) {
	t.Helper()
	waitUntil(t, "the queue is empty", func() bool { return slurm(t, "squeue", "--noheader") == "" })
}

func TestSlurmWithOneTaskRequeuedAndOneKilled(t *testing.T) {
	home := filepath.Join(t.TempDir(), `it's "100%j" $HOME #1`)
	must(t, os.Mkdir(home, 0o700))
	spec := writeSpec(t, home, "seeds = 400\ndata.generator = 'spirals'\nnetwork.hidden = '32x32'\ntrain.epochs = 1000\n[[method]]\nname = 'a \"b\"'\n")
	dir := filepath.Join(home, "out")
	submit := []string{
		"submit", spec, "--out", dir, "--shards", "4", "--set", "seeds=300", "--partition", "p", "--time", "5", "--cpus", "1",
		"--sbatch", `--comment=a "b" \c #d`,
	}
	job := strings.TrimSpace(myriad(t, submit...))
	waitUntil(t, "every task has written", func() bool {
		logs, _ := fs.Glob(os.DirFS(dir), "runs-*.log") // not their hidden copies
		return len(logs) >= 4
	})
	if nodes := slurm(t, "squeue", "--noheader", "--format=%N"); !strings.Contains(nodes, "n1") || !strings.Contains(nodes, "n2") {
		t.Errorf("the tasks run on %q", nodes)
	}
	if again := myriad(t, submit...); again != "" {
		t.Errorf("shards in the queue were submitted again as job %s", again)
	}
	slurm(t, "scontrol", "requeue", job+"_1")
	slurm(t, "scancel", "--signal=KILL", "--full", job+"_2")
	waitForQueue(t)

	requeued := slurm(t, "scontrol", "show", "job", job+"_1")
	output, err := os.ReadFile(filepath.Join(dir, "slurm-"+job+"_1.out"))
	must(t, err)
	for text, wants := range map[string][]string{
		requeued:       {"Restarts=1", "JobState=COMPLETED", "TimeLimit=00:05:00", `Comment=a "b" \c #d`},
		string(output): {"stopped by a signal", "runs are already in"},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("the requeued task lacks %q:\n%s", want, text)
			}
		}
	}
	if script := myriad(t, append(submit, "--dry-run")...); !strings.Contains(script, "#SBATCH --array=2\n") {
		t.Errorf("only the killed shard should be left:\n%s", script)
	}
	myriad(t, submit...)
	whole := t.TempDir()
	myriad(t, "sweep", spec, "--out", whole, "--set", "seeds=300")
	waitForQueue(t)
	if myriad(t, "results", dir) != myriad(t, "results", whole) || myriad(t, submit...) != "" {
		t.Error("the cluster's results differ from one process's, or work is left")
	}
}

func TestSlurmGivesGPUsAndTakesABackslash(t *testing.T) {
	spec, dir := writeSpec(t, t.TempDir(), "seeds = 2\ndata.generator = 'spirals'\n"), filepath.Join(t.TempDir(), `a\b 5%a`)
	job := strings.TrimSpace(myriad(t, "submit", spec, "--out", dir, "--shards", "2", "--gpus", "1", "--device", "cpu"))
	waitForQueue(t)
	shown := slurm(t, "scontrol", "show", "job", job+"_0")
	if _, err := os.Stat(filepath.Join(dir, "slurm.out")); err != nil || finished(t, dir) != 2 || !strings.Contains(shown, "gpu:1") {
		t.Errorf("%d runs, %v:\n%s", finished(t, dir), err, shown)
	}
}

func TestSlurmsRefusalIsPassedOn(t *testing.T) {
	spec := writeSpec(t, t.TempDir(), "data.generator = 'spirals'\n")
	output, err := exec.Command("myriad", "submit", spec, "--out", t.TempDir(), "--shards", "2", "--partition", "none").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "invalid partition") {
		t.Errorf("%v: %s", err, output)
	}
}

// submitter returns a function that runs submit for a sweep of eight runs, with its tasks held in the queue until the test ends.
func submitter(t *testing.T) (dir string, submit func(args ...string) (job, notes string, status int)) {
	spec, dir := writeSpec(t, t.TempDir(), "data.generator = 'spirals'\n"), t.TempDir()
	t.Cleanup(func() {
		slurm(t, "scancel", "--me")
		waitForQueue(t)
	})
	return dir, func(args ...string) (string, string, int) {
		var notes strings.Builder
		process := exec.Command("myriad", append([]string{"submit", spec, "--out", dir, "--shards", "4", "--sbatch=--hold"}, args...)...)
		process.Stderr = &notes
		job, _ := process.Output()
		return strings.TrimSpace(string(job)), notes.String(), process.ProcessState.ExitCode()
	}
}

func tasksInQueue(t *testing.T) int {
	return len(strings.Fields(slurm(t, "env", "-u", "SQUEUE_PARTITION", "squeue", "--noheader", "--array", "--format=%i")))
}

func TestSlurmFollowsTheFlagsWhateverTheEnvironment(t *testing.T) {
	dir, submit := submitter(t)
	for _, variable := range strings.Fields(`PARTITION=short TIMELIMIT=5 ARRAY_INX=9 OUTPUT=/dev/null ERROR=/dev/null NO_REQUEUE=1 WAIT=1
		GRES=gpu:2 GPUS_PER_NODE=2 CPUS_PER_GPU=2 ACCOUNT=other`) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("SBATCH_"+name, value)
	}
	job, notes, _ := submit("--partition", "p", "--time", "120", "--cpus", "1", "--gpus", "1", "--device", "cpu", "--sbatch=-A lab", "--sbatch=--array=%2")
	if job == "" || tasksInQueue(t) != 4 {
		t.Fatalf("%d tasks: %s", tasksInQueue(t), notes)
	}
	shown := slurm(t, "scontrol", "show", "job", job)
	for _, want := range []string{
		"Partition=p ", "TimeLimit=02:00:00", "ArrayTaskId=0-3%2", "Account=lab ", "Requeue=1", "gpu:1", "CPUs/Task=1", "StdOut=" + dir, "StdErr=" + dir,
	} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "gpu:2") {
			t.Errorf("the job lacks %q:\n%s", want, shown)
		}
	}
}

func TestSlurmNeverHasAShardTwice(t *testing.T) {
	dir, submit := submitter(t)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() { submit("--sbatch=--job-name=mine") })
	}
	if group.Wait(); tasksInQueue(t) != 4 {
		t.Fatalf("three submissions at once left %d tasks", tasksInQueue(t))
	}
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	first := slurm(t, "squeue", "--noheader", "--format=%F")
	t.Setenv("SQUEUE_PARTITION", "short")
	for _, args := range [][]string{nil, {"--sbatch=-J other"}, {"--out", link}, {"--set", "network.activation=tanh"}} {
		if job, notes, _ := submit(args...); job != "" || !strings.Contains(notes, "4 in the queue") {
			t.Errorf("%q gave job %q: %s", args, job, notes)
		}
	}
	if _, notes, status := submit("--shards", "2"); status != exitBadInput || !strings.Contains(notes, "scancel "+first) {
		t.Errorf("another number of shards gave status %d: %s", status, notes)
	}
	slurm(t, "scancel", first+"_2")
	if _, notes, _ := submit(); tasksInQueue(t) != 4 || !strings.Contains(notes, "3 in the queue and 1 to run") {
		t.Errorf("after one was cancelled: %s", notes)
	}
}

func TestSlurmsLimitAndEmptyShardsAreNamed(t *testing.T) {
	_, submit := submitter(t)
	if _, notes, status := submit("--shards", "31", "--set", "seeds=31"); status != exitBadInput || !strings.Contains(notes, "MaxArraySize allows; use at most 30") {
		t.Errorf("status %d: %s", status, notes)
	}
	if _, notes, _ := submit("--shards", "20"); tasksInQueue(t) != 8 || !strings.Contains(notes, "0 are finished, 0 in the queue and 8 to run; the other 12 have no runs") {
		t.Errorf("%d tasks: %s", tasksInQueue(t), notes)
	}
	if job, notes, _ := submit("--shards", "30", "--set", "seeds=30", "--out", t.TempDir()); job == "" {
		t.Errorf("the remedy does not work: %s", notes)
	}
}

func TestSlurmRunsARaceRoundByRound(t *testing.T) {
	spec := writeSpec(t, t.TempDir(), "race = true\nseeds = 3\ndata.generator = 'finnoff:sin_3_n'\nnetwork.hidden = ['1', '2', '3', '4', '5', '6', '7']\n")
	dir, whole := t.TempDir(), t.TempDir()
	submit := []string{"submit", spec, "--out", dir, "--shards", "4"}
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { _ = exec.Command("myriad", append(submit, "--sbatch=--hold")...).Run() })
	}
	// The rounds have 7, 3 and 2 runs.
	if group.Wait(); tasksInQueue(t) != 4+3+2 || myriad(t, submit...) != "" {
		t.Fatalf("the queue has %d tasks, or took more", tasksInQueue(t))
	}
	jobs := strings.Fields(slurm(t, "squeue", "--noheader", "--sort=i", "--format=%F"))
	slurm(t, "scancel", jobs[1]+"_"+strings.Fields(slurm(t, "squeue", "--noheader", "--array", "--jobs", jobs[1], "--format=%K"))[0])
	slurm(t, "scontrol", "release", strings.Join(jobs, ","))
	waitForQueue(t)
	if runs := finished(t, dir); runs < 7+2 || runs >= 7+3+2 {
		t.Errorf("without one task of the second round, %d runs finished", runs)
	}
	myriad(t, submit...)
	myriad(t, "sweep", spec, "--out", whole)
	waitForQueue(t)
	if myriad(t, "results", dir) != myriad(t, "results", whole) || myriad(t, submit...) != "" {
		t.Error("the cluster's results differ from one process's, or work is left")
	}
}
