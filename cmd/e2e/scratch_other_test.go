//go:build !linux

package e2e

func scratchInMemory() (folder string, ok bool) { return "", false }
