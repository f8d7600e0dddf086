package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
)

func resumeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "resume [ID]",
		Short: "Go on with a run that stopped short, repeating no finished call",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			settings, board, project, err := a.project(ctx)
			if err != nil {
				return err
			}
			r, err := assembly.Find(ctx, board, project, refIn(args))
			if err != nil {
				return err
			}
			sitting, err := assembly.Resume(ctx, board, settings, r.ID)
			if err == nil {
				_, err = a.hold(ctx, sitting)
			}
			return err
		},
	}
}
