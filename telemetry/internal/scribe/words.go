package scribe

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed data/untyped.txt
var untypedTable string

var untypedOpenings = sync.OnceValue(func() []string { return rows(untypedTable) })

var pasteMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?pasted_content[^>\n]*>`) })

// rows splits a data file into its lines, less blank ones and comments.
func rows(table string) []string {
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(table, "\r", ""), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "//")
	})
}

// OwnWords is a message less what a harness, hook or editor wrote in the person's name.
func OwnWords(message string) string {
	if _, request, found := strings.Cut(message, "## My request for Codex:"); found {
		message = request
	}
	if strings.Contains(message, "pasted_content") { // what a person pasted is theirs, such as a failing run
		message = pasteMark().ReplaceAllString(message, "")
	}
	for {
		message = strings.TrimSpace(message)
		if slices.ContainsFunc(untypedOpenings(), func(opening string) bool { return strings.HasPrefix(message, opening) }) {
			return ""
		}
		rest, tagged := afterElement(message)
		if !tagged {
			return withoutAdditions(message)
		}
		message = rest
	}
}

// afterElement is what follows the element that text starts with, if it starts with one.
func afterElement(text string) (rest string, found bool) {
	end := strings.IndexAny(text, "> ")
	if !strings.HasPrefix(text, "<") || end < 0 {
		return "", false
	}
	_, rest, found = strings.Cut(text, "</"+text[1:end]+">")
	return rest, found
}

// withoutAdditions drops what a harness appends to a message: reminders, and the contents of files that it names.
func withoutAdditions(message string) string {
	for _, addition := range [...]string{"<system-reminder>", "<ide_opened_file>", "<ide_selection>", "--- Content from referenced files ---"} {
		message, _, _ = strings.Cut(message, addition)
	}
	return strings.TrimSpace(message)
}

// Inside is the content of the first element of a name in text.
func Inside(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	content, _, _ := strings.Cut(rest, "</"+name+">")
	return content
}
