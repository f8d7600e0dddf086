package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Line is the start of text, redacted, on one line of at most limit characters.
func Line(text string, limit int) string {
	return Clip(Text(head(text, limit)), limit)
}

// Lines is the start of text, redacted, in at most limit characters. It keeps line breaks, tabs and runs of spaces.
func Lines(text string, limit int) string {
	return cut(strings.TrimSpace(Text(printable(head(text, limit)))), limit)
}

// head is as much of text as an excerpt could need, without a terminal's colours.
func head(text string, limit int) string {
	// Redaction sees well past the cut, so that a secret is never halved and then missed.
	const margin = 2000
	text = strings.TrimSpace(text)
	text = text[:min(len(text), 4*limit+margin)]
	if strings.IndexByte(text, 0x1b) >= 0 {
		text = colourCode().ReplaceAllString(text, "")
	}
	return text
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })

// printable makes text valid, ends its lines with a line feed, and puts spaces for its control characters other than tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Clip joins text into one line of valid, printable characters and cuts it to limit of them. It redacts nothing.
func Clip(text string, limit int) string {
	if !plain(text) {
		blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
		var line strings.Builder
		for word := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, "\uFFFD"), blank) {
			line.WriteString(" " + word)
			if line.Len() > utf8.UTFMax*(limit+1) {
				break
			}
		}
		text = strings.TrimPrefix(line.String(), " ")
	}
	return cut(text, limit)
}

// cut shortens text to limit characters, at a space if one is near, and marks that it did.
func cut(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	start := string([]rune(text[:min(len(text), utf8.UTFMax*limit)])[:limit-1])
	if space := strings.LastIndexByte(start, ' '); space > len(start)*3/4 {
		start = start[:space]
	}
	return start + "…"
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
