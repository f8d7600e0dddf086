package main

import (
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry/checks"
)

func replayCommand(a *app) *cobra.Command {
	var flags windowFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Show what the checks in a file would have stopped",
		Long: "Judge the checks in a file on the project's conversations and commits, in the window and the four before.\n" +
			"The file is written as " + checks.FileName + " is, and need not be trusted:\n\n" +
			"  [[check]]\n  kind = \"run-before\"\n  commands = [\"make lint\"]\n  paths = [\"*.go\"]",
		Args: cobra.ExactArgs(1),
	}
	flags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		list, err := checks.Load(args[0])
		if err != nil {
			return err
		}
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		window, err := a.syncWindow(ctx, board, project, settings, flags)
		if err != nil {
			return err
		}
		replays, err := checks.Replay(ctx, board, project, settings, window, list)
		if err != nil {
			return err
		}
		return a.print(replays, func() string { return term.Replays(replays, a.out.Width()) })
	}
	return cmd
}
