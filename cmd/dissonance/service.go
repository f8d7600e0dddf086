package main

import (
	"os"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/daemon"
)

// serviceResult is the JSON of install and uninstall.
type serviceResult struct {
	Installed bool `json:"installed"`
}

func serviceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "service", Short: "Have the system start the daemon for you", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return configs.Invalidf("say `dissonance service install` or `dissonance service uninstall`")
		},
	}
	cmd.AddCommand(installServiceCommand(a), uninstallServiceCommand(a))
	return cmd
}

func installServiceCommand(a *app) *cobra.Command {
	var flags daemonFlags
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Start the daemon now and at every login, and register the current project",
		Long: "Install the daemon as a systemd user unit, a launchd agent or a Windows service, and start it.\n" +
			"It keeps this command's blackboard, settings file and PATH. Install again to change them.",
		Args: cobra.NoArgs,
	}
	flags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := flags.options(a, cmd, true)
		if err == nil {
			err = daemon.Install(cmd.Context(), a.board, options, a.askPassword)
		}
		if err != nil {
			return err
		}
		return a.print(serviceResult{true}, func() string {
			return "Installed the service, with " + term.Line(options.Project.Root) + " on the schedule.\n`dissonance status` shows how it is doing."
		})
	}
	return cmd
}

func (a *app) askPassword() (string, error) {
	if !a.errs.CanAsk() {
		return "", configs.Invalidf("the service logs on as you and needs your password; run this in a terminal")
	}
	a.errs.Notef("The service logs on as you. Your Windows password, which goes only to the service manager:")
	password, err := xterm.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}

func uninstallServiceCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Stop the service and remove it",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			found, err := daemon.Uninstall()
			if err != nil {
				return err
			}
			return a.print(serviceResult{false}, func() string {
				if !found {
					return "No service is installed."
				}
				return "Removed the service. The blackboard and the settings are kept."
			})
		},
	}
}
