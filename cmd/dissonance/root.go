package main

import "github.com/spf13/cobra"

func newRoot(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "dissonance",
		Short: "A weekly retrospective for coding agents, with a critic from another model family",
		Long: "dissonance measures what your coding agents did this week, has an assembly propose\n" +
			"adjustments, makes a local model of another lineage object, and waits for your decision.",
		Version:          programVersion(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.PersistentPostRun = func(cmd *cobra.Command, _ []string) {
		if a.settings != nil && cmd.Name() != "record" { // that one is run by programs
			a.clean(cmd.Context()) // an import may have learnt more of what is forgotten
			a.tellOfText(cmd.Context(), *a.settings)
		}
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dbPath, "db", a.dbPath, "the blackboard `file` (DISSONANCE_DB)")
	flags.StringVar(&a.configPath, "config", a.configPath, "the settings `file` (DISSONANCE_CONFIG)")
	flags.StringVar(&a.projectDir, "project", a.projectDir, "a `folder` in the project to work on")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")

	addGroup(root, "Assemblies", assemblyCommands(a))
	addGroup(root, "Evidence", evidenceCommands(a))
	addGroup(root, "Models", modelCommands(a))
	addGroup(root, "Daemon", daemonCommands(a))
	addGroup(root, "Agents", agentCommands(a))
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
