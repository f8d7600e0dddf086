package ingest

import (
	"os"
	"path/filepath"
)

// Variables names those of the environment, beside the home folder, that say where agents keep their transcripts.
// A process that is to find the same ones needs them all.
func Variables() []string {
	return []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "CURSOR_DATA_DIR", "OPENCODE_DB",
		"VSCODE_APPDATA", "VSCODE_PORTABLE", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA",
	}
}

// inEach lists what has this name in each folder of dir, and the JSON Lines files in dir itself.
// The rest of those folders, which may be large, is then never walked.
func inEach(dir, name string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most people use few of the harnesses
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) != ".jsonl" {
			path = filepath.Join(path, name)
		}
		if exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// namedIn lists what is in dir under a name that fits a pattern. Unlike a glob, it takes dir as it is spelt.
func namedIn(dir, pattern string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if fits, _ := filepath.Match(pattern, entry.Name()); fits {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
