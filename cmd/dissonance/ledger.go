package main

import (
	"time"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
)

func ledgerCommand(a *app) *cobra.Command {
	var until string
	cmd := &cobra.Command{Use: "ledger", Short: "Show how ratified packages turned out, and each member's believability", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&until, "until", "", "show the ledger as it stands at this `time` (default now)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, board, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		now := time.Now()
		if until != "" {
			if now, err = telemetry.ParseTime(until); err != nil {
				return configs.Invalidf("--until: %w", err)
			}
		}
		ledger, err := assembly.Ledger(cmd.Context(), board, now)
		if err != nil {
			return err
		}
		return a.print(ledger, func() string { return term.Ledger(ledger, a.out.Width()) })
	}
	return cmd
}
