package main

import (
	"time"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/daemon"
)

func projectsCommand(a *app) *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		status, err := a.status(cmd.Context())
		if err != nil {
			return err
		}
		return a.printDocument(status.Projects, status.ProjectsReport(time.Now()), false)
	}
	cmd := &cobra.Command{Use: "projects", Short: "List, add and remove the projects on the schedule", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the projects on the schedule", Args: cobra.NoArgs, RunE: list},
		addProjectCommand(a), removeProjectCommand(a),
	)
	return cmd
}

func addProjectCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "add [FOLDER]",
		Short: "Put a project on the schedule (default the current one)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.projectDir = append(args, a.projectDir)[0]
			_, board, project, err := a.project(cmd.Context())
			if err != nil {
				return err
			}
			added, err := daemon.Register(cmd.Context(), board, project)
			if err != nil {
				return err
			}
			if _, err := daemon.Address(cmd.Context(), board); err != nil {
				a.errs.Notef("note: %s", err)
			}
			return a.print(project, func() string {
				if !added {
					return term.Line(project.Root) + " is on the schedule already."
				}
				return "Added " + term.Line(project.Root) + " to the schedule."
			})
		},
	}
}

func removeProjectCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove [FOLDER|NAME]",
		Short: "Take a project off the schedule, and keep its events and runs",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, board, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			project, err := daemon.Unregister(cmd.Context(), board, append(args, a.projectDir)[0])
			if err != nil {
				return err
			}
			return a.print(project, func() string {
				return "Took " + term.Line(project.Root) + " off the schedule. Its events and runs are kept."
			})
		},
	}
}
