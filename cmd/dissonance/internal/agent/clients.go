package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/configs"
)

// A client is a coding agent whose settings can name dissonance.
type client struct {
	name, title string
	// hooks and servers are the files that hold its hooks and its MCP servers. They may be one.
	hooks, servers string
	// shared are the files of a project that may hold hooks too.
	shared []string
	// events are its names for the moments at which hooks run.
	events events
	// changing matches the tools that run commands or change files, and guarded all that the guard can read.
	changing, guarded string
	// flat is the key of a hook's command, where each hook has its own matcher and is in no group.
	flat string
	// commented is set if its files may hold comments.
	commented bool
	// server has what its MCP server is given besides a command.
	server stdioServer
	// off is how its settings turn every hook off, in the object offIn if that is named. Switches is a further file that may.
	off, offIn, switches string
	// next is what the user must do once it is connected.
	next string
}

// events that a client has no use for are empty. One with a hook after a call cannot warn the agent ahead of it.
type events struct{ start, before, after, failed, end string }

// The clients whose payloads or replies are their own.
const (
	cursor  = "cursor"
	copilot = "copilot"
)

// hour is in milliseconds. A critique may outlast a client's own limit on a tool.
const hour = 3_600_000

func clients() []client {
	return []client{claudeClient(), codexClient(), cursorClient(), copilotClient(), geminiClient()}
}

func clientNamed(name string) (client, bool) {
	all := clients()
	if i := slices.IndexFunc(all, func(c client) bool { return c.name == strings.ToLower(name) }); i >= 0 {
		return all[i], true
	}
	return client{}, false
}

// Clients lists the names that [Connect] takes.
func Clients() (names []string) {
	for _, c := range clients() {
		names = append(names, c.name)
	}
	return names
}

// folder is the one that a variable names, or else that one in the user's home.
func folder(variable, inHome string) string {
	home, _ := os.UserHomeDir() // without one, only the variable says where the files are
	return absolute(cmp.Or(os.Getenv(variable), filepath.Join(home, inHome)))
}

func claudeClient() client {
	return client{
		name: "claude", title: "Claude Code",
		hooks:    filepath.Join(folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
		servers:  filepath.Join(folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
		shared:   []string{".claude/settings.json", ".claude/settings.local.json"},
		events:   events{start: "SessionStart", before: "PreToolUse", end: "SessionEnd"},
		changing: "Bash|Edit|Write", guarded: "Bash|Monitor|Read|Grep|Edit|MultiEdit|Write|NotebookEdit",
		off:  `"disableAllHooks":true`,
		next: "Start Claude Code again; /hooks and /mcp then list dissonance.",
	}
}

func codexClient() client {
	dir := folder("CODEX_HOME", ".codex")
	return client{
		name: "codex", title: "Codex",
		hooks: filepath.Join(dir, "hooks.json"), servers: filepath.Join(dir, "config.toml"),
		shared:   []string{".codex/hooks.json"},
		events:   events{start: "SessionStart", before: "PreToolUse", end: "SessionEnd"},
		changing: "Bash|apply_patch", guarded: "Bash|apply_patch",
		off: "hooks=false", switches: filepath.Join(dir, "config.toml"),
		next: "Start Codex again and trust the three hooks under /hooks: until then it skips them, the guard too.",
	}
}

func cursorClient() client {
	dir := folder("", ".cursor")
	return client{
		name: cursor, title: "Cursor",
		hooks: filepath.Join(dir, "hooks.json"), servers: filepath.Join(dir, "mcp.json"),
		shared:   []string{".cursor/hooks.json"},
		events:   events{"sessionStart", "preToolUse", "postToolUse", "postToolUseFailure", "sessionEnd"},
		changing: "Shell|Write|StrReplace|Delete", guarded: "Shell|Read|Grep|Write|StrReplace|Delete",
		flat:   "command",
		server: stdioServer{Env: map[string]string{"CURSOR_PROJECT_DIR": "${workspaceFolder}"}}, // it starts the user's servers outside the project
		next:   "Start Cursor again; its settings then list dissonance under Hooks and MCP.",
	}
}

func copilotClient() client {
	dir := folder("COPILOT_HOME", ".copilot")
	return client{
		name: copilot, title: "Copilot CLI",
		hooks: filepath.Join(dir, "hooks", "dissonance.json"), servers: filepath.Join(dir, "mcp-config.json"),
		shared:   []string{".github/hooks/dissonance.json"},
		events:   events{start: "sessionStart", before: "preToolUse", after: "postToolUse", end: "sessionEnd"},
		changing: "bash|create|edit|str_replace_editor|apply_patch", guarded: "bash|view|grep|rg|create|edit|str_replace_editor|apply_patch",
		flat:   "bash",
		server: stdioServer{Tools: []string{"*"}, Timeout: hour},
		off:    `"disableAllHooks":true`, switches: filepath.Join(dir, "settings.json"),
		next: "Start Copilot CLI again; /mcp then lists dissonance. Undo this before you remove the program: Copilot CLI denies a call whose hook fails.",
	}
}

func geminiClient() client {
	settings := filepath.Join(folder("GEMINI_CLI_HOME", ""), ".gemini", "settings.json")
	return client{
		name: "gemini", title: "Gemini CLI",
		hooks: settings, servers: settings, commented: true,
		shared:   []string{".gemini/settings.json"},
		events:   events{start: "SessionStart", before: "BeforeTool", after: "AfterTool", end: "SessionEnd"},
		changing: "run_shell_command|write_file|replace", guarded: "run_shell_command|read_file|read_many_files|grep_search|write_file|replace",
		server: stdioServer{Timeout: hour},
		off:    `"enabled":false`, offIn: "hooksConfig",
		next: "Start Gemini CLI again; /hooks and /mcp then list dissonance.",
	}
}

// turnedOff names the file that turns the client's hooks off, if one does.
func (c client) turnedOff(hooks string) string {
	for _, file := range []string{hooks, c.switches} {
		if c.off != "" && c.turnsHooksOff(readSettings(file)) {
			return file
		}
	}
	return ""
}

func (c client) turnsHooksOff(settings string) bool {
	if c.offIn != "" {
		return strings.Contains(newDocument(settings).get(c.offIn).Raw, c.off)
	}
	for line := range strings.Lines(settings) {
		if strings.HasPrefix(strings.TrimLeft(strings.Join(strings.Fields(line), ""), "{"), c.off) {
			return true
		}
	}
	return false
}

func readSettings(file string) string {
	text, _ := configs.ReadFile(file, longestSettings) // one that cannot be read sets nothing
	return strings.TrimPrefix(string(text), byteOrderMark)
}

// longestSettings is for a client's own files, one of which may keep each project's history.
const longestSettings = 256 << 20
