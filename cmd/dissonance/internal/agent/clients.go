package agent

import (
	"cmp"
	"os"
	"path/filepath"
)

// A client is a coding agent whose settings can name dissonance.
type client struct {
	name, title string
	// hooks and servers are the files that hold its hooks and its MCP servers.
	hooks, servers string
	// guarded matches the tools that the guard can read.
	guarded string
	// off is how its settings turn every hook off.
	off string
	// next is what the user must do once it is connected.
	next string
}

func clients() []client {
	home, _ := os.UserHomeDir() // without one, only the variables below say where the files are
	claude, codex := os.Getenv("CLAUDE_CONFIG_DIR"), cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	return []client{{
		name: "claude", title: "Claude Code",
		hooks:   absolute(filepath.Join(cmp.Or(claude, filepath.Join(home, ".claude")), "settings.json")),
		servers: absolute(filepath.Join(cmp.Or(claude, home), ".claude.json")),
		guarded: "Bash|Monitor|Read|Grep|Edit|MultiEdit|Write|NotebookEdit",
		off:     `"disableAllHooks":true`,
		next:    "Start Claude Code again; /hooks and /mcp then list dissonance.",
	}, {
		name: "codex", title: "Codex",
		hooks:   absolute(filepath.Join(codex, "hooks.json")),
		servers: absolute(filepath.Join(codex, "config.toml")),
		guarded: "Bash|apply_patch",
		off:     "hooks=false",
		next:    "Start Codex again and trust the three hooks under /hooks: until then it skips them, the guard too.",
	}}
}
