package main

import (
	"cmp"
	"context"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/setup"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// readTeam imports what is new, and returns the models that the project's agents used in the window.
func (a *app) readTeam(ctx context.Context, settings configs.Settings, board *blackboard.Board, flags windowFlags) (setup.Sources, error) {
	window, err := flags.window(settings)
	if err != nil {
		return setup.Sources{}, err
	}
	project, err := ingest.Locate(ctx, board, a.projectDir)
	if err != nil {
		return setup.Sources{}, err
	}
	report, err := ingest.Sync(ctx, board, project, settings)
	if err != nil {
		return setup.Sources{}, err
	}
	retro, err := board.Retrospective(ctx, project, window, settings)
	return setup.Sources{Agents: len(retro.Agents), Team: retro.Team(), Problems: report.Warnings}, err
}

// withModels runs work on the models, for the team of the window. A private server lasts as long as work.
func (a *app) withModels(ctx context.Context, flags windowFlags, stated configs.Machine, work func(*assembly.Models, []selector.Use) error) error {
	settings, board, err := a.open(ctx)
	if err != nil {
		return err
	}
	sources, err := a.readTeam(ctx, settings, board, flags)
	a.warnOf(ingest.Report{Warnings: sources.Problems})
	if err != nil {
		return err
	}
	settings.Machine.RAM = cmp.Or(stated.RAM, settings.Machine.RAM)
	settings.Machine.VRAM = cmp.Or(stated.VRAM, settings.Machine.VRAM)
	models, err := assembly.OpenModels(ctx, board, settings)
	if err != nil {
		return err
	}
	defer models.Close()
	return work(models, sources.Team)
}
