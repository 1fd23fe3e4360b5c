//go:build unix && !race

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The race detector would make these tests slow, and finds nothing here that the others miss.

// prelude lets the documents' commands run anywhere in moments. What needs a cluster, a GPU or minutes is checked but not
// started, and GNU parallel, if it is absent, becomes a loop.
const prelude = `set -e
myriad() {
	case "$*" in
	bench*) command myriad "$@" --help ;;
	submit*) command myriad "$@" --program myriad --dry-run ;;
	*"--device cuda"*) command myriad "$@" --device cpu --dry-run ;;
	study* | *million*) command myriad "$@" --dry-run ;;
	*) command myriad "$@" ;;
	esac
}
command -v parallel || parallel() {
	for value in $(echo "$*" | sed 's/.*::: //'); do $(echo "$*" | sed "s/ :::.*//; s/{}/$value/"); done
}
`

var (
	fenced = regexp.MustCompile("(?ms)^```(sh|toml)\n(.*?)^```")
	// A TOML block that begins with a comment like "# name.toml" is a file, which later commands may use.
	fileName = regexp.MustCompile(`^# (\S+\.toml)\n`)
	hasData  = regexp.MustCompile(`(?m)^\[+data\]`)
	// Lines that build or install are tested where the archives are.
	runnable = regexp.MustCompile(`^(bin/myriad|myriad|parallel|cp) `)
)

// workspace is an empty folder with a copy of the examples.
func workspace(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	return dir
}

func shell(t *testing.T, dir, source, line string) {
	t.Helper()
	process := exec.Command("sh", "-c", prelude+strings.TrimPrefix(line, "bin/"))
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		t.Errorf("%s: %s: %v\n%.1000s", source, line, err, output)
	}
}

// trySpec trains one replicate of a spec. One that is only a part is about the cancer data.
func trySpec(t *testing.T, dir, source, text string) {
	t.Helper()
	if !hasData.MatchString(text) {
		text += "[data]\npath = 'examples/cancer.csv'\ntarget = 'class'\n"
	}
	must(t, os.WriteFile(filepath.Join(dir, "block.toml"), []byte(text), 0o600))
	shell(t, dir, source+":\n"+text, "myriad sweep block.toml --set seeds=1 --out block; rm -r block")
}

func TestTheHelpAndTheDocumentsRun(t *testing.T) {
	dir := workspace(t)
	for _, c := range commands {
		if help := myriad(t, c.name, "--help"); !strings.Contains(help, "Examples:\n  myriad "+c.name) {
			t.Errorf("the help of %s has no example:\n%s", c.name, help)
		}
		for _, example := range c.examples {
			shell(t, dir, "--help", example)
		}
	}
	documents, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	readmes, err := filepath.Glob("../../README.md")
	must(t, err)
	for _, path := range append(readmes, documents...) {
		text, err := os.ReadFile(path)
		must(t, err)
		for _, block := range fenced.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\\\n", ""), -1) {
			language, body := block[1], block[2]
			if name := fileName.FindStringSubmatch(body); name != nil {
				must(t, os.WriteFile(filepath.Join(dir, name[1]), []byte(body), 0o600))
			}
			if language == "toml" {
				trySpec(t, dir, path, body)
			}
			for line := range strings.Lines(body) {
				if language == "sh" && runnable.MatchString(line) {
					shell(t, dir, path, line)
				}
			}
		}
	}
}

func TestTheExampleSpecsRun(t *testing.T) {
	specs, err := filepath.Glob("../../examples/*.toml")
	if must(t, err); len(specs) == 0 {
		t.Fatal("there are no example specs")
	}
	for _, spec := range specs {
		myriad(t, "sweep", spec, "--set", "seeds=1", "--out", t.TempDir())
	}
}
