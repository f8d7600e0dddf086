package scribe

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed data/failures.tsv
var failuresTable string

// A weight is how much a line says about a failure.
type weight int

const (
	noise weight = iota
	plain
	hint
	cause
)

// A sign is text, in lower case, that gives a line its weight: anywhere in it, or only at its start.
type sign struct {
	weight  weight
	text    string
	opening bool
}

var signs = sync.OnceValue(func() (all []sign) {
	weights := map[string]weight{"noise": noise, "hint": hint, "cause": cause}
	for _, row := range rows(failuresTable) {
		name, texts, _ := strings.Cut(row, "\t")
		for text := range strings.SplitSeq(texts, "|") {
			text, opening := strings.CutPrefix(text, "^")
			all = append(all, sign{weights[name], text, opening})
		}
	}
	return all
})

// telling is the few lines of a failure's output that say what failed: the first of those that weigh most.
// Where no line sounds like a failure, it is the last two.
func telling(output string) string {
	if message, tagged := strings.CutPrefix(output, "<tool_use_error>"); tagged {
		// A tool's own complaint goes on to quote the file that it was given.
		message, _, _ = strings.Cut(strings.TrimSuffix(message, "</tool_use_error>"), "\n")
		return start(message, maxFailure+margin)
	}
	const enough = 8
	var byWeight [cause + 1][]string
	for line := range strings.FieldsFuncSeq(ends(output), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(withoutColours(line[:min(len(line), maxFailure+margin)]))
		if w := weigh(line); line != "" && (w == plain || len(byWeight[w]) < enough && !slices.Contains(byWeight[w], line)) {
			byWeight[w] = append(byWeight[w], line)
		}
		if len(byWeight[cause]) == enough {
			break
		}
	}
	lines := byWeight[cause]
	if len(lines) == 0 {
		lines = byWeight[hint]
	}
	if len(lines) == 0 {
		lines = byWeight[plain][max(0, len(byWeight[plain])-2):]
	}
	if len(lines) == 0 {
		lines = slices.DeleteFunc(byWeight[noise], func(line string) bool { return !isExitCode(line) })
	}
	return strings.Clone(strings.Join(lines, "\n"))
}

// ends is the start and the end of a long output, in whole lines.
func ends(output string) string {
	const each = 32 << 10
	if len(output) <= 2*each {
		return output
	}
	_, tail, _ := strings.Cut(output[len(output)-each:], "\n")
	return output[:each] + "\n" + tail
}

func weigh(line string) weight {
	line = strings.ToLower(line[:min(len(line), 300)])
	if isExitCode(line) || !strings.ContainsFunc(line, func(r rune) bool { return r >= 'a' && r <= 'z' || r > 0x2fff || r >= 0xc0 && r < 0x2000 }) {
		return noise
	}
	if namesPlace(line) {
		return cause
	}
	for _, s := range signs() {
		if s.opening && strings.HasPrefix(line, s.text) || !s.opening && strings.Contains(line, s.text) {
			return s.weight
		}
	}
	return plain
}

func isExitCode(line string) bool {
	return len(line) < 16 && strings.HasPrefix(strings.ToLower(line), "exit code")
}

// namesPlace reports whether a line starts as a compiler's or linter's does: `cart.go:12:3: …`.
func namesPlace(line string) bool {
	place, _, found := strings.Cut(line, ": ")
	file, numbers, _ := strings.Cut(place, ":")
	return found && numbers != "" && strings.Trim(numbers, "0123456789:") == "" && strings.Contains(file, ".") && strings.Count(file, " ") <= 1
}

// withoutColours drops a terminal's escape codes.
func withoutColours(line string) string {
	for {
		before, code, found := strings.Cut(line, "\x1b[")
		if !found {
			return line
		}
		code = strings.TrimLeft(code, "0123456789;?")
		line = before + code[min(1, len(code)):]
	}
}
