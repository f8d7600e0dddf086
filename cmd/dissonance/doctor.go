package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/setup"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/daemon"
	"dissonance/telemetry/blackboard"
)

func doctorCommand(a *app) *cobra.Command {
	var window windowFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Test settings, sources and models, and say what to mend",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			doctor := setup.Doctor{
				SettingsPath: a.configPath, BoardPath: a.dbPath, NextSlot: daemon.NextSlot,
				Import: func(ctx context.Context, settings configs.Settings, board *blackboard.Board) (setup.Sources, error) {
					return a.readTeam(ctx, settings, board, window)
				},
				Enforcement: a.enforcement,
				Heard: func(c setup.Check) {
					if !a.json {
						_ = a.out.Print(term.DoctorCheck(c.Name, string(c.Status), c.Detail, c.Fix, a.out.Width()))
					}
				},
				Calling: func(model string) { a.errs.Notef("Calling %s...", model) },
			}
			checks, err := doctor.Examine(command.Context())
			if !a.json {
				return err
			}
			return errors.Join(err, a.print(struct {
				OK     bool          `json:"ok"`
				Checks []setup.Check `json:"checks"`
			}{err == nil, checks}, nil))
		},
	}
	window.add(command)
	return command
}
