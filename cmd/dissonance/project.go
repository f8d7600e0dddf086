package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// project is open, and finds the project around the working directory or --project.
func (a *app) project(ctx context.Context) (configs.Settings, *blackboard.Board, blackboard.Project, error) {
	settings, board, err := a.open(ctx)
	if err != nil {
		return settings, nil, blackboard.Project{}, err
	}
	project, err := ingest.Locate(ctx, board, a.projectDir)
	return settings, board, project, err
}

func (a *app) warnOf(report ingest.Report) {
	for _, warning := range report.Warnings {
		a.errs.Notef("warning: %s", warning)
	}
}

// windowFlags are --until and --window.
type windowFlags struct{ until, length string }

func (f *windowFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.until, "until", "", "the `time` at which the window ends, such as 2026-05-16 or yesterday (default now)")
	cmd.Flags().StringVar(&f.length, "window", "", "the window's `length`, such as 7d, 4w or 3mo (default from settings)")
}

func (f *windowFlags) window(settings configs.Settings) (telemetry.Window, error) {
	return telemetry.ParseWindow(f.until, f.length, time.Now(), settings.Retrospective.Window)
}

// pointBack tells someone whose window is empty where the project's last work is, or that they may stand in the wrong place.
func (a *app) pointBack(ctx context.Context, project blackboard.Project, retro telemetry.Retrospective) error {
	if !retro.Empty() {
		return nil
	}
	day, err := a.board.LastActive(ctx, project, retro.Window.Since)
	if _, repository := ingest.Repository(project.Root); day.IsZero() && !repository {
		a.errs.Notef("%s is not in a git repository. Stand in one that agents work in, or name it with --project.", project.Root)
	} else if !day.IsZero() {
		a.errs.Notef("The last events before this window are from %s; --until %s reviews those.", day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly))
	}
	return err
}

// syncWindow brings the blackboard up to date for the window that the flags name.
func (a *app) syncWindow(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, flags windowFlags) (telemetry.Window, error) {
	window, err := flags.window(settings)
	if err != nil {
		return window, err
	}
	report, err := ingest.SyncWindow(ctx, board, project, settings, window)
	a.warnOf(report)
	return window, err
}
