package main

import (
	"os"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
	"dissonance/configs"
)

func guardCommand(a *app) *cobra.Command {
	var client string
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Deny an agent's dangerous tool calls, as a PreToolUse hook",
		Long: "Read an agent's payload for a tool call from standard input. Exit with 0 to let the call go ahead, or with 2\n" +
			"and the reason on standard error; Cursor and Copilot CLI get the verdict as JSON. What cannot be read is denied.\n" +
			"Then hold the call to the project's checks, if a person has trusted them.\n\n" +
			"It prevents accidents and is not a sandbox. Your own shell is not guarded.",
		Example: `  echo '{"tool_name": "Bash", "tool_input": {"command": "git push --force"}}' | dissonance guard`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := agent.Guard(cmd.Context(), os.Stdin, os.Stdout, a.paths(), client); err != nil {
				return &configs.InputError{Err: err} // any other exit code would let the call through
			}
			return nil
		},
	}
	clientFlag(cmd, &client)
	return cmd
}
