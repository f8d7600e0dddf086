package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

func pruneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune (--older-than AGE | --before TIME)",
		Short: "Remove old events, but never the evidence of a run",
		Long: "Remove old events from the blackboard. The evidence of every run stays, with the history that\n" +
			"it was compared with. So do commits, which git would bring back.",
		Args: cobra.NoArgs,
	}
	var age configs.Duration
	cmd.Flags().Var(&age, "older-than", "remove events older than this, such as 180d")
	before := cmd.Flags().String("before", "", "remove events from before this `time`")
	all := cmd.Flags().Bool("all", false, "prune every project, not only the current one")
	dryRun := cmd.Flags().Bool("dry-run", false, "only count what would be removed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		cutoff, err := pruneCutoff(age, *before)
		if err != nil {
			return err
		}
		_, board, project, err := a.project(ctx)
		projects := []blackboard.Project{project}
		if err == nil && *all {
			projects, err = board.Projects(ctx)
		}
		if err != nil {
			return err
		}
		result := struct {
			Removed int       `json:"removed"`
			Before  time.Time `json:"before"`
			DryRun  bool      `json:"dry_run"`
		}{Before: cutoff, DryRun: *dryRun}
		for _, project := range projects {
			removed, err := board.Prune(ctx, project, cutoff, *dryRun)
			if err != nil {
				return err
			}
			result.Removed += removed
		}
		verb := "Would remove"
		if !*dryRun {
			if verb, err = "Removed", board.Compact(ctx); err != nil {
				return fmt.Errorf("%d events were removed, but the file could not be compacted: %w; run prune again", result.Removed, err)
			}
		}
		return a.print(result, func() string {
			return fmt.Sprintf("%s %s from before %s", verb, english.Plural(result.Removed, "event", ""), cutoff.Format(time.RFC3339))
		})
	}
	return cmd
}

func pruneCutoff(age configs.Duration, before string) (time.Time, error) {
	if (age > 0) == (before != "") {
		return time.Time{}, configs.Invalidf("say what is old with one of --older-than 180d and --before 2026-01-01")
	} else if age > 0 {
		return time.Now().UTC().Add(-time.Duration(age)).Truncate(time.Second), nil
	}
	cutoff, err := telemetry.ParseTime(before)
	if err != nil {
		return cutoff, configs.Invalidf("--before: %w", err)
	}
	return cutoff, nil
}
