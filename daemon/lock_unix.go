//go:build unix

package daemon

import (
	"errors"
	"os"
	"syscall"
)

func tryLock(file *os.File, exclusive bool) error {
	kind := syscall.LOCK_SH
	if exclusive {
		kind = syscall.LOCK_EX
	}
	err := syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}
