package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the bottom up. Each may import only those before it.
const layers = `
	configs
	selector
	selector/hardware
	telemetry/internal/table
	telemetry/internal/count
	telemetry/internal/shallow
	telemetry/internal/redact
	telemetry/internal/conversation
	telemetry/internal/erase
	telemetry/internal/scribe
	telemetry/internal/project
	telemetry/internal/check/shell
	telemetry/internal/check/tasks
	telemetry/internal/check
	telemetry/internal/rules
	telemetry/internal/layout
	telemetry/internal/misstep
	telemetry/internal/remark
	telemetry/internal/history
	telemetry/internal/detect
	telemetry
	telemetry/internal/git
	telemetry/internal/gitcache
	telemetry/internal/steps
	telemetry/internal/snapshot
	telemetry/internal/analysis
	telemetry/blackboard
	telemetry/ingest
	telemetry/checks
	assembly/run
	assembly/guard
	assembly/internal/llm
	assembly/internal/store
	assembly/internal/seating
	assembly/internal/ledger
	assembly/internal/amend
	assembly/internal/playbook
	assembly/internal/protocol
	assembly/internal/protocol/weekly
	assembly/internal/protocol/ondemand
	assembly/internal/protocol/rehearsal
	assembly/internal/eval
	assembly/internal/labelled
	assembly/internal/casting
	assembly
	assembly/ratify
	daemon/internal/schedule
	daemon/internal/notify
	daemon/internal/web
	daemon
	cmd/dissonance/internal/term
	cmd/dissonance/internal/granite
	cmd/dissonance/internal/setup
	cmd/dissonance/internal/agent
	cmd/dissonance
`

// eachSource calls visit with the package, path and text of each Go file that is not a test.
func eachSource(t *testing.T, visit func(pkg, path string, text []byte)) {
	t.Helper()
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path[0] == '.' {
			return err
		}
		text, err := fs.ReadFile(root, path)
		visit(filepath.ToSlash(filepath.Dir(path)), path, text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func ownImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	eachSource(t, func(pkg, path string, text []byte) {
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		imports[pkg] = slices.Clip(imports[pkg])
		for _, spec := range file.Imports {
			if own, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "dissonance/"); ok {
				imports[pkg] = append(imports[pkg], own)
			}
		}
	})
	return imports
}

func TestPackagesImportDownwards(t *testing.T) {
	order := strings.Fields(layers)
	for pkg, imports := range ownImports(t) {
		if !slices.Contains(order, pkg) {
			t.Errorf("%s has no place in the layout", pkg)
		}
		for _, imported := range imports {
			if slices.Index(order, imported) >= slices.Index(order, pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

// Whatever serves agents, or calls models, must have no way to decide.
func TestOnlyAPersonsFrontEndsReachRatify(t *testing.T) {
	imports := ownImports(t)
	known := map[string]bool{"assembly/ratify": true} // the chains of imports are too many to walk each
	var reaches func(pkg string) bool
	reaches = func(pkg string) bool {
		if _, walked := known[pkg]; !walked {
			known[pkg] = slices.ContainsFunc(imports[pkg], reaches)
		}
		return known[pkg]
	}
	allowed := []string{"assembly/ratify", "daemon/internal/web", "daemon", "cmd/dissonance"}
	for pkg := range imports {
		if reaches(pkg) && !slices.Contains(allowed, pkg) {
			t.Errorf("%s can reach ratify", pkg)
		}
	}
}

func TestOnlyRatifyWritesAProjectsFiles(t *testing.T) {
	for pkg, imports := range ownImports(t) {
		if pkg != "assembly/ratify" && slices.Contains(imports, "assembly/internal/amend") {
			t.Errorf("%s imports amend", pkg)
		}
	}
}

func TestOnlyRatifyWritesDecisions(t *testing.T) {
	write, writers := regexp.MustCompile(`(?i)(INTO|UPDATE|DELETE\s+FROM)\s+decisions`), map[string]bool{}
	eachSource(t, func(pkg, _ string, text []byte) {
		if write.Match(text) {
			writers[pkg] = true
		}
	})
	if len(writers) != 1 || !writers["assembly/ratify"] {
		t.Errorf("decisions are written by %v", writers)
	}
}
