package rules

import (
	"testing"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/project"
)

func TestAMomentIsJudgedByTheRulesOfItsTime(t *testing.T) {
	const rule = "Never edit `gen/`."
	edit := func(day int) check.Commit {
		return check.Commit{Time: monday.AddDate(0, 0, day), Patch: project.Patch{Commit: "abc", Changes: []project.Change{{Path: "gen/api.go"}}}}
	}
	for name, c := range map[string]struct {
		before, after []string
		want          int
	}{
		"new":                  {[]string{"AGENTS.md", "Be kind."}, nil, 1},
		"reworded":             {[]string{"AGENTS.md", "Do not modify `gen/`."}, nil, 2},
		"once a preference":    {[]string{"AGENTS.md", "Never edit `gen/` unless you must."}, nil, 1},
		"moved here":           {[]string{"CLAUDE.md", rule}, nil, 2},
		"copied from one file": {[]string{"CLAUDE.md", rule}, []string{"CLAUDE.md", rule}, 1},
	} {
		states := project.States{shop(time.Time{}, c.before...), shop(monday.AddDate(0, 0, 2), append(c.after, "AGENTS.md", rule)...)}
		evaluator := check.NewEvaluator(check.History{States: states, Commits: []check.Commit{edit(1), edit(3)}})
		if v := NewReader(states, nil, evaluator).Judge(monday, monday.AddDate(0, 0, 7))[0]; v.File != "AGENTS.md" || v.Breaks() != c.want {
			t.Errorf("%s: %s has %d breaks, want %d", name, v.File, v.Breaks(), c.want)
		}
	}
}
