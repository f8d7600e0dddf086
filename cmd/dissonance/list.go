package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry/blackboard"
)

func listCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{Use: "list", Short: "List the project's runs, newest first", Args: cobra.NoArgs}
	cmd.Flags().BoolVar(&all, "all", false, "list the runs of every project")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, board, project, err := a.project(cmd.Context())
		if err != nil {
			return err
		}
		if all {
			project = blackboard.Project{}
		}
		runs, err := assembly.List(cmd.Context(), board, project)
		if err != nil {
			return err
		}
		summaries := make([]run.Summary, len(runs))
		for i, r := range runs {
			summaries[i] = r.Summary()
		}
		return a.print(summaries, func() string { return term.Runs(summaries, all, a.out.Width()) })
	}
	return cmd
}
