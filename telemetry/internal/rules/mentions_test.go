package rules

import (
	"testing"

	"dissonance/telemetry/internal/check/shell"
)

func TestOnlyWhatCanBeNothingElseIsATask(t *testing.T) {
	for line, want := range map[string]string{
		"mise run deploy": "deploy", "mise lint:full": "lint:full", "mise tool-stub": "", "npm run docs": "docs", "pnpm docs": "", "pnpm run docs": "docs",
	} {
		if got := taskName(shell.Parse(line, "")[0]); got != want {
			t.Errorf("%s asks for the task %q, want %q", line, got, want)
		}
	}
}
