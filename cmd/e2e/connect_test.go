package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

const (
	claudeHooks, claudeServers   = ".claude/settings.json", ".claude/.claude.json"
	codexHooks, codexServers     = ".codex/hooks.json", ".codex/config.toml"
	cursorHooks, cursorServers   = ".cursor/hooks.json", ".cursor/mcp.json"
	copilotHooks, copilotServers = ".copilot/hooks/dissonance.json", ".copilot/mcp-config.json"
	geminiSettings               = ".gemini/settings.json"
)

func (w *world) homeFile(name string) string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.Home, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(text)
}

func TestConnectIsUndoneByteForByte(t *testing.T) {
	t.Parallel()
	const own = "{\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint && echo dissonance guard\"}]}\n\t\t]\n\t},\n\t\"a\": \"\\u00e9<\"\n}\n"
	const config = "# mine\nmodel = \"gpt-5\" # why\n\n[mcp_servers.docs]\ncommand = 'docs'\nnote = '''\n[mcp_servers.dissonance]\n'''\n# last"
	for _, test := range []struct{ client, file, text string }{
		{"claude", claudeHooks, own},
		{"claude", claudeServers, "\ufeff{\r\n  \"n\": 12345678901234567890,\r\n  \"mcpServers\": {\r\n    \"docs\": {}\r\n  }\r\n}"},
		{"codex", codexHooks, `{"hooks":{"Stop":[]}}`},
		{"codex", codexServers, config},
		{"codex", codexServers, "\ufeff" + strings.ReplaceAll(config+"\n", "\n", "\r\n")},
		{"codex", codexServers, ""},
		{"cursor", cursorHooks, `{"version": 1, "hooks": {}}`},
		{"cursor", cursorHooks, "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [{\"command\": \"./audit.sh\"}]\n  }\n}\n"},
		{"copilot", copilotServers, `{"mcpServers": {"docs": {}}}`},
		{"gemini", geminiSettings, "// mine\r\n{\r\n\t/* a */ \"hooks\": {\r\n\t\t// none yet\r\n\t},\r\n\t\"url\": \"https://example.com\" // why\r\n}\r\n// last"},
		{"gemini", geminiSettings, "{\"a\": 1 // why\n}"},
		{"gemini", geminiSettings, "{\n  \"a\": 1,\n}"},
	} {
		w := newWorld(t, "")
		w.Write(test.file, test.text)
		w.Exits(0, "connect", test.client, "--yes")
		connected := w.homeFile(test.file)
		mustContain(t, connected, w.DB)
		if strings.Contains(test.text, "\r\n") {
			equal(t, "the bare line ends", strings.Count(connected, "\n"), strings.Count(connected, "\r\n"))
		}
		out, _ := w.Exits(0, "connect", test.client)
		mustContain(t, out, "connected already")
		w.Exits(0, "connect", test.client, "--undo", "--yes")
		equal(t, test.file, w.homeFile(test.file), test.text)
	}
}

func TestConnectWritesCommandsThatWork(t *testing.T) {
	t.Parallel()
	for client, file := range map[string]string{"claude": claudeHooks, "codex": codexHooks} {
		w := newWorld(t, "").unrecorded()
		w.Conf = w.Write("it's $mine/settings.toml", "[guard]\nallow = ['hard-reset']")
		w.Write(file, " \n")
		w.Exits(0, "connect", client, "--yes")
		hooks := gjson.Get(w.homeFile(file), "hooks")
		equal(t, "the events", hooks.Get("@keys").Raw, `["SessionStart","PreToolUse","SessionEnd"]`)
		mustContain(t, hooks.Get("PreToolUse.0.matcher").Str, "Bash|")
		for script, code := range map[string]int{"git reset --hard": 0, "git push -f": 2} {
			cmd := exec.Command("sh", "-c", hooks.Get("PreToolUse.0.hooks.0.command").Str)
			cmd.Env, cmd.Stdin = []string{"HOME=" + w.Home}, strings.NewReader(w.toolCall("Bash", "command", script))
			_ = cmd.Run() // the exit code says how it went
			equal(t, script, cmd.ProcessState.ExitCode(), code)
		}
	}
}

