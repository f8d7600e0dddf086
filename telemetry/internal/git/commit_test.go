package git

import (
	"bufio"
	"strings"
	"testing"

	"dissonance/telemetry"
)

func TestCredits(t *testing.T) {
	for _, c := range [][4]string{
		{"owner", "Text.\n\nCO-AUTHORED-BY: Claude Opus 4.6 <noreply@anthropic.com>\n* more\nCo-authored-by: Claude <noreply@anthropic.com>", "claude-code", "Claude Opus 4.6"},
		{"owner", "🤖 Generated with [Claude Code](https://claude.com/claude-code)\n\nCo-Authored-By: Claude <noreply@anthropic.com>", "claude-code", "Claude"},
		{"town/crew/max", "Co-authored-by: Claude Sonnet 4.6 <noreply@anthropic.com>\n_codex-gpt-5-medium on behalf of owner_", "town/crew/max", "Claude Sonnet 4.6 + codex-gpt-5-medium"},
		{"owner", "Co-authored-by: aider (gemini/gemini-2.5-pro) <aider@aider.chat>", "aider", "gemini/gemini-2.5-pro"},
		{"owner (aider)", "", "aider", ""}, {"owner", "Co-authored-by: Copilot <1+Copilot@example.com>", "copilot", ""},
		{"dependabot[bot]", "", "", ""}, {"owner", "Co-authored-by: Claude Surname <c@example.com>", "", ""},
	} {
		if agent, model, _ := credits(c[0], "a@example.com", c[1]); agent != c[2] || model != c[3] {
			t.Errorf("%q gave %q on %q", c[:2], agent, model)
		}
	}
}

func FuzzGitLog(f *testing.F) {
	f.Add("\x00abc\ndef\n1778576400\nowner\no@example.com\nRevert \"x\"\nThis reverts commit abcdef1.\n\n_codex-gpt-5 on behalf of owner_\x00\na.go\x00b.go\x00")
	f.Fuzz(func(t *testing.T, log string) {
		events, _ := parseLog(bufio.NewReader(strings.NewReader(log)))
		for _, e := range events {
			if len(e.Files) > e.Size || (e.Kind == telemetry.Revert) != (telemetry.IsRevert(e.Subject) && e.Kind != telemetry.Merge) {
				t.Errorf("got %+v", e)
			}
		}
	})
}
