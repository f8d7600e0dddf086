// Package agent meets coding agents where they work: it answers their hooks, guards their
// tool calls, serves them over MCP, and adds all three to their settings.
//
// It has no way to decide: no chain of imports leads from here to package ratify.
package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Paths are the blackboard, the settings and a folder in the project, as the command line gave them.
type Paths struct{ DB, Config, Project string }

// A payload is what Claude Code or Codex writes to a hook's standard input.
type payload struct {
	Event string `json:"hook_event_name"`

	Session            string          `json:"session_id"`
	Call               string          `json:"tool_use_id"`
	Transcript         string          `json:"transcript_path"`
	SubagentTranscript string          `json:"agent_transcript_path"`
	Dir                string          `json:"cwd"`
	Tool               string          `json:"tool_name"`
	ToolInput          json.RawMessage `json:"tool_input"`
}

// readPayload returns at the end of the object, whether or not the stream is then closed.
func readPayload(in io.Reader) (p payload, err error) {
	const longest = 64 << 20
	if err := json.NewDecoder(io.LimitReader(in, longest)).Decode(&p); err != nil {
		return p, fmt.Errorf("standard input is not a hook's JSON payload: %w", err)
	}
	return p, nil
}

// projectOf is the folder that was named, or else the one that the agent started in, or else the one that it is in.
func (paths Paths) projectOf(p payload) string {
	for _, dir := range []string{os.Getenv("CLAUDE_PROJECT_DIR"), p.Dir} {
		if info, err := os.Stat(dir); paths.Project == "." && err == nil && info.IsDir() {
			return dir
		}
	}
	return paths.Project
}

// detach starts another command of this program and leaves it, so that no agent waits on
// the blackboard. Input must fit in a pipe's buffer.
func (paths Paths) detach(p payload, input []byte, args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, slices.Concat([]string{"--db", paths.DB, "--config", paths.Config, "--project", paths.projectOf(p)}, args)...)
	cmd.SysProcAttr = ownSession()
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer pipe.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = pipe.Write(input)
	return err
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
