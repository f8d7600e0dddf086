package daemon

import (
	"reflect"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// releaseCode unmaps the pages of the program's code, most of which ran once, at the start or in
// the last assembly. They are never written, so the kernel maps them again from the file as they are needed.
func releaseCode() {
	self, err := procfs.Self()
	if err != nil {
		return
	}
	mappings, _ := self.ProcMaps() // without them the pages only stay
	here := reflect.ValueOf(releaseCode).Pointer()
	for _, m := range mappings {
		if m.StartAddr <= here && here < m.EndAddr && m.Inode != 0 && !m.Perms.Write {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_DONTNEED)
		}
	}
}
