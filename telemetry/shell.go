package telemetry

import (
	"io"

	"dissonance/telemetry/internal/shallow"
)

// ShellSource gives a script to a parser of shell, and fails before its nesting can overflow the stack.
func ShellSource(script string) io.Reader { return shallow.Reader(script) }
