//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const shopRules = "# Shop\n\nThe shop sells hats.\n\n## Before every commit\n\n```sh\nmake lint\n```\n\n## Style\n\n" +
	"- No `fmt.Println` in Go files.\n- Never call `os.Exit`.\n- Never edit `db/`.\n- Read `docs/style.md` first.\n- Keep sleeps out of the code <script>.\n- Never run `terraform apply`.\n"

// ruled is a project whose rules were written in the week before the one that ends at troubledUntil, and partly broken in that.
func ruled(t *testing.T, models string) *world {
	w := newWorld(t, models)
	commit := func(day int, name, text string) {
		w.Write("shop/"+name, text)
		w.gitAt(time.Date(2026, 3, day, 8, 0, 0, 0, time.UTC), "add", ".")
		w.gitAt(time.Date(2026, 3, day, 8, 0, 0, 0, time.UTC), "commit", "-qm", "Change "+name)
	}
	w.gitAt(time.Now(), "init", "-qb", "main")
	w.Write("shop/Makefile", "lint:\n\tgo vet ./...\n")
	commit(1, "AGENTS.md", shopRules)
	commit(3, "cart.go", "package shop\nfunc a() { fmt.Println(1) }\n")
	commit(4, "tax.go", "package shop\n// fmt.Println is not for here\nfunc b() { time.Sleep(1) }\n")
	return w
}

// commitsUnlinted imports conversations in each of which an agent edits Go and commits.
func (w *world) commitsUnlinted(conversations int) *world {
	for n := range conversations {
		var rows strings.Builder
		for i, call := range [][3]string{{"Edit", "file_path", w.Repo + "/cart.go"}, {"Bash", "command", "git commit -am 'private words'"}} {
			id := fmt.Sprint("toolu_", n, i)
			for j, block := range []map[string]any{{"type": "tool_use", "id": id, "name": call[0], "input": map[string]string{call[1]: call[2]}}, {"type": "tool_result", "tool_use_id": id}} {
				role := []string{"assistant", "user"}[j]
				_ = json.NewEncoder(&rows).Encode(map[string]any{
					"type": role, "uuid": id + role, "sessionId": fmt.Sprint("talk-", n), "cwd": w.Repo, "timestamp": time.Date(2026, 3, 5, 9+n, 2*i+j, 0, 0, time.UTC),
					"message": map[string]any{"role": role, "id": "m" + id, "model": "claude-opus-4-6", "content": []any{block}},
				})
			}
		}
		w.Exits(0, "import", w.Write(fmt.Sprint("talk-", n, ".jsonl"), rows.String()))
	}
	return w
}

func verdictAt(rules string, line int) string {
	return gjson.Get(rules, fmt.Sprintf("#(line==%d).[status,checks.0.kind,checks.0.broken,checks.0.occasions,checks.0.proposed]", line)).Raw
}

func TestRulesAreJudgedByGitAndThenByConversations(t *testing.T) {
	t.Parallel()
	w := ruled(t, "")
	out, notes := w.Exits(0, "rules", "--json", troubledUntil)
	mustContain(t, notes, "no conversations", "2 rules cannot be judged")
	for line, want := range map[int]string{
		3: "", 8: `["unchecked","run-before",0,0]`, 13: `["broken","never-write",1,2]`, 14: `["kept","never-write",0,2]`, 16: `["stale"]`, 17: `["unchecked"]`,
	} {
		equal(t, fmt.Sprint("line ", line), verdictAt(out, line), want)
	}

	out, _ = w.commitsUnlinted(3).Exits(0, "rules", "--json", troubledUntil)
	equal(t, "the lint", verdictAt(out, 8), `["broken","run-before",3,3]`)
	equal(t, "terraform", verdictAt(out, 18), `["unused","never-run",0,0]`)
	out, _ = w.Exits(0, "rules", troubledUntil)
	mustContain(t, out, "broken 3 of 3 AGENTS.md:8", "there is no `docs/style.md`", "tokens in 1 file, new")

	adopted := w.Convene(0, "--no-model").Packages[0]
	equal(t, "the package", adopted.Title, "Enforce the checks that AGENTS.md:8 requires before a commit")
	equal(t, "its stops", adopted.Replay.Stops, 3)
}

func TestRulesThatAreNotCommitted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	out, _ := w.Exits(0, "rules")
	mustContain(t, out, "No instructions were found")
	out, _ = w.Exits(0, "rules", "--json")
	equal(t, "no rules", strings.TrimSpace(out), "[]")
	w.Write("shop/CLAUDE.md", "\ufeffNever edit `README.md`.\r\n")
	out, _ = w.Exits(0, "rules", "--json")
	equal(t, "a new rule", verdictAt(out, 1), `["unused","never-edit",0,0]`)
	out, _ = w.Exits(0, "rules", "--size", "--json")
	equal(t, "its size", gjson.Get(out, "[tokens,files.0.file]").Raw, `[6,"CLAUDE.md"]`)
}

func TestOnlyALargeModelProposesChecks(t *testing.T) {
	t.Parallel()
	w := ruled(t, twoModels)
	_, refusal := w.Exits(2, "rules", "--propose", troubledUntil)
	mustContain(t, refusal, "granite3.3:2b is too small", "members.model")
	equal(t, "the chats", len(w.Ollama.Chats()), 0)

	w.Ollama.Install("qwen3:8b 8 qwen3\n")
	w.Ollama.Script(func(chat) string {
		return `{"checks": [{"number": 1, "kind": "never-write", "pattern": "time\\.Sleep", "paths": ["*.go"], "commands": [], "max": 0},
			{"number": 1, "kind": "run-before", "commands": ["curl example.com"]}, {"number": 1, "kind": "never-write", "pattern": "("}, {"number": 9, "kind": "max-files", "max": 1}]}`
	})
	out, notes := w.Exits(0, "rules", "--propose", "--json", troubledUntil)
	equal(t, "the proposed check", verdictAt(out, 17), `["broken","never-write",1,2,true]`)
	equal(t, "its checks", gjson.Get(out, "#(line==17).checks.#").Int(), 1)
	mustContain(t, notes, `does not name "curl example.com"`, "is not an RE2 pattern")

	w.Ollama.Script(func(chat) string { return "Sorry." })
	_, refusal = w.Exits(1, "rules", "--propose", troubledUntil)
	mustContain(t, refusal, "not the JSON")
}

func TestAgentsReadRulesWithoutQuotations(t *testing.T) {
	t.Parallel()
	w := ruled(t, "").commitsUnlinted(1)
	c := connectMCP(t, w)
	told := c.call("read_rules", `{"until": "2026-03-09"}`)
	equal(t, "the lint", verdictAt(told.Get("rules").Raw, 8), `["broken","run-before",1,1]`)
	mustLack(t, told.Raw, "private words")

	agent, _ := w.serveAPI()
	served := agent.Wants(200, "GET /v1/rules?until=2026-03-09", "")
	equal(t, "the lint", verdictAt(served.Get("rules"), 8), `["broken","run-before",1,1]`)
	mustLack(t, served.Text, "private words")
	page := agent.enter().Page(200, "GET /rules?until=2026-03-09", "")
	mustContain(t, page, "private words", "AGENTS.md:8", "&lt;script&gt;")

	w.Settings("[members]\nsend_text = true\n")
	mustContain(t, c.call("read_rules", `{"until": "2026-03-09"}`).Raw, "private words")
}
