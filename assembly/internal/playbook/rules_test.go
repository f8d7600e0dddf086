package playbook

import (
	"strings"
	"testing"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

func TestAPackageIsSetAgainstTheWrittenRules(t *testing.T) {
	lint := telemetry.Check{Kind: "run-before", Commands: []string{"make lint"}}
	evidence := run.Evidence{
		Rules: AppendRules(nil, "AGENTS.md", "# Style\n\n- Keep every public function shorter than forty lines.\n"),
		Written: []telemetry.WrittenRule{
			{File: "AGENTS.md", Line: 7, Checks: []telemetry.Check{lint}},
			{File: "docs/git.md", Line: 2, Checks: []telemetry.Check{{Kind: "never-run", Commands: []string{"npm test"}}}},
		},
	}
	for _, c := range []struct {
		change string
		checks []telemetry.Check
		want   string
	}{
		{"Always run `make lint` before you commit.", nil, "This only repeats AGENTS.md:7"},
		{"Keep every public function shorter than forty lines!", nil, "This only repeats AGENTS.md:3"},
		{"Use `npm test -- cart` to try one folder.", nil, "This contradicts docs/git.md:2"},
		{"Leave the linter to CI.", []telemetry.Check{{Kind: "never-run", Commands: []string{"make lint"}}}, "This contradicts AGENTS.md:7"},
		{"Always run `make lint` before you commit.", []telemetry.Check{lint}, ""},
		{"Run `make lint` and `make test` before you commit.", nil, ""},
		{"Do not run `npm test` twice.", nil, ""},
	} {
		var p Proposal
		p.Action, p.Change, p.Checks = run.AddRule, c.change, c.checks
		found := alreadyARule(p, evidence)
		if c.want == "" && len(found) > 0 || c.want != "" && (len(found) != 1 || !found[0].Refutes || found[0].Severity != run.Major || !strings.HasPrefix(found[0].Text, c.want)) {
			t.Errorf("%q: got %+v, want %q", c.change, found, c.want)
		}
	}
}
