package history

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/table"
)

// A Role is what a file is for.
type Role string

// The roles that detectors tell apart. A status file is kept by hand, and says what has been done.
const (
	Source      Role = "source"
	Test        Role = "test"
	CI          Role = "ci"
	Manifest    Role = "manifest"
	Lock        Role = "lock"
	Generated   Role = "generated"
	Translation Role = "translation"
	Snapshot    Role = "snapshot"
	Status      Role = "status"
	Docs        Role = "docs"
)

//go:embed data/file-roles.tsv
var rolesTable string

type roleRule struct {
	role              Role
	patterns, endings []string
}

var roleRules = sync.OnceValue(func() (rules []roleRule) {
	for _, row := range table.Rows(rolesTable) {
		rules = append(rules, roleRule{Role(row[0]), strings.Fields(row[1]), strings.Fields(strings.Join(row[2:], " "))})
	}
	return rules
})

// Role tells what a file is for by its path.
func (h *History) Role(file string) Role {
	roles := Once(h, func() map[string]Role { return map[string]Role{} })
	if roles[file] == "" {
		roles[file] = roleOf(file)
	}
	return roles[file]
}

// testClass is how the languages that name a file after its class name a test.
func testClass(file string) bool {
	stem := strings.TrimSuffix(file, path.Ext(file))
	return strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests")
}

func roleOf(file string) Role {
	if testClass(file) {
		return Test
	}
	dir, name := path.Split("/" + strings.ToLower(file))
	ending := cmp.Or(strings.TrimPrefix(path.Ext(name), "."), "-")
	fits := func(pattern string) bool {
		rest, anyStart := strings.CutPrefix(pattern, "*")
		rest, anyEnd := strings.CutSuffix(rest, "*")
		switch {
		case strings.HasSuffix(pattern, "/"):
			return strings.Contains(dir, pattern) && strings.Contains(dir, "/"+pattern)
		case anyStart && anyEnd:
			return strings.Contains(name, rest)
		}
		return name == rest || anyStart && strings.HasSuffix(name, rest) || anyEnd && strings.HasPrefix(name, rest)
	}
	for _, rule := range roleRules() {
		if (len(rule.endings) == 0 || slices.Contains(rule.endings, ending)) && slices.ContainsFunc(rule.patterns, fits) {
			return rule.role
		}
	}
	return Source
}

// Routine reports whether a file changes along with any fix, as tests, docs and lock files do.
func (h *History) Routine(file string) bool { return h.Role(file) != Source && h.Role(file) != CI }

// FilesOf gives those of a commit's files that have one of the roles.
func (h *History) FilesOf(c *Commit, roles ...Role) (files []string) {
	for _, file := range c.Files {
		if slices.Contains(roles, h.Role(file)) {
			files = append(files, file)
		}
	}
	return files
}

// Only reports whether a commit has files, and all of them have one of the roles.
func (h *History) Only(c *Commit, roles ...Role) bool {
	return len(c.Files) > 0 && !slices.ContainsFunc(c.Files, func(file string) bool { return !slices.Contains(roles, h.Role(file)) })
}

// Place is the file that a commit is mostly about: of those that are not routine, the one with the most lines changed.
// Without a diff it is known only where there is one such file.
func (h *History) Place(c *Commit) (file string) {
	most := 0
	for _, change := range c.Patch.Changes {
		if lines := change.Plus + change.Minus; lines > most && !change.Generated && !h.Routine(change.Path) {
			file, most = change.Path, lines
		}
	}
	if files := h.FilesOf(c, Source, CI); file == "" && len(files) == 1 {
		return files[0]
	}
	return file
}
