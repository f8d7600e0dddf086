//go:build !linux

package daemon

// releaseCode leaves it to the system to page out code that is not running.
func releaseCode() {}
