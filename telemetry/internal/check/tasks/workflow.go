package tasks

import (
	"slices"

	"dissonance/telemetry/internal/check/shell"
)

// A Step is a command of a CI file.
type Step struct {
	shell.Command
	// Line runs it from the project's root. It is empty if the command has a part that only CI could fill in.
	Line string
}

// Steps gives the commands of one CI file, less those that only look or print.
func (s *Set) Steps(file string) (steps []Step) {
	for _, c := range slices.DeleteFunc(ciCommands(fromYAML(s.files[file]), ""), shell.Command.Idle) {
		line, whole := rebuilt(c)
		if !whole {
			line = ""
		}
		steps = append(steps, Step{c, line})
	}
	return steps
}
