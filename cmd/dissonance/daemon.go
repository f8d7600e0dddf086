package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"dissonance/configs"
	"dissonance/daemon"
	"dissonance/telemetry/ingest"
)

func daemonCommand(a *app) *cobra.Command {
	var (
		flags      daemonFlags
		noRegister bool
	)
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Convene on a schedule, and serve the inbox and the API",
		Long: "Import in the background, convene for each registered project on a schedule, and serve the\n" +
			"inbox and the API. The current project is registered. Slots that pass while the machine is off\n" +
			"or asleep become one run. SIGTERM stops the daemon, and SIGHUP reloads the settings.",
		Args: cobra.NoArgs,
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&noRegister, "no-register", false, "leave the current project off the schedule")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := flags.options(a, cmd, !noRegister)
		if err != nil {
			return err
		}
		// Both handlers escape control characters.
		options.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
		if a.json {
			options.Log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
		}
		return daemon.Run(cmd.Context(), a.board, options)
	}
	return cmd
}

// daemonFlags are what daemon and service install share.
type daemonFlags struct{ schedule, listen string }

func (f *daemonFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.schedule, "schedule", "", "a cron `expression`, such as \"0 9 * * mon\" (default schedule.cron)")
	cmd.Flags().StringVar(&f.listen, "listen", "", "the `host:port` of the inbox and the API (default daemon.listen)")
}

// options opens the blackboard and gathers what a daemon is started with.
func (f *daemonFlags) options(a *app, cmd *cobra.Command, withProject bool) (daemon.Options, error) {
	options := daemon.Options{SettingsPath: a.configPath, Schedule: f.schedule, Listen: f.listen}
	for _, name := range []string{"schedule", "listen"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return options, configs.Invalidf("--%s is empty; give it a value, or leave it out to go by the settings", name)
		}
	}
	_, board, err := a.open(cmd.Context())
	if err == nil && withProject {
		options.Project, err = ingest.Locate(cmd.Context(), board, a.projectDir)
	}
	return options, err
}
