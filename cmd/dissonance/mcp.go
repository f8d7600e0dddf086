package main

import (
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
)

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve agents over MCP, on standard input and output",
		Long: "Serve the Model Context Protocol on standard input and output. Agents can record events, read the\n" +
			"retrospective, start and follow runs, and carry out what you ratified. No tool decides.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Serve(cmd.Context(), a.paths())
		},
	}
}
