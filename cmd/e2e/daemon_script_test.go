package e2e

import "testing"

func TestDaemonScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/daemon", nil)
}
