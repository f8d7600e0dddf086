package main

import (
	"os"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
)

func hookCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Tell an agent what is waiting, and import its transcript when it ends",
		Long: "Read a hook payload of Claude Code or Codex from standard input. At the start of a conversation, say what\n" +
			"awaits a decision and what is ratified but not applied. At its end, start an import of its transcript.\n" +
			"It always exits with 0, within half a second.",
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // a usage error's exit code would block the agent
		Run: func(cmd *cobra.Command, _ []string) {
			if err := agent.Hook(cmd.Context(), os.Stdin, os.Stdout, a.paths()); err != nil {
				a.errs.Notef("dissonance hook: %s", err)
			}
		},
	}
}
