package history

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/table"
)

//go:embed data/routine-files.txt
var routineFilesTable string

var routineFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(slices.Concat(table.Rows(routineFilesTable)...), "|"))
})

// Routine reports whether a file changes along with any fix, as tests, docs and lock files do.
func (h *History) Routine(file string) bool {
	type decided map[string]bool
	routine := Once(h, func() decided { return decided{} })
	if _, known := routine[file]; !known {
		routine[file] = routineFile().MatchString(file)
	}
	return routine[file]
}
