package ingest

import (
	"io/fs"
	"syscall"
)

// changeStamp is when the file was last changed in any way, which no program can set.
func changeStamp(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctimespec.Nano()
	}
	return 0
}
