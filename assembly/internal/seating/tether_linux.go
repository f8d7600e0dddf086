package seating

import (
	"os/exec"
	"syscall"
)

// tether has the kernel stop the server if this process is killed. In a group of its own, the
// server misses the terminal's interrupt, which would otherwise look like a model's failure.
func tether(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM, Setpgid: true}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
}
