package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"dissonance/daemon"
	"dissonance/telemetry/blackboard"
)

func statusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the daemon's health, its runs, and what awaits a decision",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.status(cmd.Context())
			if err != nil {
				return err
			}
			return a.printDocument(status, status.Report(time.Now()), false)
		},
	}
}

// status opens the blackboard without the settings, which it reports on if they are wrong.
func (a *app) status(ctx context.Context) (status daemon.Status, err error) {
	if a.board == nil {
		if a.board, err = blackboard.Open(ctx, a.dbPath); err != nil {
			return status, err
		}
	}
	return daemon.ReadStatus(ctx, a.board, a.configPath)
}
