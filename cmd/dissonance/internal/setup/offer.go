package setup

import (
	"os"
	"os/exec"
	"slices"

	"dissonance/selector"
)

// Sent says what remote members are given.
const Sent = "the week's figures, commit subjects, file names, short excerpts of errors and feedback, " +
	"the project's standing rules and your past decisions, with secrets redacted. The seat stays on this machine. " +
	"`dissonance convene --dry-run` shows the exact text."

// OfferMembers returns a members.model that the user already has access to, of the lineage
// that the team uses most, or nothing. It only looks: no command is run and no key is read out.
func OfferMembers(team []selector.Use) string {
	ways := []struct{ lineage, command, key, model string }{
		{"anthropic", "claude", "ANTHROPIC_API_KEY", "anthropic:claude-opus-4-6"},
		{"openai", "codex", "OPENAI_API_KEY", "openai:gpt-5"},
	}
	for _, use := range team {
		for _, way := range ways {
			if !slices.Contains(selector.Resolve(use.Model, nil).Lineages, way.lineage) {
				continue
			}
			if _, err := exec.LookPath(way.command); err == nil {
				return way.command + ":"
			}
			if os.Getenv(way.key) != "" {
				return way.model
			}
		}
	}
	return ""
}
