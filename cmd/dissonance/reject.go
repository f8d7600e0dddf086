package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
)

func rejectCommand(a *app) *cobra.Command {
	flags := decisionFlags{Choice: ratify.Choice{Verdict: run.Rejected}}
	cmd := &cobra.Command{
		Use:   "reject ID --reason TEXT",
		Short: "Turn a recommendation down",
		Long:  "Turn a recommendation down. Its remedies are not offered again. ID is any unique prefix, or `latest`.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := a.decide(cmd.Context(), args[0], flags)
			if err != nil {
				return err
			}
			return a.print(r, func() string { return "Rejected run " + r.ID + ". Its packages will call no further assembly." })
		},
	}
	flags.add(cmd, "why; later assemblies read it")
	return cmd
}
