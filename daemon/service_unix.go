//go:build unix

package daemon

import "context"

// hosted runs the daemon as it is: systemd and launchd speak to it by signals.
func hosted(ctx context.Context, run func(context.Context) error) error { return run(ctx) }
