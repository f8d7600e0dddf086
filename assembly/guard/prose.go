package guard

import (
	"slices"
	"strings"
)

var (
	codeSpan    = lazy("(?s)```\\w*\n(.*?)```|`([^`]+)`")
	placeholder = lazy(`<\w[\w -]*>`)
	clauseEnd   = lazy(`\S[.,:;!?](?:\s|$)|\n|$`)
)

// Mentioned returns a denial for each command in a text for people that would break a rule, if it were run in a project.
// Commands are what stands in backticks, and clauses from the name of a well-known program on.
func Mentioned(text string) (denials []Denial) {
	anywhere := Policy{Home: "/home/you", Dir: "/home/you/project", Repository: "/home/you/project"}
	for _, script := range commandsOf(placeholder.compiled().ReplaceAllString(text, "NAME")) {
		denial, denied := anywhere.Check(Action{Script: script})
		known := slices.ContainsFunc(denials, func(d Denial) bool { return strings.HasPrefix(d.Text, denial.Text) })
		if denied && !known && denial.Rule != unreadable {
			denials = append(denials, denial)
		}
	}
	return denials
}

func commandsOf(text string) (scripts []string) {
	for _, found := range codeSpan.compiled().FindAllStringSubmatch(text, -1) {
		scripts = append(scripts, found[1]+found[2])
	}
	for rest := codeSpan.compiled().ReplaceAllString(text, ".\n"); rest != ""; {
		rest = strings.TrimLeft(rest, " \t\n(\"'“‘")
		end := strings.IndexAny(rest+" ", " \n")
		if programs().Prose.has(rest[:end]) {
			scripts = append(scripts, clause(rest)...)
		}
		rest = rest[end:]
	}
	return scripts
}

// clause returns the start of text up to its punctuation, and that up to any quote or bracket, which may not be shell's.
func clause(text string) []string {
	end := clauseEnd.compiled().FindStringIndex(text)
	whole := text[:min(end[0]+1, len(text))]
	return []string{whole, whole[:strings.IndexAny(whole+"'", "'\"”’()")]}
}
