package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Covers reports whether a path from the project's root is among the check's.
func (c Check) Covers(file string) bool {
	return inProject(file) && (len(c.Paths) == 0 || fitsAny(c.Paths, file)) && !fitsAny(c.Except, file)
}

func inProject(file string) bool {
	return file != "" && file[0] != '/' && file[0] != '~' && !strings.HasPrefix(file, "../") && !strings.HasPrefix(file[1:], ":/")
}

func fitsAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return fits(glob, file) })
}

// fits reads a glob as .gitignore does.
func fits(glob, file string) bool {
	glob = strings.TrimSuffix(glob, "/")
	anchored := strings.Contains(glob, "/")
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if anchored && doublestar.MatchUnvalidated(glob, file) || !anchored && doublestar.MatchUnvalidated(glob, path.Base(file)) {
			return true
		}
	}
	return false
}

// Literal is the glob that fits one path alone, or all that is in it.
func Literal(file string) string {
	var glob strings.Builder
	if !strings.Contains(strings.TrimSuffix(file, "/"), "/") {
		glob.WriteByte('/')
	}
	for _, r := range file {
		if strings.ContainsRune(`*?[]{}\!`, r) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(r)
	}
	return glob.String()
}
