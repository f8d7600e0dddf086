package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/selector"
)

func modelsCommand(a *app) *cobra.Command {
	var (
		window windowFlags
		avoid  []string
		stated configs.Machine
	)
	command := &cobra.Command{
		Use:   "models",
		Short: "Show the hardware, and why each model is or is not seated",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withModels(command.Context(), window, stated, func(models *assembly.Models, team []selector.Use) error {
				if err := models.Avoid(avoid); err != nil {
					return err
				}
				roster, err := models.Roster(command.Context(), team)
				if err != nil {
					return err
				}
				return a.print(roster, func() string { return term.Roster(roster, a.out.Width()) })
			})
		},
	}
	window.add(command)
	command.Flags().StringSliceVar(&avoid, "avoid", nil, "keep this `lineage` out of the seat too")
	command.Flags().Var(&stated.RAM, "ram", "take this much RAM to be free, such as 16GiB")
	command.Flags().Var(&stated.VRAM, "vram", "take this much GPU memory to be free")
	return command
}
