package main

import (
	"context"
	"encoding/json"
	"os"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// app holds the global flags and what commands open through them.
type app struct {
	dbPath, configPath, projectDir string
	json                           bool

	out, errs *term.Screen
	started   bool // the arguments parsed, so a later error is not one of usage
	board     *blackboard.Board
	settings  *configs.Settings // set by open
}

func newApp() *app {
	return &app{
		dbPath: configs.BlackboardPath(), configPath: configs.SettingsPath(), projectDir: ".",
		out: term.NewScreen(os.Stdout), errs: term.NewScreen(os.Stderr),
	}
}

// open reads the settings and opens the blackboard, which stays open until the command ends.
func (a *app) open(ctx context.Context) (configs.Settings, *blackboard.Board, error) {
	settings, err := configs.Load(a.configPath)
	if err == nil && a.board == nil {
		if _, missing := os.Stat(a.configPath); missing != nil && a.configPath != configs.SettingsPath() {
			a.errs.Notef("warning: there is no %s, so the default settings hold", a.configPath)
		}
		if a.board, err = blackboard.Open(ctx, a.dbPath); err == nil {
			a.settings = &settings
			a.clean(ctx)
		}
	}
	return settings, a.board, err
}

func (a *app) close() error {
	if a.board == nil {
		return nil
	}
	return a.board.Close()
}

// print writes a command's result: as JSON if that was asked for, and otherwise as text gives it.
func (a *app) print(result any, text func() string) error {
	if !a.json {
		return a.out.Print(text())
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
