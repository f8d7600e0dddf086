package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
)

func connectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connect claude|codex|cursor|copilot|gemini",
		Short: "Add the MCP server, hooks and guard to a coding agent's settings",
		Long: "Add the MCP server, hooks and guard to the user's settings of Claude Code, Codex, Cursor, Copilot CLI or Gemini CLI.\n" +
			"It shows the change and asks first, and leaves the rest of each file as it is. Run it again if this program moves.",
		Args: cobra.ExactArgs(1), ValidArgs: agent.Clients(),
	}
	undo := cmd.Flags().Bool("undo", false, "take them out again")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := agent.Connect(args[0], a.paths(), *undo)
		if err != nil {
			return err
		}
		for _, warning := range plan.Warnings {
			a.errs.Notef("warning: %s", warning)
		}
		if len(plan.Changes) > 0 {
			if err := a.confirmPlan(cmd.Context(), plan, *yes); err != nil {
				return err
			}
		}
		if err := plan.Apply(); err != nil {
			return err
		}
		return a.print(plan, func() string { return plan.Outcome })
	}
	return cmd
}

func (a *app) confirmPlan(ctx context.Context, plan agent.Plan, yes bool) error {
	screen := a.out
	if a.json {
		screen = a.errs
	}
	for _, change := range plan.Changes {
		if err := screen.Print(term.Clean(change.Diff)); err != nil {
			return err
		}
	}
	if yes {
		return nil
	} else if !a.errs.CanAsk() {
		return configs.Invalidf("nothing was changed, since there is no terminal to ask on; add --yes to make this change")
	}
	if yes, _ := a.errs.Confirm(ctx, "\nMake this change?"); !yes {
		return errors.New("nothing was changed")
	}
	return nil
}
