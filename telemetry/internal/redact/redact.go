// Package redact takes keys, tokens and passwords out of text, and cuts text to a length that is fit to keep.
//
// A secret is known by its shape, by a telling name, or by what else stands before it. Only the secret goes:
// the quotes around it stay, so that a command or a document still parses. Redacting again changes nothing.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

// Text replaces keys, tokens and passwords in text with the marker.
func Text(text string) string {
	// Taking one secret out can bring another to light, though seldom twice.
	const mostPasses = 8
	for range mostPasses {
		found := find(text)
		if len(found) == 0 {
			break
		}
		text = blankOut(text, found)
	}
	return text
}

// A span is the part of a text from one offset up to another.
type span struct{ from, to int }

// A search is one pass over a text.
type search struct {
	*rules
	text  string
	found []span
	// done has, for each finder that has been hinted, the offset before which it need not look again.
	done map[int]int
}

// A finder looks for secrets around a hint, and returns how far it has looked.
type finder func(s *search, at int) (done int)

// find calls the finder of each hint. Nearly all text holds none, and is passed after one look at each byte.
func find(text string) []span {
	const shortest = 8
	if len(text) < shortest {
		return nil
	}
	known := loaded()
	var s *search
	last := trigram(0).then(text[0]).then(text[1])
	for i := 2; i < len(text); i++ {
		last = last.then(text[i])
		if known.starts[last] == 0 {
			continue
		}
		for _, hint := range known.hints[known.starts[last]] {
			if at := i - 2; hasPrefixFold(text[at:], hint.text) {
				if s == nil {
					s = &search{rules: known, text: text, done: map[int]int{}}
				}
				if at >= s.done[hint.finder] {
					s.done[hint.finder] = known.finders[hint.finder](s, at)
				}
			}
		}
	}
	if s == nil {
		return nil
	}
	return s.found
}

// blankOut puts one marker for each secret, and for each group of them that overlap.
func blankOut(text string, secrets []span) string {
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for i, secret := range secrets {
		if i == 0 || secret.from > done {
			out.WriteString(text[done:secret.from])
			out.WriteString(Marker)
		}
		done = max(done, secret.to)
	}
	out.WriteString(text[done:])
	return out.String()
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
