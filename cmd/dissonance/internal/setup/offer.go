package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

// Sent says what remote members are given.
const Sent = "the week's figures, commit subjects, file names, short excerpts of errors and feedback, " +
	"the project's standing rules and your past decisions, with secrets redacted. The seat stays on this machine. " +
	"`dissonance convene --dry-run` shows the exact text."

// OfferMembers returns a members.model that the user already has access to, of the lineage
// that the team uses most, or nothing. It only looks: no command is run and no key is read out.
func OfferMembers(team []selector.Use) string {
	ways := []struct{ lineage, command, key, gateway, model string }{
		{"anthropic", "claude", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "anthropic:claude-opus-4-6"},
		{"openai", "codex", "OPENAI_API_KEY", "OPENAI_BASE_URL", "openai:gpt-5"},
	}
	for _, use := range team {
		for _, way := range ways {
			if !slices.Contains(selector.Resolve(use.Model, nil).Lineages, way.lineage) {
				continue
			}
			if _, err := exec.LookPath(way.command); err == nil {
				return way.command + ":"
			}
			if os.Getenv(way.key) != "" && os.Getenv(way.gateway) == "" { // a gateway's key is not the maker's
				return way.model
			}
		}
	}
	return ""
}

// CheckMembers returns an error unless a local model is installed and could play the members.
func CheckMembers(ctx context.Context, board *blackboard.Board, settings configs.Settings, model string) error {
	settings.Members = configs.Members{Model: model}
	models, err := assembly.OpenModels(ctx, board, settings)
	if err != nil {
		return err
	}
	defer models.Close()
	if _, err := models.Host(); err != nil {
		return err
	}
	roster, err := models.Roster(ctx, nil)
	if err == nil {
		err = roster.CheckMember()
	}
	if err != nil {
		return fmt.Errorf("the settings were not changed: %w", err)
	}
	return nil
}
