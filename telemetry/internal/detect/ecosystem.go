package detect

import (
	_ "embed"
	"path"
	"slices"
	"sync"

	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/table"
)

//go:embed data/ecosystems.tsv
var ecosystemsTable string

var ecosystems = sync.OnceValue(func() [][]string { return table.Rows(ecosystemsTable) })

// toolFor is the project's own command for a purpose, or else that of its language's tools. It is empty if neither is known.
// Given globs, it must read the files of one of them.
func (s *Survey) toolFor(purpose tasks.Purpose, globs ...string) string {
	if command, ok := s.TasksAt(s.Window.Until).Own(purpose); ok && s.readsAny(command, globs) {
		return command
	}
	paths := s.States.At(s.Window.Until).Paths
	for _, row := range ecosystems() {
		if _, found := slices.BinarySearch(paths, row[1]); found && row[0] == string(purpose) && s.readsAny(row[2], globs) {
			return row[2]
		}
	}
	return ""
}

func (s *Survey) readsAny(command string, globs []string) bool {
	return len(globs) == 0 || len(s.readBy([]string{command}, globs)) > 0
}

// readBy leaves out the globs of a language that none of the commands reads.
func (s *Survey) readBy(commands, globs []string) []string {
	set := s.TasksAt(s.Window.Until)
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return !slices.ContainsFunc(commands, func(command string) bool { return set.Examines(command, path.Ext(glob)) })
	})
}

// lockedBy gives the command that refreshes a lock file, and the name of the manifest that it follows.
func lockedBy(lock string) (command, manifest string) {
	for _, row := range ecosystems() {
		if row[0] == "lock" && row[1] == path.Base(lock) {
			return row[2], row[3]
		}
	}
	return "", ""
}
