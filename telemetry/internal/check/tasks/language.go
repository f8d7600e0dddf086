package tasks

import (
	"slices"

	"dissonance/telemetry/internal/check/shell"
)

type language struct{ Endings, Programs words }

// Examines reports whether a command line may have anything to say of files with an ending, such as ".rs".
// It has not if each tool that it comes to is known to be for another language.
func (s *Set) Examines(line, ending string) bool {
	languages := tools().Languages
	own := slices.IndexFunc(languages, func(l language) bool { return l.Endings.has(ending) })
	foreign := false
	for _, r := range s.expand(shell.Parse(line, "")) {
		if r.task != nil || len(r.purposes()) == 0 {
			continue
		}
		if other := slices.IndexFunc(languages, func(l language) bool { return l.Programs.has(r.Words[0]) }); other < 0 || other == own {
			return true
		}
		foreign = true
	}
	return own < 0 || !foreign
}
