package main

import "testing"

func TestDaemonScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/daemon", nil)
}
