package main

import (
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

func retroCommand(a *app) *cobra.Command {
	var flags windowFlags
	cmd := &cobra.Command{
		Use:   "retro",
		Short: "Import what is new and print the retrospective; needs no model",
		Args:  cobra.NoArgs,
	}
	flags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		window, err := flags.window(settings)
		if err != nil {
			return err
		}
		report, err := ingest.Sync(ctx, board, project, settings)
		if a.warnOf(report); err != nil {
			return err
		}
		retro, err := board.Retrospective(ctx, project, window, settings)
		if err != nil {
			return err
		}
		result := struct {
			telemetry.Retrospective
			Hash string `json:"hash"`
		}{retro, retro.Hash()}
		return a.print(result, func() string { return term.Retro(project.Name, retro, a.out.Width()) })
	}
	return cmd
}
