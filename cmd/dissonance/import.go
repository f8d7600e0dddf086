package main

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/telemetry/ingest"
)

func importCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Import events from files, or discover transcripts",
		Long: `Import the named files or folders into the current project. The format is recognised:
transcripts of Claude Code, Codex, Copilot, Cursor, Gemini CLI and OpenCode, GitHub reviews,
OpenTelemetry and OpenInference exports, a SQLite file with a query in the settings, and events
as JSON Lines or CSV.

An event has a time and a kind (operation, verdict, commit, revert, deliberation, turn or note).
It may have an agent, model, task, subject, outcome, detail, commit, files, input_tokens,
output_tokens, id and ref.

With no path, import the current project's commits and every transcript on this machine,
each into the project that it was written in. Importing the same work twice adds nothing.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			ctx := cmd.Context()
			settings, board, project, err := a.project(ctx)
			if err != nil {
				return err
			}
			var report ingest.Report
			if len(paths) == 0 {
				report, err = ingest.Discover(ctx, board, project, settings)
			} else {
				report, err = ingest.Import(ctx, board, project, settings, paths)
			}
			return a.printImport(report, err)
		},
	}
}

// printImport tells what an import did, even one that then failed.
func (a *app) printImport(report ingest.Report, failure error) error {
	a.warnOf(report)
	if failure != nil && report.Added == 0 {
		return failure
	}
	return errors.Join(failure, a.print(report, func() string {
		text := "Added " + english.Plural(report.Added, "event", "")
		if known := report.Read - report.Added; known > 0 {
			text += fmt.Sprintf(" · %d already known", known)
		}
		if report.Skipped > 0 {
			text += " · " + english.Plural(report.Skipped, "line", "") + " skipped"
		}
		if report.Unchanged > 0 {
			text += " · " + english.Plural(report.Unchanged, "file", "") + " unchanged"
		}
		return text
	}))
}
