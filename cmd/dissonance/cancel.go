package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
)

func cancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID",
		Short: "End an unfinished run for good, from any process",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			_, board, project, err := a.project(ctx)
			if err != nil {
				return err
			}
			r, err := assembly.Find(ctx, board, project, args[0])
			if err == nil {
				err = assembly.Cancel(ctx, board, r.ID)
			}
			if err != nil {
				return err
			}
			result := struct {
				ID string `json:"id"`
			}{r.ID}
			return a.print(result, func() string { return "Cancelled run " + r.ID + "." })
		},
	}
}
