package ondemand

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/assembly/run"
)

// The words before an author's name. The loose ones are also everyday keys in code and settings.
const (
	authorKeys = `authors?|committer|(?:written|drafted|prepared|proposed|created|planned|generated|submitted) by|[a-z]+(?:-[a-z]+)*-by|agent-signature`
	looseKeys  = `by|from|owners?|agent|model|persona`
)

func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	frontMatter = onFirstUse(`(?s)\A\s*(?:---\n(?:[\w-]+:.*?)\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)[ \t]*(?:\n|\z)`)
	// reasoning does not start at a tag in quotes, which the text only speaks of.
	reasoning = onFirstUse("(?is)(^|[^`\"'])(?:<think(?:ing)?>.*?</think(?:ing)?>|<reasoning>.*?</reasoning>)")
	// byline matches a line that names an author, in a plan, a commit message or a comment, and captures the name.
	byline = onFirstUse(`(?m)^[^\pL\pN\n]*(?:` +
		`(?i:` + authorKeys + `|` + looseKeys + `)[*_ ]*[:|][*_ ]*(.{1,120})` + // Author: Name
		`|(?i:(?:(?:written|drafted|prepared|proposed|created|planned) )?by) ([@\p{Lu}][^\s,]*(?: (?:and |& )?\p{Lu}[^\s,]*){0,3})[*_ ]*(?:[,(·|].{0,60})?` + // By Name
		`|(?i:generated (?:with|by)) (.{1,100})` +
		`|(\S+(?: \S+){0,3}) on behalf of \S+(?: \S+)?` +
		`)$\n?|^(?:—|--) ?(\p{Lu}\S*(?: \S+){0,2})$\n?`) // a signature
	// commentByline is the only kind that code has.
	commentByline = onFirstUse(`(?im)^[+-]?[ \t]*(?://+|#+|/?\*+|<!--)[ \t@]*(?:` + authorKeys + `):[ \t]*(.{1,120})$\n?`)
	properName    = onFirstUse(`^\W*(\p{Lu}[\pL-]{2,})(?: (\p{Lu}[\pL-]{2,}))?`)
	// statement is a line that is code wherever it stands: it ends as code does, or is an indented key.
	statement = onFirstUse(`(?m)[;{(]$|^\W*\w+: *\S+,$|^[+-]?(?:\t| {2})\s*[a-z]\w*:`)
)

// anonymous is the document as a critic reads it. The report says what was taken out.
func (d *Deliberation) anonymous() string {
	text, hidden := anonymise(d.Text)
	d.Note(hidden.note())
	return text
}

// A hiding counts what was taken out of a document.
type hiding struct{ frontMatter, bylines, reasoning, names int }

func (h hiding) note() string {
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{{h.frontMatter, "line%s of front matter"}, {h.bylines, "byline%s"}, {h.reasoning, "line%s of a model's reasoning"}, {h.names, "mention%s of a name"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d "+part.what, part.n, map[bool]string{false: "s"}[part.n == 1]))
		}
	}
	if parts == nil {
		return ""
	}
	return "Left out, so that the models would not know the author: " + strings.Join(parts, ", ") + "."
}

// anonymise removes front matter, bylines, trailers and a model's reasoning, and replaces the names found there
// in the rest of the prose. Of code it removes only the comments that name an author.
func anonymise(text string) (string, hiding) {
	var hidden hiding
	head := frontMatter().FindString(text)
	hidden.frontMatter = lineCount(head)
	names, stretches := namesIn(byline().FindAllStringSubmatch(head, -1)), stretchesOf(text[len(head):])
	for i, s := range stretches {
		signs := commentByline()
		if !s.code {
			signs = byline()
			s.text = reasoning().ReplaceAllStringFunc(s.text, func(block string) string {
				hidden.reasoning += lineCount(block)
				return reasoning().ReplaceAllString(block, "$1")
			})
		}
		stretches[i].text = signs.ReplaceAllStringFunc(s.text, func(line string) string {
			if statement().MatchString(line) {
				return line
			}
			hidden.bylines, names = hidden.bylines+1, append(names, namesIn(signs.FindAllStringSubmatch(line, 1))...)
			return ""
		})
	}
	var out strings.Builder
	mentions := mentionsOf(names)
	for _, s := range stretches {
		if !s.code {
			named := s.text
			s.text = mentions.replace(named, theAuthor)
			hidden.names += strings.Count(s.text, theAuthor) - strings.Count(named, theAuthor)
		}
		out.WriteString(s.text)
	}
	return strings.TrimSpace(out.String()), hidden
}

