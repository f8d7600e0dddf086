// Package e2e tests the built command, on real SQLite, from the outside.
package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// TestMain builds the command and puts it first on PATH.
func TestMain(m *testing.M) {
	if err := withCommand(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCommand(m *testing.M) error {
	bin, err := os.MkdirTemp("", "dissonance-bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if out, err := exec.Command("go", append(buildFlags(), "-o", bin, "../dissonance")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, out)
	}
	if err := os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	if err := hurry(); err != nil {
		return err
	}
	m.Run()
	return nil
}

// hurry sets defaults that keep the cores busy, since many tests wait for a process or a disk. The flag -parallel still holds.
func hurry() error {
	if folder, ok := scratchInMemory(); ok {
		if err := os.Setenv("TMPDIR", folder); err != nil {
			return err
		}
	}
	return flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2))
}

// buildFlags builds the command with the race detector if the tests have it.
func buildFlags() []string {
	flags := []string{"build", "-buildvcs=false", "-ldflags=-w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	return flags
}

// dependOnSource lists the project's folders during a test. `go test` does not know that
// the command is built from them, and would otherwise repeat a cached result after an edit.
func dependOnSource(t testing.TB) {
	t.Helper()
	if err := listSource(); err != nil {
		t.Fatal(err)
	}
}

var listSource = sync.OnceValue(func() error {
	return filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})
