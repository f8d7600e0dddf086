package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/daemon"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

func openCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open [ID]",
		Short: "Open the inbox, or one run, in your browser",
		Long: "Open the inbox, or one run, through a link that works once. The browser that follows it can decide.\n" +
			"The inbox lists every project's runs, and offers to convene the one that you stand in.\n" +
			"With no daemon running, this serves the pages itself until it is interrupted.",
		Args: cobra.MaximumNArgs(1),
	}
	only := cmd.Flags().Bool("print", false, "only print a link to the running daemon")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		settings, board, err := a.open(ctx)
		if err != nil {
			return err
		}
		id, err := a.runToOpen(ctx, args)
		if err != nil {
			return err
		}
		browse := !*only && !a.json
		address, err := daemon.Address(ctx, board)
		if _, absent := errors.AsType[*configs.InputError](err); absent && browse {
			return daemon.ServeInbox(ctx, board, settings, func(address string) error {
				a.errs.Notef("No daemon is running, so the inbox is served from here until you press Ctrl-C.")
				return a.openLink(ctx, address, id, browse)
			})
		} else if err != nil {
			return err
		}
		return a.openLink(ctx, address, id, browse)
	}
	return cmd
}

func (a *app) runToOpen(ctx context.Context, args []string) (id string, err error) {
	if len(args) == 0 {
		return "", nil
	}
	_, board, project, err := a.project(ctx)
	if err != nil {
		return "", err
	}
	r, err := assembly.Find(ctx, board, project, args[0])
	return r.ID, err
}

func (a *app) link(ctx context.Context, address, id string) (string, error) {
	if id != "" {
		return daemon.Link(ctx, a.board, address, id)
	}
	project, err := a.projectHere(ctx)
	if err != nil {
		return "", err
	}
	return daemon.LinkFor(ctx, a.board, address, project)
}

// projectHere is the project that the person stands in or names. It is zero in a folder that is
// neither a repository nor a known project, such as their home: looking at the inbox must not make it one.
func (a *app) projectHere(ctx context.Context) (blackboard.Project, error) {
	here, _ := os.Getwd() // a folder that is gone is in no project
	known, err := a.board.Projects(ctx)
	if err != nil {
		return blackboard.Project{}, err
	}
	root, repository := ingest.Repository(here)
	if a.projectDir == "." && !repository && !slices.ContainsFunc(known, func(p blackboard.Project) bool { return p.Root == root }) {
		return blackboard.Project{}, nil
	}
	return ingest.Locate(ctx, a.board, a.projectDir)
}

// openLink prints the link too, for where there is no desktop.
func (a *app) openLink(ctx context.Context, address, id string, browse bool) error {
	link, err := a.link(ctx, address, id)
	if err != nil {
		return err
	}
	if browse {
		if err := daemon.Browse(link); err != nil {
			a.errs.Notef("warning: no browser was started (%s); paste this link into one", err)
		}
	}
	return a.print(struct {
		URL string `json:"url"`
	}{link}, func() string { return link })
}

func tokenCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "token",
		Short: "Print the agents' token for the HTTP API",
		Long:  "Print the agents' token for the HTTP API. It reads, writes events and starts runs, but cannot decide.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, board, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			tokens, err := configs.LoadTokens(board.Path())
			if err != nil {
				return err
			}
			return a.print(struct {
				Token string `json:"token"`
			}{tokens.Agent}, func() string { return tokens.Agent })
		},
	}
}
