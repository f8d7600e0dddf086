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
	cmd := &cobra.Command{Use: "ledger", Short: "Show whether ratified changes worked, and whose advice held", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&until, "until", "", "show the ledger as it stands at this `time` (default now)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, board, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		now := time.Now().Add(time.Second) // as far on as the window of a run that was just held
		if until != "" {
			if now, err = telemetry.ParseMoment(until, now); err != nil {
				return configs.Invalidf("--until: %w", err)
			}
		}
		ledger, err := assembly.Ledger(cmd.Context(), board, settings, now)
		if err != nil {
			return err
		}
		for _, warning := range ledger.Warnings {
			a.errs.Notef("warning: %s", warning)
		}
		return a.print(ledger, func() string { return term.Ledger(ledger, a.out.Width()) })
	}
	return cmd
}
