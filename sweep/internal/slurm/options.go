package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/myriad/myriad/internal/badinput"
)

// An option of sbatch has a name with its dashes, such as "--mem" or "-A", and may have a value.
type option struct{ name, value string }

// String is the option as one argument, so that sbatch can never take a value for the name of a script.
func (o option) String() string {
	if o.value == "" || !strings.HasPrefix(o.name, "--") {
		return o.name + o.value
	}
	return o.name + "=" + o.value
}

// is reports whether the option is the one with these names. As getopt_long does, sbatch takes a long name that is cut
// short, provided that no other begins so; shortest is the least that it takes.
func (o option) is(short, shortest, long string) bool {
	return o.name == short || strings.HasPrefix(o.name, shortest) && strings.HasPrefix(long, o.name)
}

var (
	optionPattern = regexp.MustCompile(`^(--[\w-]+|-[A-Za-z])(=| *)(.*)$`)
	nextOption    = regexp.MustCompile(` +--?[A-Za-z]`)
	quotedValue   = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)')`)
)

// parseOptions reads options as they would be typed after sbatch or #SBATCH: "--account=lab", "-A lab" or "-A lab --qos high".
// A value runs up to the next option, except that a quoted one ends with its quotes and a comment takes all the rest.
func parseOptions(text string) ([]option, error) {
	var options []option
	for rest := strings.TrimSpace(text); rest != "" || options == nil; rest = strings.TrimSpace(rest) {
		parts := optionPattern.FindStringSubmatch(rest)
		if parts == nil || parts[1] == "---" || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, badinput.Errorf("%q cannot be an option of sbatch: write --name=value, on one line", text)
		}
		o := option{parts[1], parts[3]}
		quoted, next := quotedValue.FindStringSubmatch(o.value), nextOption.FindStringIndex(parts[2]+o.value)
		switch {
		case quoted != nil:
			o.value, rest = quoted[1]+quoted[2], o.value[len(quoted[0]):]
		case next != nil && o.name != "--comment":
			end := max(0, next[0]-len(parts[2]))
			o.value, rest = o.value[:end], o.value[end:]
		default:
			rest = ""
		}
		options = append(options, o)
	}
	return options, nil
}

// extra parses the user's options. It takes a throttle out of an --array, since the tasks are the job's own to list.
func (j *Job) extra() (options []option, throttle int, err error) {
	throttle = j.Throttle
	for _, text := range j.Extra {
		parsed, err := parseOptions(text)
		if err != nil {
			return nil, 0, err
		}
		for _, o := range parsed {
			switch {
			case o.is("-a", "--ar", "--array"):
				tasks, limit, _ := strings.Cut(o.value, "%")
				if throttle, err = strconv.Atoi(limit); err != nil || throttle < 1 || tasks != "" && tasks != fmt.Sprint("0-", j.Shards-1) {
					return nil, 0, badinput.Errorf("%q would replace the list of unfinished shards; to limit the tasks that run at once, use --throttle", o)
				}
			case o.is("", "--wr", "--wrap"):
				return nil, 0, badinput.Errorf("%q would replace the sweep with another command", o)
			default:
				options = append(options, o)
			}
		}
	}
	return options, throttle, nil
}

// options is all that the job asks of sbatch. Of two with one name, the later stands.
func (j *Job) options() ([]string, error) {
	if j.CPUs < 0 || j.GPUs < 0 || j.Throttle < 0 {
		return nil, badinput.Errorf("the numbers of CPUs and GPUs, and the throttle, must not be negative")
	}
	extra, throttle, err := j.extra()
	if err != nil {
		return nil, err
	}
	array := ranges(j.Tasks)
	if throttle > 0 {
		array += "%" + strconv.Itoa(throttle)
	}
	options := []string{
		"--job-name=" + j.Name, "--array=" + array, "--chdir=" + j.Dir, "--output=" + outputPattern(j.Dir),
		"--open-mode=append", "--requeue", "--nodes=1", "--ntasks=1",
	}
	addIf := func(given bool, text string) {
		if given {
			options = append(options, text)
		}
	}
	addIf(j.Partition != "", "--partition="+j.Partition)
	addIf(j.Time != "", "--time="+j.Time)
	addIf(j.CPUs > 0, "--cpus-per-task="+strconv.Itoa(j.CPUs))
	addIf(j.GPUs > 0, "--gres=gpu:"+strconv.Itoa(j.GPUs))
	for _, o := range extra {
		options = append(options, o.String())
	}
	addIf(j.After != "", "--dependency=afterany:"+j.After) // that job has waited for any dependency of the user's
	for _, text := range options {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return nil, badinput.Errorf("%q cannot be an option of sbatch, which must be on one line", text)
		}
	}
	return options, nil
}
