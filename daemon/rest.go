package daemon

import (
	"runtime/debug"
	"time"
)

const restAfter = time.Second

// restSoon has the daemon rest unless more work comes first.
func (d *daemon) restSoon() { d.idle.Reset(restAfter) }

// rest hands back memory, which an idle runtime is slow to do. It may be a week until it is needed again.
func rest() {
	debug.FreeOSMemory()
	releaseCode()
}
