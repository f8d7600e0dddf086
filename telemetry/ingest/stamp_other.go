//go:build !linux && !darwin

package ingest

import "io/fs"

// changeStamp is not known here, so a file goes by its size and the time that it gives for its last write.
func changeStamp(fs.FileInfo) int64 { return 0 }
