package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
)

func showCommand(a *app) *cobra.Command {
	var markdown, transcript, handoff bool
	cmd := &cobra.Command{
		Use:   "show [ID]",
		Short: "Print a run and its recommendation",
		Long:  "Print a run and its recommendation. ID is any unique prefix, or `latest`, the default.",
		Args:  cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	cmd.Flags().BoolVar(&transcript, "transcript", false, "add every prompt and reply")
	cmd.Flags().BoolVar(&handoff, "handoff", false, "print the hand-off of a ratified run")
	cmd.MarkFlagsMutuallyExclusive("transcript", "handoff")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		r, err := assembly.Find(ctx, board, project, refIn(args))
		if err != nil {
			return err
		}
		docket, err := assembly.Docket(ctx, board, r, settings)
		r.Corrections = docket.Corrections()
		switch {
		case err != nil:
			return err
		case handoff && r.Status != run.Ratified:
			return configs.Invalidf("run %s is %s; only a ratified run has a hand-off", r.ID, r.Status)
		case handoff:
			return a.printHandoff(r)
		case !transcript:
			return a.printDocument(r, r.Report(), markdown)
		}
		calls, err := assembly.Calls(ctx, board, r.ID)
		if err != nil {
			return err
		}
		result := struct {
			run.Run
			Transcript []run.Call `json:"transcript"`
		}{r, calls}
		return a.printDocument(result, append(r.Report(), run.Transcript(calls)...), markdown)
	}
	return cmd
}

func (a *app) printHandoff(r run.Run) error {
	result := struct {
		run.Run
		Handoff string `json:"handoff"`
	}{r, r.Handoff().Markdown()}
	return a.printDocument(result, r.Handoff(), true)
}
