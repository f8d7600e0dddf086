package main

import (
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/agent"
)

func agentCommands(a *app) []*cobra.Command {
	return []*cobra.Command{connectCommand(a), mcpCommand(a), hookCommand(a), guardCommand(a), replayCommand(a), trustCommand(a), waiveCommand(a), verifyCommand(a)}
}

func (a *app) paths() agent.Paths {
	return agent.Paths{DB: a.dbPath, Config: a.configPath, Project: a.projectDir}
}
