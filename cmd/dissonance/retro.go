package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
)

func retroCommand(a *app) *cobra.Command {
	var flags windowFlags
	cmd := &cobra.Command{
		Use:   "retro",
		Short: "Print the week's figures and findings; needs no model",
		Args:  cobra.NoArgs,
	}
	flags.add(cmd)
	explain := cmd.Flags().String("explain", "", "list the events behind a signal (F1), a figure (reverts, or errors,agent=NAME), an agent, a model or a lineage")
	limit := cmd.Flags().Int("limit", 200, "the most events that --explain lists, the latest kept; 0 lists all")
	skip := cmd.Flags().Int("skip", 0, "how many of the latest events --explain passes over")
	markdown := cmd.Flags().Bool("markdown", false, "print the result as Markdown")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		if *limit < 0 || *skip < 0 || *markdown && a.json {
			return configs.Invalidf("give a --limit and a --skip of 0 or more, and only one of --json and --markdown")
		}
		window, err := a.syncWindow(ctx, board, project, settings, flags)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("explain") {
			explanation, err := board.ExplainPage(ctx, project, window, settings, *explain, *skip, *limit)
			if err != nil {
				return err
			}
			return a.print(explanation, func() string { return term.Explanation(explanation, *markdown, a.out.Width()) })
		}
		retro, err := board.Retrospective(ctx, project, window, settings)
		if err == nil {
			err = a.pointBack(ctx, project, retro)
		}
		if err != nil {
			return err
		}
		news, err := assembly.FollowUp(ctx, board, project, settings, window.Until)
		if err != nil {
			return err
		}
		result := struct {
			telemetry.Retrospective
			Hash     string   `json:"hash"`
			FollowUp run.News `json:"follow_up,omitempty"`
		}{retro, retro.Hash(), news}
		return a.print(result, func() string {
			if *markdown {
				return term.RetroWithNews(term.RetroMarkdown(project.Name, retro), news, true, 0)
			}
			return term.RetroWithNews(term.Retro(project.Name, retro, a.out.Width()), news, false, a.out.Width())
		})
	}
	return cmd
}
