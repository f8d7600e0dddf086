package daemon

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"dissonance/telemetry/blackboard"
)

// The daemon holds the system's lock on a file beside the blackboard. That lock ends with the
// process however it dies, and outlasts any sleep, which no lease in the database could do.

var errLocked = errors.New("the lock is held")

// lockPatience outlasts the moment for which [isLocked] holds the lock.
const lockPatience = 500 * time.Millisecond

func lockPath(board *blackboard.Board) (string, error) {
	path, err := filepath.EvalSymlinks(board.Path())
	return path + ".lock", err
}

// lock takes the blackboard's daemon lock, which lasts until the file is closed.
func lock(board *blackboard.Board) (*os.File, error) {
	path, err := lockPath(board)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(lockPatience)
	for err = tryLock(file, true); errors.Is(err, errLocked) && time.Now().Before(deadline); err = tryLock(file, true) {
		time.Sleep(lockPatience / 20)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func isLocked(board *blackboard.Board) (bool, error) {
	path, err := lockPath(board)
	if err != nil {
		return false, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	if err = tryLock(file, false); errors.Is(err, errLocked) {
		return true, nil
	}
	return false, err
}
