package e2e

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// TestScripts drives the real entry point with the scripts in testdata/script.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script", nil) }

type scriptCommand = func(ts *testscript.TestScript, neg bool, args []string)

// runScripts runs a folder of scripts, each in a home of its own with no Ollama in reach.
// $SHARED is the folder of outside samples, and the condition [shared] says whether it is there.
func runScripts(t *testing.T, dir string, extra map[string]scriptCommand) {
	t.Helper()
	dependOnSource(t)
	shared, err := filepath.Abs("../../../shared")
	if err != nil {
		t.Fatal(err)
	}
	commands := map[string]scriptCommand{"exits": exitsCommand, "json": jsonCommand, "capture": captureCommand}
	maps.Copy(commands, extra)
	testscript.Run(t, testscript.Params{
		Dir: dir, Cmds: commands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, "SHARED="+shared, "HOME="+home, "TZ=UTC",
				"CLAUDE_CONFIG_DIR="+filepath.Join(home, ".claude"), "CODEX_HOME="+filepath.Join(home, ".codex"),
				"OLLAMA_HOST=127.0.0.1:1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
				"GIT_AUTHOR_NAME=owner", "GIT_AUTHOR_EMAIL=owner@example.com",
				"GIT_COMMITTER_NAME=owner", "GIT_COMMITTER_EMAIL=owner@example.com")
			return os.MkdirAll(home, 0o700)
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, errors.New("unknown condition")
			}
			_, err := os.Stat(filepath.Join(shared, "samples"))
			return err == nil, nil
		},
	})
}

// exitsCommand is `exits CODE PROGRAM ARG...`: it runs the program and requires that exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// jsonCommand is `json PATH VALUE`: it compares a gjson path in the last standard output.
func jsonCommand(ts *testscript.TestScript, neg bool, args []string) {
	if got := jsonField(ts, args[0]); (got == args[1]) == neg {
		ts.Fatalf("%s is %q; compared with %q", args[0], got, args[1])
	}
}

// captureCommand is `capture NAME PATH`: it sets a variable from the last standard output.
func captureCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], jsonField(ts, args[1]))
}

func jsonField(ts *testscript.TestScript, path string) string {
	out := ts.ReadFile("stdout")
	if !json.Valid([]byte(out)) {
		ts.Fatalf("standard output is not JSON")
	}
	field := gjson.Get(out, path)
	if !field.Exists() {
		ts.Fatalf("the JSON has no %s", path)
	}
	if field.IsArray() || field.IsObject() {
		return field.Get("@ugly").Raw
	}
	return field.String()
}