func TestConnectShowsTheChangeFirst(t *testing.T) {
	t.Parallel()
	w, secret := newWorld(t, ""), "ghp_"+strings.Repeat("a1B2", 9)
	before := "{\n  \"disableAllHooks\": true,\n  \"env\": {\"TOKEN\": \"" + secret + "\"}\n}\n"
	w.Write(claudeHooks, before)
	out, errs := w.Exits(2, "connect", "claude")
	mustContain(t, out, `+ "PreToolUse": [`, `+ "mcpServers": {`)
	mustLack(t, out, secret)
	mustContain(t, errs, "--yes", "turns all hooks off")
	equal(t, "the settings", w.homeFile(claudeHooks), before)
	w.Exits(2, "connect", "emacs", "--yes")
	out, _ = w.Exits(0, "connect", "codex", "--undo")
	mustContain(t, out, "not connected")
}

func TestConnectKeepsLinksModesAndTheUsersOwnKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	target := w.Write("dotfiles/config.toml", "[mcp_servers.dissonance]\ncommand = '/old/dissonance' # moved\nargs = [\n  'mcp',\n]\n\n[mcp_servers.dissonance.env]\nA = 'b'\n\n# next\n[tui]\n")
	w.Write(codexHooks, `{"hooks": {"PreToolUse": [{"hooks": [{"command": "/old/dissonance guard", "timeout": 9}, {"command": "lint"}]}]}}`)
	if err := os.Symlink(target, filepath.Join(w.Home, codexServers)); err != nil || os.Chmod(target, 0o640) != nil {
		t.Fatal(err)
	}
	w.Exits(0, "connect", "codex", "--yes")
	var config struct {
		Servers map[string]struct{ Args []string } `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(w.homeFile("dotfiles/config.toml")), &config); err != nil {
		t.Fatal(err)
	}
	equal(t, "the arguments", strings.Join(config.Servers["dissonance"].Args, " "), "--db "+w.DB+" --config "+w.Conf+" mcp")
	mustContain(t, w.homeFile(codexServers), "# moved", "A = 'b'")
	mustLack(t, w.homeFile(codexServers)+w.homeFile(codexHooks), "/old/")
	equal(t, "the timeouts", gjson.Get(w.homeFile(codexHooks), "hooks.PreToolUse.#.hooks.0.timeout").Raw, "[9]")
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
	w.Exits(0, "connect", "codex", "--undo", "--yes")
	equal(t, "the config", strings.TrimSpace(w.homeFile("dotfiles/config.toml")), "# next\n[tui]")
	equal(t, "the hooks", w.homeFile(codexHooks), `{"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}`)
}

func TestConnectChangesNothingWhereAFileIsBroken(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ client, file, text, problem string }{
		{"claude", claudeServers, "{\n  \"a\": 1,\n}", "line 3 is not JSON"},
		{"gemini", geminiSettings, "{\n  // mine\n  \"a\" 1\n}", "line 3"},
		{"claude", claudeServers, "[]", "it is not an object"},
		{"claude", claudeServers, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"codex", codexHooks, `{"hooks": {"SessionEnd": {}}}`, "hooks.SessionEnd is not a list"},
		{"codex", codexServers, "a = 1\nmodel = gpt", "line 2 cannot be read"},
		{"codex", codexServers, "mcp_servers = { docs = { command = 'docs' } }", "a table of its own"},
	} {
		w := newWorld(t, "")
		path := w.Write(test.file, test.text)
		_, errs := w.Exits(2, "connect", test.client, "--yes")
		mustContain(t, errs, path, test.problem)
		equal(t, test.file, w.homeFile(test.file), test.text)
		beside, _ := os.ReadDir(filepath.Dir(path))
		equal(t, "the files beside it", len(beside), 1)
	}
}
