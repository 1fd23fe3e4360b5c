// Command myriad trains thousands of small neural networks at once, and says which way of training is best.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/memory"
)

// Exit statuses. A signal gives 128 plus its number, as in a shell.
const (
	exitFailure  = 1
	exitBadInput = 2
	exitSignal   = 128
)

// gracePeriod is how long a command has to stop after a signal. Finished runs have been flushed long before it ends.
const gracePeriod = 1500 * time.Millisecond

func main() {
	// Near the limit, the collector should work harder rather than let the heap double, and leave room for one large
	// allocation that it cannot foresee. GOMEMLIMIT may be lower still.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), memory.Limit()/3*2))
	// The CUDA driver reads this as it starts. By default it runs only eight streams side by side, and a card trains 32 cohorts.
	if name := "CUDA_DEVICE_MAX_CONNECTIONS"; os.Getenv(name) == "" {
		_ = os.Setenv(name, "32") // it fails only for a malformed name
	}
	ctx := untilSignal()
	err := dispatch(ctx, os.Args[1:])
	if err != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	exit(err)
}

func exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	note("myriad: " + err.Error())
	if stop, ok := errors.AsType[interruption](err); ok {
		os.Exit(exitSignal + int(stop))
	}
	if badinput.Is(err) {
		os.Exit(exitBadInput)
	}
	os.Exit(exitFailure)
}

// An interruption is the signal that ended a command.
type interruption syscall.Signal

func (i interruption) Error() string {
	return fmt.Sprintf("stopped by a signal (%v)", syscall.Signal(i))
}

func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		stop := interruption((<-signals).(syscall.Signal))
		cancel(stop)
		time.Sleep(gracePeriod)
		exit(stop)
	}()
	return ctx
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		_ = writeOverview(os.Stderr) // the error below matters more
		return badinput.Errorf("a command is needed")
	}
	switch args[0] {
	case "--version", "version":
		_, err := fmt.Println("myriad", versionText())
		return err
	case "--help", "-h", "help":
		if len(args) == 1 {
			return writeOverview(os.Stdout)
		}
		args = []string{args[1], "--help"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return badinput.Errorf("unknown command %q; `myriad --help` lists them", args[0])
	}
	return commands[i].run(ctx, args[1:])
}

func (c *command) run(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := c.setup(flags)
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return c.writeHelp(os.Stdout, flags)
	}
	if err == nil {
		err = c.checkArguments(flags)
	}
	if err != nil {
		return badinput.At(c.name, "%w; see `myriad %s --help`", err, c.name)
	}
	return act(ctx, flags.Args())
}

func (c *command) checkArguments(flags *pflag.FlagSet) error {
	given := flags.Args()
	if len(given) < len(c.operands) && !strings.HasPrefix(c.operands[len(given)], "[") {
		return fmt.Errorf("%s is missing", c.operands[len(given)])
	}
	if len(given) > len(c.operands) && !strings.Contains(strings.Join(c.operands, ""), "...") {
		return fmt.Errorf("%q is one argument too many", given[len(c.operands)])
	}
	for _, name := range c.required {
		if !flags.Changed(name) || flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s is missing", name)
		}
	}
	return nil
}
