package term

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Diff colours a unified diff. A character that would hide in a line is shown as �, since the line is written with it.
func Diff(diff string) string {
	var p page
	for line := range strings.Lines(diff) {
		line = strings.Map(func(r rune) rune {
			if !unicode.IsSpace(r) && Clean(string(r)) == "" {
				return utf8.RuneError
			}
			return r
		}, line)
		line = Clean(strings.TrimSuffix(line, "\n"))
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			line = bold(line)
		case strings.HasPrefix(line, "@@"):
			line = faint(line)
		case strings.HasPrefix(line, "+"):
			line = good(line)
		case strings.HasPrefix(line, "-"):
			line = bad(line)
		}
		p.line(line)
	}
	return p.String()
}
