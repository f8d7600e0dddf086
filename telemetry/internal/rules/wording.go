package rules

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/table"
)

// mark stands for a code span among a phrase's words.
const mark = "§"

//go:embed data/wording.tsv
var wordingTable string

// A wording is one row of the table. Its pattern is compiled when it is first used.
type wording struct {
	pattern func() *regexp.Regexp
	hints   []string
}

var wordings = sync.OnceValue(func() map[string]wording {
	all, sources := map[string]wording{}, map[string]string{}
	named := regexp.MustCompile(`\{[a-z-]+\}`)
	for _, row := range table.Rows(wordingTable) {
		source := named.ReplaceAllStringFunc(row[1], func(name string) string { return "(?:" + sources[strings.Trim(name, "{}")] + ")" })
		compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
		sources[row[0]], all[row[0]] = source, wording{compiled, strings.Split(strings.Join(row[2:], ""), "|")}
	}
	return all
})

func pattern(name string) *regexp.Regexp { return wordings()[name].pattern() }

// A phrase is words in lower case and without emphasis, with a mark in the place of each of its code spans.
type phrase struct {
	plain string
	spans []string
}

func simplified(text string) string {
	text = oneLine(strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(text, "’", "'"), "：", ":")))
	return strings.TrimLeftFunc(text, func(r rune) bool {
		return r == ' ' || r >= 0x2190 && r < 0x2c00 || r >= 0xfe00 && r < 0xff00 || r > 0x1f000
	})
}

func (p phrase) hints(name string) bool {
	return slices.ContainsFunc(wordings()[name].hints, func(hint string) bool { return strings.Contains(p.plain, hint) })
}

func (p phrase) is(name string) bool { return p.hints(name) && pattern(name).MatchString(p.plain) }

// slice is the part between two bytes, with its spans.
func (p phrase) slice(from, to int) phrase {
	first := strings.Count(p.plain[:from], mark)
	return phrase{strings.TrimSpace(p.plain[from:to]), p.spans[first : first+strings.Count(p.plain[from:to], mark)]}
}

// match gives what precedes a pattern's first match, then its groups. It is nil if there is none.
func (p phrase) match(name string) (parts []phrase) {
	if !p.hints(name) {
		return nil
	}
	at := pattern(name).FindStringSubmatchIndex(p.plain)
	if at == nil {
		return nil
	}
	parts = append(parts, p.slice(0, at[0]))
	for i := 2; i < len(at); i += 2 {
		parts = append(parts, p.slice(max(at[i], 0), max(at[i+1], 0)))
	}
	return parts
}

// cut splits the phrase at each match of a pattern, which is left out.
func (p phrase) cut(name string) (parts []phrase) {
	var matches [][]int
	if p.hints(name) {
		matches = pattern(name).FindAllStringIndex(p.plain, -1)
	}
	from := 0
	for _, at := range append(matches, []int{len(p.plain), len(p.plain)}) {
		if part := p.slice(from, at[0]); part.plain != "" {
			parts = append(parts, part)
		}
		from = at[1]
	}
	return parts
}

func joined(parts ...phrase) (whole phrase) {
	for _, part := range parts {
		whole.plain, whole.spans = strings.TrimSpace(whole.plain+" "+part.plain), append(whole.spans, part.spans...)
	}
	return whole
}

// without leaves out each match of a pattern.
func (p phrase) without(name string) phrase { return joined(p.cut(name)...) }

// split gives the sentences.
func (p phrase) split() []phrase {
	if p.hints("abbreviation") {
		p.plain = pattern("abbreviation").ReplaceAllString(p.plain, "$1$2$3")
	}
	return p.cut("full-stop")
}

// labelled parts a sentence such as "Errors: return them" at its colon.
func (p phrase) labelled() (label, rest phrase) {
	if parts := p.match("label"); parts != nil {
		return parts[1], parts[2]
	}
	return phrase{}, p
}

// spelt is the words with the spans in their places.
func (p phrase) spelt() string {
	var text strings.Builder
	for i, part := range strings.Split(p.plain, mark) {
		if i > 0 {
			text.WriteString(strings.ToLower(p.spans[i-1]))
		}
		text.WriteString(part)
	}
	return text.String()
}
