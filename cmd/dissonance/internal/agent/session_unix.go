//go:build !windows

package agent

import "syscall"

// ownSession lets a process outlive the agent's process group and terminal.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