const theAuthor = "the author"

func lineCount(text string) int {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0
	}
	return 1 + strings.Count(text, "\n")
}

// namesIn gives the name in each byline, whole and then by its first word.
func namesIn(bylines [][]string) (names []string) {
	for _, match := range bylines {
		if name := properName().FindStringSubmatch(strings.Join(match[1:], "")); name != nil && name[1] != "The" {
			names = append(names, strings.TrimSpace(name[1]+" "+name[2]), name[1])
		}
	}
	return names
}

// mentions has a pattern for each name.
type mentions []*regexp.Regexp

func mentionsOf(names []string) (all mentions) {
	const mostNames = 100 // each takes a pass over the text
	digit := regexp.MustCompile(`\d`)
	var seen []string
	for _, name := range names {
		if len(seen) < mostNames && !slices.Contains(seen, name) {
			// The digits in a model's name may have been marked as a figure.
			pattern := digit.ReplaceAllString(regexp.QuoteMeta(name), "${0}(?:"+regexp.QuoteMeta(run.UnsupportedMark)+")?")
			seen, all = append(seen, name), append(all, regexp.MustCompile(`(^|[^\pL\pN_])`+pattern+`($|[^\pL\pN_])`))
		}
	}
	return all
}

func (m mentions) replace(text, instead string) string {
	for _, name := range m {
		text = name.ReplaceAllString(text, "${1}"+instead+"${2}")
	}
	return text
}

func withoutNames(text string, names []string, instead string) string {
	return mentionsOf(names).replace(text, instead)
}

// A stretch is lines in a row that are all prose, or all code: a diff, or a block between fences.
type stretch struct {
	text string
	code bool
}

func stretchesOf(text string) (all []stretch) {
	var place placeInText
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if code := place.isCode(line); all == nil || all[len(all)-1].code != code {
			all, start = append(all, stretch{code: code}), end
		}
		end += len(line)
		all[len(all)-1].text = text[start:end]
	}
	return all
}

// A placeInText is what the lines so far have opened.
type placeInText struct {
	fence           string
	hunk, reasoning bool
}

var (
	fenceLine = onFirstUse("^[ \t]*(```+|~~~+)[^`]*$")
	// opensReasoning is a tag that starts a line. The code that a model writes in its reasoning goes with the rest.
	opensReasoning  = onFirstUse(`(?i)^<(?:think(?:ing)?|reasoning)>`)
	closesReasoning = onFirstUse(`(?i)</(?:think(?:ing)?|reasoning)>`)
)

// isCode takes the next line.
func (p *placeInText) isCode(line string) bool {
	if p.fence != "" {
		if mark := strings.TrimSpace(line); strings.HasPrefix(mark, p.fence) && strings.Trim(mark, p.fence[:1]) == "" {
			p.fence = ""
		}
		return true
	}
	p.hunk = strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "diff -") || p.hunk && strings.ContainsAny(line[:1], " +-\\\n")
	if p.hunk {
		return true
	}
	if p.reasoning || opensReasoning().MatchString(line) {
		p.reasoning = !closesReasoning().MatchString(line)
	} else if fence := fenceLine().FindStringSubmatch(line); fence != nil {
		p.fence = fence[1]
	}
	return p.fence != ""
}
