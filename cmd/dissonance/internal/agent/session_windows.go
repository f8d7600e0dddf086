package agent

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// ownSession lets a process outlive the agent's process group and console.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}
