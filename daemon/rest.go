package daemon

import "time"

// restAfter is how long the daemon waits for more work before it hands back its heap. The runtime would
// keep what a large import took for minutes, and it may be a week until that is needed again.
const restAfter = time.Second

// restSoon has the daemon rest unless more work comes first.
func (d *daemon) restSoon() { d.idle.Reset(restAfter) }
