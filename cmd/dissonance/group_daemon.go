package main

import "github.com/spf13/cobra"

func daemonCommands(a *app) []*cobra.Command {
	return []*cobra.Command{daemonCommand(a), statusCommand(a), openCommand(a), tokenCommand(a), projectsCommand(a), serviceCommand(a)}
}
