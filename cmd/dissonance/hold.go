package main

import (
	"context"
	"errors"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
)

// hold carries out a run with live progress, and prints it. A run that stopped
// short is printed only as JSON: for a person, the error says it all.
func (a *app) hold(ctx context.Context, sitting *assembly.Sitting) (run.Run, error) {
	r, err := a.follow(ctx, sitting)
	if err == nil {
		superseded, err := assembly.SupersededBy(ctx, a.board, r.ID)
		for _, id := range superseded {
			a.errs.Notef("This supersedes run %s, which was not decided on.", id)
		}
		return r, errors.Join(a.printDocument(r, r.Report(), false), err)
	}
	if a.json && r.ID != "" {
		_ = a.print(r, nil) // the run's own error matters more
	}
	return r, err
}

func (a *app) follow(ctx context.Context, sitting *assembly.Sitting) (run.Run, error) {
	meter := term.NewMeter(a.errs)
	defer meter.Close()
	a.errs.Notef("Run %s", sitting.ID())
	return sitting.Hold(ctx, meter.Show)
}

// printDocument writes a result as JSON, or its document as Markdown or for the terminal.
func (a *app) printDocument(result any, document run.Document, markdown bool) error {
	return a.print(result, func() string {
		if markdown {
			return document.Markdown()
		}
		return term.Document(document, a.out.Width())
	})
}

// refIn returns the run that the arguments name, which is the latest if they name none.
func refIn(args []string) string {
	if len(args) == 0 {
		return assembly.Latest
	}
	return args[0]
}
