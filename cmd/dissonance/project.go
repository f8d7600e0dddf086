package main

import (
	"cmp"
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
type windowFlags struct {
	until  string
	length configs.Duration
	cmd    *cobra.Command
}

func (f *windowFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.until, "until", "", "the `time` at which the window ends, such as 2026-05-16 (default now)")
	cmd.Flags().Var(&f.length, "window", "the window's length, such as 7d or 4w (default from settings)")
}

func (f *windowFlags) window(settings configs.Settings) (telemetry.Window, error) {
	const longest = 3660 * 24 * time.Hour
	length := time.Duration(cmp.Or(f.length, settings.Retrospective.Window))
	if length < time.Second || length > longest || f.length == 0 && f.cmd != nil && f.cmd.Flags().Changed("window") {
		return telemetry.Window{}, configs.Invalidf("the window must be from a second to ten years long, such as 7d")
	}
	// Rounded up, so that what happened a moment ago is inside.
	until := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	if f.until != "" {
		var err error
		if until, err = telemetry.ParseTime(f.until); err != nil {
			return telemetry.Window{}, configs.Invalidf("--until: %w", err)
		}
	}
	return telemetry.Window{Since: until.Add(-length), Until: until}, nil
}
