package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// callFolder starts the name of the empty folder that an agent's client runs in.
// Importing passes over any transcript that was written in one.
const callFolder = "dissonance-call-"

// A command is an agent's client, with its arguments and what is added to its environment.
type command struct {
	program   string
	args, env []string
}

// with returns the command with more arguments.
func (c command) with(args ...string) command {
	c.args = slices.Concat(c.args, args)
	return c
}

// run runs the client with the request on standard input, where no other user can read it.
// Complaint is what it said on standard error if it did not exit with zero.
func (c command) run(ctx context.Context, request Request) (output []byte, complaint string, err error) {
	dir, err := os.MkdirTemp("", callFolder)
	if err != nil {
		return nil, "", &Fault{Kind: Broken, Err: err}
	}
	defer os.RemoveAll(dir)
	if request.Model != "" {
		c = c.with("--model=" + request.Model)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out, errs := &boundedOutput{stop: stop}, &boundedOutput{stop: stop}
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(request.System+"\n\n"+request.Prompt), out, errs
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), c.env...), time.Second
	err = cmd.Run()
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(context.Cause(ctx), errEndless):
		return nil, "", faultf(Broken, c.program+" wrote without end")
	case exited:
		return out.text.Bytes(), cmp.Or(strings.TrimSpace(errs.text.String()), err.Error()), nil
	case err != nil:
		return nil, "", &Fault{Kind: Broken, Err: fmt.Errorf("%w; install it, or choose another model in settings", err)}
	}
	return out.text.Bytes(), "", nil
}

// A boundedOutput stops a command that writes more than any reply could hold.
type boundedOutput struct {
	text bytes.Buffer
	stop func(error)
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if b.text.Len() > largestReply {
		b.stop(errEndless)
		return 0, errEndless
	}
	return b.text.Write(p)
}
