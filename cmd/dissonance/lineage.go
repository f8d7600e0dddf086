package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/selector"
)

func lineageCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "lineage NAME...",
		Short: "Show the lineages of model names, and the evidence",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			ctx := command.Context()
			settings, board, err := a.open(ctx)
			if err != nil {
				return err
			}
			models, err := assembly.OpenModels(ctx, board, settings)
			if err != nil {
				return err
			}
			defer models.Close()
			ancestries, err := models.Trace(ctx, names)
			if err != nil {
				return err
			}
			if _, err := models.Host(); err != nil && !a.json {
				a.errs.Notef("Ollama is out of reach, so only the names count.")
			}
			type named struct {
				Name string `json:"name"`
				selector.Ancestry
			}
			result := make([]named, len(names))
			for i, name := range names {
				result[i] = named{name, ancestries[i]}
			}
			return a.print(result, func() string { return term.Lineages(names, ancestries, a.out.Width()) })
		},
	}
}
