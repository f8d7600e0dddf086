// Package redact takes keys, tokens and passwords out of text, and cuts text to a length that is fit to keep.
package redact

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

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
	for line := range strings.Lines(secretsTable) {
		row, i := strings.Split(strings.TrimRight(line, "\r\n"), "\t"), len(rules.patterns)
		if line[0] == '#' {
			continue
		}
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

// Text replaces keys, tokens and passwords in text with a marker.
func Text(text string) string {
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
		out.WriteString(text[done:match[len(match)-2]] + Marker)
		done = match[len(match)-1]
	}
	return out.String() + text[done:]
}

// Version is a digest of the rules. Text that was redacted under another may hold a secret that these would find.
func Version() string {
	sum := sha256.Sum256([]byte(secretsTable))
	return hex.EncodeToString(sum[:8])
}
