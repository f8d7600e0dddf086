package main

import (
	"os"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
)

func hookCommand(a *app) *cobra.Command {
	var client string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Tell an agent what is waiting, and import its transcript",
		Long: "Read an agent's hook payload from standard input. At the start of a conversation, say what awaits a decision\n" +
			"and what is ratified but not applied. After a call, pass on a check's warning. At the end, import the transcript.\n" +
			"It always exits with 0, within half a second.",
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // a usage error's exit code would block the agent
		Run: func(cmd *cobra.Command, _ []string) {
			if err := agent.Hook(cmd.Context(), os.Stdin, os.Stdout, a.paths(), client); err != nil {
				a.errs.Notef("dissonance hook: %s", err)
			}
		},
	}
	clientFlag(cmd, &client)
	return cmd
}

func clientFlag(cmd *cobra.Command, client *string) {
	cmd.Flags().StringVar(client, "client", "", "the `agent` that calls, by its name for connect (default: told from the payload)")
}

func (a *app) paths() agent.Paths {
	return agent.Paths{DB: a.dbPath, Config: a.configPath, Project: a.projectDir}
}
