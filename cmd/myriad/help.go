package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/version"
)

func versionText() string {
	return fmt.Sprintf("%s %s/%s", version.String(), runtime.GOOS, runtime.GOARCH)
}

func writeOverview(w io.Writer) error {
	var text strings.Builder
	text.WriteString("myriad trains thousands of small neural networks at once, and says which way of training is best.\n\n")
	text.WriteString("Usage: myriad COMMAND [ARGUMENTS]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(&text, "  %-9s %s\n", c.name, c.summary)
	}
	text.WriteString("\nExamples:\n")
	for _, c := range commands {
		fmt.Fprintf(&text, "  %s\n", c.examples[0])
	}
	text.WriteString("\n`myriad COMMAND --help` gives a command's flags, and `myriad --version` the version.\n")
	text.WriteString("Exit status: 0 success, 2 bad input, 130 or 143 stopped by a signal, 1 any other failure.\n")
	_, err := io.WriteString(w, text.String())
	return err
}

func (c *command) writeHelp(w io.Writer, flags *pflag.FlagSet) error {
	usage := append([]string{"myriad", c.name}, c.operands...)
	for _, name := range c.required {
		placeholder, _ := pflag.UnquoteUsage(flags.Lookup(name))
		usage = append(usage, "--"+name, placeholder)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n%s%s.\n", strings.Join(usage, " "), strings.ToUpper(c.summary[:1]), c.summary[1:])
	if c.details != "" {
		text.WriteString(c.details + "\n")
	}
	if flags.HasFlags() {
		text.WriteString("\nFlags:\n" + strings.ReplaceAll(flags.FlagUsagesWrapped(110), "[=true|false]", "             "))
	}
	text.WriteString("\nExamples:\n  " + strings.Join(c.examples, "\n  ") + "\n")
	_, err := io.WriteString(w, text.String())
	return err
}
