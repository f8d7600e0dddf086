package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestMain keeps every test, and the git that it runs, away from the transcripts of whoever runs them.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "dissonance-home")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	for _, name := range Variables() {
		_ = os.Unsetenv(name)
	}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

func TestVariablesNamesAllThatDiscoveryReads(t *testing.T) {
	sources, err := filepath.Glob("*.go")
	check(t, err)
	read := 0
	for _, source := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		text, err := os.ReadFile(source)
		check(t, err)
		for _, m := range regexp.MustCompile(`(?:Getenv|LookupEnv)\("?(\w+)`).FindAllStringSubmatch(string(text), -1) {
			read++
			if !slices.Contains(Variables(), m[1]) {
				t.Errorf("%s reads %s, which the service would not have", source, m[1])
			}
		}
	}
	if read == 0 {
		t.Error("no variable is read")
	}
}
