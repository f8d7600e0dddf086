package main

import (
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/telemetry/ingest"
)

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the project's events as JSON Lines that import again",
		Long: "Print every stored event of the current project as JSON Lines. Imported into any blackboard,\n" +
			"they give the same figures and signals. Findings that rest on conversations need --text too.\n" +
			"Runs and decisions are not events: `backup` keeps those.",
		Example: "  dissonance export > shop.jsonl\n  dissonance import shop.jsonl --db other.db",
		Args:    cobra.NoArgs,
	}
	withText := cmd.Flags().Bool("text", false, "add the text of conversations")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		board, err := a.openStored(ctx)
		if err != nil {
			return err
		}
		a.clean(ctx)
		project, err := ingest.Locate(ctx, board, a.projectDir)
		if err != nil {
			return err
		}
		events, err := ingest.Export(ctx, board, project, os.Stdout)
		what, conversations := english.Plural(events, "event", ""), 0
		if err == nil && *withText {
			conversations, err = ingest.ExportText(ctx, board, project, os.Stdout)
			what += " and " + english.Plural(conversations, "conversation", "")
		}
		if err == nil && events+conversations == 0 {
			a.errs.Notef("%s has no events yet; `dissonance import` reads them", project.Root)
		} else if err == nil {
			a.errs.Notef("Exported %s of %s", what, project.Root)
		}
		return err
	}
	return cmd
}
