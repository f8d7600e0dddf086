package e2e

import "golang.org/x/sys/unix"

// scratchInMemory names a folder in memory that can hold the tests' homes and run their scripts, if there is one.
// A fifth of the suite's time otherwise goes on flushing blackboards to disk.
func scratchInMemory() (folder string, ok bool) {
	const shared, room = "/dev/shm", 2 << 30
	var stat unix.Statfs_t
	err := unix.Statfs(shared, &stat)
	return shared, err == nil && stat.Flags&(unix.ST_NOEXEC|unix.ST_RDONLY) == 0 && stat.Bavail*uint64(stat.Bsize) >= room
}
