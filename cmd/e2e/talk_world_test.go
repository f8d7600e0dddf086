package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// converse writes a Claude Code conversation in the week of [troubledUntil], so many hours into it. Each
// move is "say TEXT", "edit PATH" or "run COMMAND", a minute after the one before.
func (w *world) converse(id string, hour int, moves ...string) {
	w.t.Helper()
	var lines strings.Builder
	at := time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC)
	quoted := func(text string) []byte {
		encoded, _ := json.Marshal(text)
		return encoded
	}
	for i, move := range moves {
		at = at.Add(time.Minute)
		name := fmt.Sprintf("%s-%02d", id, i)
		row := func(kind, message string) {
			fmt.Fprintf(&lines, `{"parentUuid":null,"type":%q,"uuid":%q,"sessionId":%q,"cwd":%s,"gitBranch":"work","timestamp":%q,"message":%s}`+"\n",
				kind, kind+name, id, quoted(w.Repo), at.Format(time.RFC3339), message)
		}
		call := func(tool, field, value string) {
			row("assistant", fmt.Sprintf(`{"id":"msg-%s","model":"claude-opus-4-6","content":[{"type":"tool_use","id":"toolu-%[1]s","name":%q,"input":{%q:%s}}]}`, name, tool, field, quoted(value)))
			row("user", fmt.Sprintf(`{"content":[{"type":"tool_result","tool_use_id":"toolu-%s","content":"ok"}]}`, name))
		}
		switch verb, rest, _ := strings.Cut(move, " "); verb {
		case "say":
			row("user", fmt.Sprintf(`{"content":%s}`, quoted(rest)))
		case "edit":
			call("Edit", "file_path", w.Repo+"/"+rest)
		case "run":
			call("Bash", "command", rest)
		}
	}
	w.Write(".claude/projects/shop/"+id+".jsonl", lines.String())
}

// The reports of [world.naggingWeek]. The last is about a toy, and no failure of the project's.
var naggings = []string{"the tests are failing again", "fix the failing tests please", "unit tests fail on the cart", "tests are broken", "the smoke test fails to light the toy volcano"}

// naggingWeek has five conversations in which agents commit without testing and are told so, and two in which no harm follows.
func (w *world) naggingWeek() *world {
	w.t.Helper()
	for i, report := range naggings {
		w.converse(fmt.Sprint("nagged-", i), 20*i, "say "+[]string{"show prices in euros", "rename the basket page", "why is checkout slow", "draw the logo larger", "list the open orders"}[i],
			"edit cart/total.go", fmt.Sprintf("run git commit -m 'step %d'", i), "say "+report, "edit cart/total.go", "run go test ./...", "run git commit -m mended", "run git push")
	}
	for i := range 2 {
		w.converse(fmt.Sprint("calm-", i), 110+20*i, "say sort the shelves by colour", "edit shelf/sort.go", fmt.Sprintf("run git commit -m 'harmless %d'", i), "run go test ./...", "run git push")
	}
	return w
}
