package main

import "github.com/spf13/cobra"

func evidenceCommands(a *app) []*cobra.Command {
	return []*cobra.Command{retroCommand(a), rulesCommand(a), importCommand(a), recordCommand(a), pruneCommand(a), checkCommand(a), backupCommand(a), exportCommand(a), keepTextCommand(a), forgetCommand(a)}
}
