package main

import (
	"cmp"
	"runtime/debug"
)

// version is set by the linker in a release.
var version string

// programVersion is the release's, or else what the Go tool noted of the checkout.
func programVersion() string {
	noted := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		noted = cmp.Or(info.Main.Version, noted)
	}
	return cmp.Or(version, noted)
}
