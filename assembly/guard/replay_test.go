package guard

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// TestReplay reads every shell command under a folder of transcripts and hook payloads, and logs each denial.
// The folder is DISSONANCE_TEST_COMMANDS, or else testdata and any outside samples, in which nothing is to be denied.
func TestReplay(t *testing.T) {
	given := os.Getenv("DISSONANCE_TEST_COMMANDS")
	commands := commandsUnder(t, cmp.Or(given, "testdata"))
	const samples = "../../../shared/samples"
	if _, err := os.Stat(samples); err == nil && given == "" {
		maps.Copy(commands, commandsUnder(t, samples))
	}
	var denied []string
	for script, cwd := range commands {
		p := Policy{Dir: cwd, Repository: cwd, Home: "/home/dev", Hooks: []string{"/home/dev/.claude/settings.json"}}
		if denial, ok := p.Check(Action{Script: script}); ok {
			denied = append(denied, denial.Rule)
			t.Logf("%s: %.200q in %.400q", denial.Rule, denial.Text, script)
		}
	}
	t.Logf("%d of %d distinct commands are denied", len(denied), len(commands))
	if len(commands) == 0 || given == "" && len(denied) > 0 {
		t.Errorf("of %d commands, these are denied: %v", len(commands), denied)
	}
}

// commandsUnder maps each command to its working directory.
func commandsUnder(t *testing.T, dir string) map[string]string {
	commands := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(filepath.Ext(path), ".json") {
			return err
		}
		text, err := os.ReadFile(path)
		gjson.ForEachLine(string(text), func(value gjson.Result) bool {
			collect(value, "/home/dev/app", commands)
			return true
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return commands
}

func collect(value gjson.Result, cwd string, commands map[string]string) {
	cwd = cmp.Or(value.Get("cwd").Str, cwd)
	var script string
	switch arguments := gjson.Parse(value.Get("arguments").Str); cmp.Or(value.Get("tool_name").Str, value.Get("name").Str) {
	case "Bash", "run_shell_command":
		script = cmp.Or(value.Get("tool_input.command").Str, value.Get("input.command").Str, value.Get("args.command").Str)
	case "shell", "shell_command", "exec_command":
		script = cmp.Or(arguments.Get("command.2").Str, arguments.Get("command").Str, arguments.Get("cmd").Str)
	case "exec": // Codex calls its shell from JavaScript
		if _, call, ok := strings.Cut(value.Get("input").Str, "exec_command({cmd:"); ok {
			script = gjson.Parse(call).Str
		}
	}
	if script != "" {
		commands[script] = cwd
	}
	value.ForEach(func(_, inner gjson.Result) bool {
		if inner.Type == gjson.JSON {
			collect(inner, cwd, commands)
		}
		return true
	})
}
