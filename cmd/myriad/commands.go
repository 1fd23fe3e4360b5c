package main

import (
	"context"

	"github.com/spf13/pflag"
)

// commands is every command, in the order of the help.
var commands = []command{
	trainCommand,
	sweepCommand,
	submitCommand,
	resultsCommand,
	rankCommand,
	reportCommand,
	predictCommand,
	evaluateCommand,
	exportCommand,
	studyCommand,
	benchCommand,
	doctorCommand,
}

// A command is a word after "myriad". Each lives in the file of its name.
type command struct {
	name string
	// operands names the arguments that are not flags. One in brackets is optional, and one with "..." may repeat.
	operands []string
	// required names the flags that must be given.
	required []string
	// summary is one line for the list of commands. details, if any, follows it in the command's own help.
	summary, details string
	// examples are whole command lines.
	examples []string
	// setup declares the flags, and returns what to do once they are parsed.
	setup func(flags *pflag.FlagSet) action
}

// An action writes results to standard output and all else to standard error. The context ends on SIGINT or SIGTERM.
type action func(ctx context.Context, operands []string) error
