package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// correct writes three conversations in which a person rejects a command and says something, and the agent then runs another.
func (w *world) correct(rejected, said, then string) {
	for n := range 3 {
		call := func(id, command string) string {
			return fmt.Sprintf(`"id":"msg_%s%d","model":"claude-opus-4-6","content":[{"type":"tool_use","id":"toolu_%[1]s%[2]d","name":"Bash","input":{"command":%q}}]`, id, n, command)
		}
		result := func(id, text string, failed bool) string {
			return fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":"toolu_%s%d","is_error":%t,"content":%q}]`, id, n, failed, text)
		}
		var lines strings.Builder
		for i, row := range [][2]string{
			{"assistant", call("a", rejected)}, {"user", result("a", "The user doesn't want to proceed with this tool use.", true)},
			{"user", fmt.Sprintf(`"content":%q`, said)}, {"assistant", call("b", then)}, {"user", result("b", "done", false)},
		} {
			fmt.Fprintf(&lines, `{"type":%q,"uuid":"%d-%d","parentUuid":null,"sessionId":"talk-%[2]d","cwd":%[4]q,"timestamp":%q,"message":{%s}}`+"\n",
				row[0], n, i, w.Repo, time.Date(2026, 3, 6, n, i, 0, 0, time.UTC).Format(time.RFC3339), row[1])
		}
		w.Write(fmt.Sprintf(".claude/projects/shop/talk-%d.jsonl", n), lines.String())
	}
}

func TestAPersonsCommandReachesARuleWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	const clean = "git clean -fdx --quiet -- packages/web/.cache/bundler"
	preamble := strings.Repeat("That cache takes twenty minutes to fill again. ", 6)
	for said, want := range map[string]string{
		preamble + "Always use this instead: `" + clean + "` and then retry":                      "In this project use `" + clean + "`, not `rm -rf .cache`.",
		strings.Repeat("So slow. ", 106) + "Always use this instead: `" + clean + "`, then retry": "",
		"No, always use this instead:\n```\nrm -rf dist\nnpx babel src\n```":                      "",
		"continue": "",
	} {
		w := newWorld(t, twoModels)
		w.correct("rm -rf .cache", said, clean)
		var rules []string
		for _, p := range w.Run(0, "convene", "--no-model", untilWeek(0)).Packages {
			if !strings.Contains(p.Change, "dissonance record") { // advice on a standing condition
				rules = append(rules, p.Change)
			}
		}
		equal(t, "the rule", strings.Join(rules, "\n"), want)
	}
}
