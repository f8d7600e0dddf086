package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

func appliedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "applied ID",
		Short: "Say that a ratified change was made by hand",
		Long: "Say that a run's ratified changes are in place. Each is measured again when its review period has passed.\n" +
			"A change that was applied before keeps its time, unless --at gives another.",
		Args: cobra.ExactArgs(1),
	}
	packages := cmd.Flags().IntSlice("package", nil, "only package `N`; may be repeated (default all that were ratified)")
	when := cmd.Flags().String("at", "", "the `time` at which the change went in (default now)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		_, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		var at time.Time
		if cmd.Flags().Changed("at") {
			if at, err = telemetry.ParseMoment(*when, time.Now()); err != nil {
				return configs.Invalidf("--at: %w", err)
			}
		}
		r, err := assembly.FindRecommendation(ctx, board, project, args[0])
		if err != nil {
			return err
		}
		if err := assembly.Apply(ctx, board, r.ID, *packages, at, "command line"); err != nil {
			return err
		}
		entries, err := a.entriesOf(ctx, r, *packages)
		if err != nil {
			return err
		}
		return a.print(entries, func() string { return appliedText(entries) })
	}
	return cmd
}

// entriesOf gives the ledger's entries for some of a run's packages, or for all if none is named.
func (a *app) entriesOf(ctx context.Context, r run.Run, packages []int) ([]run.Entry, error) {
	project, err := a.board.Project(ctx, r.Root)
	if err != nil {
		return nil, err
	}
	entries, err := assembly.Ratified(ctx, a.board, project)
	return slices.DeleteFunc(entries, func(e run.Entry) bool {
		return e.Run != r.ID || len(packages) > 0 && !slices.Contains(packages, e.Package)
	}), err
}

func appliedText(entries []run.Entry) string {
	var lines []string
	for _, e := range entries {
		line := fmt.Sprintf("Package %d of run %s was applied on %s", e.Package, e.Run, e.Applied.Format(time.DateOnly))
		if !e.Due.IsZero() {
			line += ", and is measured up to " + e.Due.Format(time.DateOnly)
		}
		lines = append(lines, line+".")
	}
	return strings.Join(lines, "\n")
}
