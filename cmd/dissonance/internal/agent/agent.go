// Package agent meets coding agents where they work: it answers their hooks, guards their
// tool calls, serves them over MCP, and adds all three to their settings.
//
// It has no way to decide: no chain of imports leads from here to package ratify.
package agent

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Paths are the blackboard, the settings and a folder in the project, as the command line gave them.
type Paths struct{ DB, Config, Project string }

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
