package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

func pruneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune (--older-than AGE | --before TIME)",
		Short: "Remove old events and conversations that nothing needs",
		Long: "Remove old events and conversations from the blackboard. Runs stay, with the evidence that they froze.\n" +
			"So do the weeks that an undecided run or a follow-up still needs, and commits, which git would bring back.",
		Args: cobra.NoArgs,
	}
	var age periodFlag
	cmd.Flags().Var(&age, "older-than", "remove events older than this `age`, such as 180d")
	before := cmd.Flags().String("before", "", "remove events from before this `time`")
	all := cmd.Flags().Bool("all", false, "prune every project, not only the current one")
	dryRun := cmd.Flags().Bool("dry-run", false, "only count what would be removed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		cutoff, err := pruneCutoff(age.Duration, *before)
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
			Removed       int       `json:"removed"`
			Conversations int       `json:"conversations"`
			Held          int       `json:"held"`
			Before        time.Time `json:"before"`
			DryRun        bool      `json:"dry_run"`
		}{Before: cutoff, DryRun: *dryRun}
		for _, project := range projects {
			pruned, err := assembly.Prune(ctx, board, project, cutoff, *dryRun)
			if err != nil {
				return err
			}
			result.Removed += pruned.Events
			result.Conversations += pruned.Conversations
			result.Held += pruned.Held
		}
		verb := "Would remove"
		if !*dryRun {
			verb, err = "Removed", board.Compact(ctx)
			if err != nil {
				return fmt.Errorf("%d events were removed, but the file could not be compacted: %w; run prune again", result.Removed, err)
			}
		}
		return a.print(result, func() string {
			text := verb + " " + english.Plural(result.Removed, "event", "")
			if result.Conversations > 0 {
				text += " and " + english.Plural(result.Conversations, "conversation", "")
			}
			text += " from before " + cutoff.Format(time.RFC3339)
			if result.Held > 0 {
				text += fmt.Sprintf("\n%s as old, for undecided runs and for follow-ups; `dissonance list` and `dissonance ledger` show those.",
					english.Plural(result.Held, "event stays that is", "events stay that are"))
			}
			return text
		})
	}
	return cmd
}

// A periodFlag is a length that refuses to take months for minutes.
type periodFlag struct{ configs.Duration }

// String is empty until it is set, so that the help shows no default.
func (f *periodFlag) String() string {
	if f.Duration == 0 {
		return ""
	}
	return f.Duration.String()
}

func (f *periodFlag) Set(text string) (err error) {
	f.Duration, err = configs.ParsePeriod(text)
	return err
}

func pruneCutoff(age configs.Duration, before string) (time.Time, error) {
	if (age > 0) == (before != "") {
		return time.Time{}, configs.Invalidf("say what is old with one of --older-than 180d and --before 2026-01-01")
	} else if age > 0 {
		return time.Now().UTC().Add(-time.Duration(age)).Truncate(time.Second), nil
	}
	cutoff, err := telemetry.ParseMoment(before, time.Now().Truncate(time.Second))
	if err != nil {
		return cutoff, configs.Invalidf("--before: %w", err)
	}
	return cutoff, nil
}
