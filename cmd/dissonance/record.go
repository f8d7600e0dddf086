package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

func recordCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Write one event from flags, or JSON Lines from standard input",
		Example: "  dissonance record --kind verdict --agent reviewer --task T-12 --outcome block --detail \"no tests\"\n" +
			"  my-framework --events | dissonance record",
		Args: cobra.NoArgs,
	}
	fields := [][2]string{
		{"kind", "operation, verdict, commit, revert, deliberation, turn or note"},
		{"time", "when it happened (default now)"},
		{"agent", "who did it"}, {"model", "what the agent runs on"}, {"task", "what it was working on"},
		{"subject", "the tool, file or key"},
		{"outcome", "ok, error or rejected for an operation; block, pass or unknown for a verdict"},
		{"detail", "short text"}, {"commit", "the commit made or reviewed"}, {"files", "the paths changed, separated by commas"},
		{"input-tokens", "of a turn"}, {"output-tokens", "of a turn"},
		{"id", "the event's identity (default a hash of its content)"}, {"ref", "the event that it undoes or reviews"},
	}
	cmd.Flags().SortFlags = false
	for _, field := range fields {
		cmd.Flags().String(field[0], "", field[1])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		_, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		given := map[string]string{}
		for _, field := range fields {
			if flag := cmd.Flags().Lookup(field[0]); flag.Changed {
				given[field[0]] = flag.Value.String()
			}
		}
		if len(given) == 0 && !xterm.IsTerminal(int(os.Stdin.Fd())) {
			// An interrupt ends whatever writes to the pipe, and what that wrote must still be stored.
			report, err := ingest.Stream(context.WithoutCancel(ctx), board, project, "standard input", os.Stdin)
			if err == nil && report.Read == 0 {
				err = configs.Invalidf("nothing to record: give --kind, or JSON Lines on standard input")
			}
			return a.printImport(report, err)
		}
		event, err := eventFromFlags(given)
		if err != nil {
			return err
		}
		added, err := board.Record(ctx, project, []telemetry.Event{event})
		return a.printImport(ingest.Report{Added: added, Read: 1, Warnings: []string{}}, err)
	}
	return cmd
}

func eventFromFlags(given map[string]string) (telemetry.Event, error) {
	if given["kind"] == "" {
		return telemetry.Event{}, configs.Invalidf("give --kind, or JSON Lines on standard input with no flags")
	}
	if at, err := telemetry.ParseMoment(cmp.Or(given["time"], "now"), time.Now()); err == nil { // any other is refused with the event
		given["time"] = at.Format(time.RFC3339Nano)
	}
	event, err := ingest.ParseEvent(given)
	if err != nil {
		return event, configs.Invalidf("cannot record the event: %w", err)
	}
	return event, nil
}
