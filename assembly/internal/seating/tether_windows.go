package seating

import (
	"os/exec"
	"strconv"
)

// tether stops the server with its runners, which Windows would otherwise leave holding their memory.
func tether(command *exec.Cmd) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}
