package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/term"
)

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup PATH",
		Short: "Copy the whole database to a new file, while work goes on",
		Long: "Copy the whole blackboard, with every project's events, runs and decisions, to a new file.\n\n" +
			"The copy is a blackboard: --db PATH opens it. To restore it, stop the daemon, move the old file\n" +
			"away with any -wal and -shm file beside it, and put the copy in its place.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			board, err := a.openStored(cmd.Context())
			if err != nil {
				return err
			}
			a.clean(cmd.Context())
			size, err := board.Backup(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			result := struct {
				Path  string `json:"path"`
				Bytes int64  `json:"bytes"`
			}{args[0], size}
			return a.print(result, func() string {
				return fmt.Sprintf("Backed up to %s · %s", term.Line(result.Path), humanize.Bytes(uint64(size)))
			})
		},
	}
}
