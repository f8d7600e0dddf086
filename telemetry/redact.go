package telemetry

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const redacted = "[redacted]"

//go:embed data/secrets.tsv
var secretsTable string

// A secretHint is a piece of text, in lower case, without which a rule cannot match.
type secretHint struct {
	text string
	rule int
}

// secretRules are the patterns, each compiled on first use, and their hints by first byte.
// Nearly all text holds no hint, and is passed after one look at each of its bytes.
type secretRules struct {
	patterns []func() *regexp.Regexp
	hints    [256][]secretHint
	// starts has the pairs of bytes, folded, that a hint begins with.
	starts [64][64]bool
}

var secrets = sync.OnceValue(func() *secretRules {
	var rules secretRules
	for i, row := range tableRows(secretsTable) {
		rules.patterns = append(rules.patterns, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(row[1]) }))
		for hint := range strings.SplitSeq(row[0], ",") {
			rules.hints[hint[0]] = append(rules.hints[hint[0]], secretHint{hint, i})
			rules.starts[fold(hint[0])][fold(hint[1])] = true
		}
	}
	return &rules
})

// fold gives both cases of a letter one small number.
func fold(b byte) byte { return b&0x1f | b&0x40>>1 }

// Redact replaces keys, tokens and passwords in text with a marker.
func Redact(text string) string {
	const shortestSecret = 10
	if len(text) < shortestSecret {
		return text
	}
	rules := secrets()
	var hinted []int
	for i := range len(text) - 1 {
		if !rules.starts[fold(text[i])][fold(text[i+1])] {
			continue
		}
		for _, hint := range rules.hints[byte(unicode.ToLower(rune(text[i])))] {
			if strings.EqualFold(text[i:min(len(text), i+len(hint.text))], hint.text) && !slices.Contains(hinted, hint.rule) {
				hinted = append(hinted, hint.rule)
			}
		}
	}
	slices.Sort(hinted)
	for _, rule := range hinted {
		text = blankOut(rules.patterns[rule](), text)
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
	if text = text[:min(len(text), 4*limit+margin)]; strings.IndexByte(text, 0x1b) >= 0 {
		text = colourCode.ReplaceAllString(text, "")
	}
	return clip(Redact(text), limit)
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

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

// plain reports whether text is printable ASCII with single spaces between its words, as most is.
func plain(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' || text[i] == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return false
		}
	}
	return true
}
