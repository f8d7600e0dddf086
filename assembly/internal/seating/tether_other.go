//go:build !linux && !windows

package seating

import (
	"os/exec"
	"syscall"
)

// tether stops the server gently, so that it stops its runners. It stays in
// this process's group, and so ends with the terminal at the latest.
func tether(command *exec.Cmd) {
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
}
