package main

import "github.com/spf13/cobra"

func newRoot(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "dissonance",
		Short: "A weekly retrospective for coding agents, with a critic from another model family",
		Long: "dissonance reads what your coding agents did this week, and proposes up to three\n" +
			"changes. A local model of another lineage objects to them, and you decide.\n\n" +
			"For a first report, with no model, stand in a repository and run:\n\n  dissonance convene --no-model",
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

	addCommands(root, a)
	return root
}

// addCommands lists the commands in the order of the help: the weekly path first.
func addCommands(root *cobra.Command, a *app) {
	group := func(title string, commands ...func(*app) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, build := range commands {
			command := build(a)
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Every week", conveneCommand, showCommand, ratifyCommand, applyCommand, rulesCommand)
	group("Runs, decisions and what came of them",
		openCommand, retroCommand, casesCommand, rejectCommand, ledgerCommand, appliedCommand, settleCommand, listCommand, resumeCommand, cancelCommand)
	group("Models and second opinions", setupCommand, doctorCommand, modelsCommand, lineageCommand, critiqueCommand, councilCommand, evalCommand)
	group("Holding agents to checks", connectCommand, replayCommand, trustCommand, waiveCommand, verifyCommand)
	group("On a schedule", serviceCommand, statusCommand, projectsCommand, daemonCommand, tokenCommand)
	group("Stored data", importCommand, recordCommand, exportCommand, backupCommand, checkCommand, pruneCommand, forgetCommand, keepTextCommand)
	group("Run by agents, once connected", mcpCommand, hookCommand, guardCommand)
}
