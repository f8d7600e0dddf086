package amend

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"dissonance/assembly/internal/ledger"
)

const (
	bom = "\ufeff"
	// heading is that of the section which rules are added to, so that none seems to belong to whatever a file ends with.
	heading = "## Working rules"
)

var itemStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:[-*+]|\d+[.)])\s+`) })

// A text is a file's lines, each with its own end. It keeps the file's byte order mark, and its lack of a last line end.
type text struct {
	mark, end string
	lines     []string
	open      bool
}

func parse(file string) text {
	body := strings.TrimPrefix(file, bom)
	t := text{mark: strings.TrimSuffix(file, body), end: "\n", open: body != "" && !strings.HasSuffix(body, "\n")}
	if strings.Contains(body, "\r\n") {
		t.end = "\r\n"
	}
	if t.open {
		body += t.end
	}
	t.lines = slices.Collect(strings.Lines(body))
	return t
}

func (t text) String() string {
	body := strings.Join(t.lines, "")
	if t.open {
		body = bare(body)
	}
	return t.mark + body
}

// bare drops one line end.
func bare(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

func split(block string) []string {
	if block == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(strings.TrimSuffix(block, "\r"), "\r\n", "\n"), "\n")
}

// block joins n lines as [split] parts them.
func (t text) block(at, n int) string {
	return strings.ReplaceAll(bare(strings.Join(t.lines[at:at+n], "")), "\r\n", "\n")
}

// blank is true beyond the text's ends too.
func (t text) blank(i int) bool {
	return i < 0 || i >= len(t.lines) || strings.TrimSpace(t.lines[i]) == ""
}

// find gives the place of some lines that is nearest to a line's number, or -1. Spaces at a line's end do not count.
func (t text) find(block string, near int) int {
	lines, best := split(strings.TrimPrefix(block, bom)), -1
	same := func(a, b string) bool { return strings.TrimRight(a, " \t\r\n") == strings.TrimRight(b, " \t") }
	distance := func(i int) int { return max(i+1-near, near-i-1) }
	for i := 0; len(lines) > 0 && i+len(lines) <= len(t.lines); i++ {
		if slices.EqualFunc(t.lines[i:i+len(lines)], lines, same) && (best < 0 || distance(i) < distance(best)) {
			best = i
		}
	}
	return best
}

func (t text) replace(at, n int, with []string) text {
	ended := make([]string, len(with))
	for i, line := range with {
		ended[i] = line + t.end
	}
	t.lines = slices.Concat(t.lines[:at], ended, t.lines[at+n:])
	return t
}

func (t text) isHeading(i int) bool {
	return i < len(t.lines) && strings.HasPrefix(t.lines[i], "#") && strings.HasPrefix(strings.TrimLeft(t.lines[i], "#"), " ")
}

// withRule adds a list item at the end of the section of rules, which it starts if there is none.
func (t text) withRule(rule string) text {
	item := split(strings.TrimSpace(rule))
	for i, line := range item {
		if i == 0 && !itemStart().MatchString(line) {
			item[i] = "- " + line
		} else if i > 0 && line != "" {
			item[i] = "  " + line
		}
	}
	section := t.find(heading, len(t.lines))
	if section < 0 {
		item = append([]string{heading, ""}, item...)
		if len(t.lines) > 0 {
			item = append([]string{""}, item...)
		}
		return t.replace(len(t.lines), 0, item)
	}
	last, fenced := section, false
	for i := section + 1; i < len(t.lines) && (fenced || !t.isHeading(i)); i++ {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(t.lines[i]), "```")
		if !t.blank(i) {
			last = i
		}
	}
	if last == section {
		item = append([]string{""}, item...)
	}
	return t.replace(last+1, 0, item)
}

// locate finds the lines of a rule that the text holds, with the blank line or the heading that it
// would leave stranded. It reports whether those lines say nothing else.
func (t text) locate(rule string) (at, n int, alone bool) {
	holds := func(from, to int) bool { return ledger.Holds(strings.Join(t.lines[from:to], ""), rule) }
	end := sort.Search(len(t.lines), func(i int) bool { return holds(0, i) })
	at = sort.Search(end, func(i int) bool { return !holds(i+1, end) })
	cut := strings.HasSuffix(rule, "…")
	for !t.blank(end) && (cut && !t.isHeading(end) && !itemStart().MatchString(t.lines[end]) || t.closesFence(at, end)) {
		end++
	}
	if !cut && !ledger.Holds(rule, itemStart().ReplaceAllString(t.block(at, end-at), "")) {
		return at, 0, false
	}
	if t.blank(at-1) && t.blank(end) {
		next := end
		for next < len(t.lines) && t.blank(next) {
			next++
		}
		if at >= 2 && bare(t.lines[at-2]) == heading && (next == len(t.lines) || t.isHeading(next)) {
			at -= 2
		}
		if at > 0 && t.blank(at-1) {
			at--
		}
	}
	return at, end - at, true
}

// closesFence reports whether a line ends a fenced block that was opened since another.
func (t text) closesFence(since, line int) bool {
	return strings.TrimSpace(t.lines[line]) == "```" && strings.Count(t.block(since, line-since), "```")%2 == 1
}
