// Dissonance measures what a team of coding agents did, has an assembly propose
// adjustments, makes a local model of another lineage object, and leaves the
// decision to a person.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
)

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	a := newApp()
	err := newRoot(a).ExecuteContext(ctx)
	if err != nil && !a.started {
		err = configs.Invalidf("%w\nRun `dissonance help` for usage", err)
	}
	if err = errors.Join(err, a.close()); err != nil {
		fmt.Fprintln(os.Stderr, "dissonance:", term.Clean(err.Error()))
	}
	return exitCode(err)
}

// exitCode is the one place that turns an error into an exit code.
func exitCode(err error) int {
	var input *configs.InputError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errVerdict):
		return 5
	case errors.Is(err, run.ErrDecided) || errors.Is(err, run.ErrTextChanged):
		return 4
	case errors.Is(err, run.ErrSeatUnfilled):
		return 3
	case errors.As(err, &input):
		return 2
	default:
		return 1
	}
}
