package telemetry

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"dissonance/telemetry/internal/table"
)

const redacted = "[redacted]"

//go:embed data/secrets.tsv
var secretsTable string

type secretRule struct {
	hints   []string
	pattern func() *regexp.Regexp // compiled on first use, as most text holds no hint
}

var secretRules = sync.OnceValue(func() (rules []secretRule) {
	for _, row := range table.Rows(secretsTable) {
		pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(row[1]) })
		rules = append(rules, secretRule{strings.Split(row[0], ","), pattern})
	}
	return rules
})

// Redact replaces keys, tokens and passwords in text with a marker.
func Redact(text string) string {
	const shortestSecret = 10
	if len(text) < shortestSecret {
		return text
	}
	lower := strings.ToLower(text)
	for _, rule := range secretRules() {
		for _, hint := range rule.hints {
			if strings.Contains(lower, hint) {
				text = blankOut(rule.pattern(), text)
				break
			}
		}
	}
	return text
}

func blankOut(pattern *regexp.Regexp, text string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:match[len(match)-2]] + redacted)
		done = match[len(match)-1]
	}
	return out.String() + text[done:]
}

// Excerpt is the start of text, redacted, on one line of at most limit characters.
func Excerpt(text string, limit int) string {
	// Redaction sees well past the cut, so that a secret is never halved and then missed.
	const margin = 2000
	text = strings.TrimSpace(text)
	return clip(Redact(text[:min(len(text), 4*limit+margin)]), limit)
}

// clip joins text into one line of valid, printable characters and cuts it to limit of them.
func clip(text string, limit int) string {
	if !plain(text) {
		blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
		text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), blank), " ")
	}
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	cut := string([]rune(text)[:limit-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)*3/4 {
		cut = cut[:space]
	}
	return cut + "…"
}

// plain reports whether text is one word of printable ASCII, as most names are.
func plain(text string) bool {
	for i := range len(text) {
		if text[i] <= ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}
