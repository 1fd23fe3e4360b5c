package slurm

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
)

func TestScript(t *testing.T) {
	job := Job{
		Resources: Resources{Partition: "gpu", Time: "1:00:00", CPUs: 4, GPUs: 1, Extra: []string{`--comment=a "b" #c`}},
		Name:      "myriad-1", Dir: "/home/a b/100%", Command: []string{"/bin/myriad", "sweep", "it's.toml"},
		Shards: 8, Tasks: []int{0, 1, 2, 5, 7},
	}
	const want = `#!/bin/sh
#SBATCH --job-name=myriad-1
#SBATCH --array=0-2,5,7
#SBATCH "--chdir=/home/a b/100%"
#SBATCH "--output=/home/a b/100%%/slurm-%A_%a.out"
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --partition=gpu
#SBATCH --time=1:00:00
#SBATCH --cpus-per-task=4
#SBATCH --gres=gpu:1
#SBATCH "--comment=a \"b\" #c"

exec /bin/myriad sweep 'it'\''s.toml' --shard "$SLURM_ARRAY_TASK_ID/8"
`
	if got, err := job.Script(); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestArgumentsStayTextInTheShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	arguments := []string{"a b", "it's", `"q"`, "$HOME", "`id`", "$(id)", `back\slash`, "", "*", "~", "a;b", "two\nlines", "é"}
	job := Job{Name: "n", Dir: "/", Command: append([]string{"printf", `%s\0`}, arguments...), Shards: 4, Tasks: []int{3}}
	script, err := job.Script()
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("sh", "-c", script)
	shell.Env = append(shell.Environ(), "SLURM_ARRAY_TASK_ID=3")
	output, err := shell.Output()
	if got, want := strings.Split(string(output), "\x00"), append(arguments, "--shard", "3/4", ""); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestOptionsThatWouldLeaveTheirLineAreRefused(t *testing.T) {
	for _, resources := range []Resources{
		{Partition: "p\necho"}, {Extra: []string{"echo"}}, {Time: "1\r"}, {GPUs: -1}, {Throttle: -1},
		{Extra: []string{"--array=0-5"}}, {Extra: []string{"--wrap=true"}}, {Extra: []string{""}},
	} {
		job := Job{Resources: resources, Shards: 1, Tasks: []int{0}}
		if _, err := job.Script(); !badinput.Is(err) {
			t.Errorf("%+v gave %v", resources, err)
		}
	}
}

func TestExtraOptionsAsUsersTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"-A lab":                        "-Alab",
		"-Alab":                         "-Alab",
		"-A=lab":                        "-Alab",
		" --account  lab ":              "--account=lab",
		"--account=lab --qos high -H":   "--account=lab|--qos=high|-H",
		"--exclusive --nice=-5":         "--exclusive|--nice=-5",
		"-J my job":                     "-Jmy job",
		`--job-name="a -b" -C 'x|y'`:    "--job-name=a -b|-Cx|y",
		"--comment=try --mem next time": "--comment=try --mem next time",
	} {
		job := Job{Resources: Resources{Extra: []string{text}}, Shards: 1, Tasks: []int{0}}
		options, err := job.options()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(options[slices.Index(options, "--ntasks=1")+1:], "|"); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAThrottleKeepsTheListOfTasks(t *testing.T) {
	for _, resources := range []Resources{{Throttle: 2}, {Extra: []string{"--array=%2"}}, {Extra: []string{"-a 0-7%2"}}, {Extra: []string{"--arr=%2"}}} {
		job := Job{Resources: resources, Shards: 8, Tasks: []int{1, 2, 5}}
		if script, err := job.Script(); !strings.Contains(script, "#SBATCH --array=1-2,5%2\n") || strings.Count(script, "%2") != 1 {
			t.Errorf("%+v gave %v and\n%s", resources, err, script)
		}
	}
}

func TestOnlyTasksThatMayYetRunAreInTheQueue(t *testing.T) {
	got := parseQueue("CLUSTER: a\n7\t0\tCOMPLETED\tn\t/s\n7\t1\tREQUEUE_HOLD\tn\t/s\n8\tN/A\tRUNNING\tn\t/s\n9\t2\tCOMPLETING\ta b\t/c d\n")
	if want := []Task{{7, 1, "n", "/s", false}, {9, 2, "a b", "/c d", true}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// FuzzOptions checks that whatever is accepted reaches sbatch as options, each on one line, and never as an operand.
func FuzzOptions(f *testing.F) {
	f.Add(`-A lab --comment="a b" --x`)
	f.Fuzz(func(t *testing.T, text string) {
		options, _ := parseOptions(text)
		for _, o := range options {
			if word := o.String(); !strings.HasPrefix(word, "-") || word == "--" || strings.ContainsAny(word, "\n\r") {
				t.Fatalf("%q gave %q", text, word)
			}
		}
	})
}
