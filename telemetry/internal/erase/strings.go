package erase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dissonance/telemetry/internal/redact"
)

// The lengths of a string that can be forgotten, in bytes.
const (
	ShortestString = 4
	LongestString  = 4096
)

// startLength is how much of a long string tells it where it was cut short.
const startLength = 16

// String gives the entries for a string: as it is, as JSON spells it, and as the start that a cut leaves of it.
func (e *Eraser) String(text string) (entries []Entry, err error) {
	markers := Marker + redact.Marker
	switch folded := string(fold(strings.TrimSpace(text), nil)); {
	case len(folded) < ShortestString || len(folded) > LongestString:
		return nil, fmt.Errorf("a string to forget has %d to %d bytes, and this has %d", ShortestString, LongestString, len(folded))
	case !utf8.ValidString(text):
		return nil, errors.New("the string is not UTF-8 text")
	case strings.Contains(markers, folded):
		return nil, fmt.Errorf("the string is part of %s or %s, which stand for removed text", Marker, redact.Marker)
	}
	for _, spelling := range spellings(strings.TrimSpace(text)) {
		folded := fold(spelling, nil)
		entries = append(entries, e.entry(folded, len(folded)))
		if len(folded) >= startLength*3/2 {
			entries = append(entries, e.entry(folded[:startLength], len(folded)))
		}
	}
	return entries, nil
}

func (e *Eraser) entry(start []byte, whole int) Entry {
	entry := Entry{Length: len(start), Whole: whole}
	entry.Digest = e.digestOf(entry, start)
	for _, hint := range hints(start, len(start)) {
		entry.Hint = hint
	}
	return entry
}

func (e *Eraser) digestOf(entry Entry, start []byte) [32]byte {
	return e.digest(fmt.Sprint("string of ", entry.Whole, ":"), start)
}

// spellings are text as it is, and as it stands within the JSON of a prompt or a reply.
func spellings(text string) []string {
	all := []string{text}
	for _, html := range []bool{false, true} {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(html)
		_ = encoder.Encode(text) // any string can be encoded
		all = append(all, quoted.String()[1:quoted.Len()-len("\"\n")])
	}
	return slices.Compact(all)
}

// hints yields 16 bits of a rolling hash of each run of length bytes, by where it starts.
func hints(text []byte, length int) iter.Seq2[int, uint16] {
	const base = 16777619
	return func(yield func(int, uint16) bool) {
		hash, leaving := uint32(0), uint32(1)
		for i, b := range text {
			hash = hash*base + uint32(b)
			if i < length {
				leaving *= base
			} else {
				hash -= leaving * uint32(text[i-length])
			}
			if i+1 >= length && !yield(i+1-length, uint16(hash>>16)) {
				return
			}
		}
	}
}

// A span is part of a folded text.
type span struct{ start, end int }

func (e *Eraser) find(folded []byte) (spans []span) {
	for _, entry := range e.strings {
		for start, hint := range hints(folded, entry.Length) {
			end := start + entry.Length
			if hint != entry.Hint || e.digestOf(entry, folded[start:end]) != entry.Digest {
				continue
			}
			const ellipsis = "…"
			if entry.Length == entry.Whole {
				spans = append(spans, span{start, end})
			} else if more := bytes.Index(folded[end:min(len(folded), start+entry.Whole+len(ellipsis))], []byte(ellipsis)); more >= 0 {
				spans = append(spans, span{start, end + more})
			}
		}
	}
	return spans
}

// fold puts text in lower case, with one space for each run of white space. If places is
// set, it gets the offset in text of the character that each byte came from, and then of the end.
func fold(text string, places *[]int) []byte {
	folded := make([]byte, 0, len(text))
	for i, r := range text {
		if !unicode.IsSpace(r) {
			folded = utf8.AppendRune(folded, unicode.ToLower(r))
		} else if len(folded) == 0 || folded[len(folded)-1] != ' ' {
			folded = append(folded, ' ')
		}
		for places != nil && len(*places) < len(folded) {
			*places = append(*places, i)
		}
	}
	if places != nil {
		*places = append(*places, len(text))
	}
	return folded
}

// strike puts one marker in text for each run of spans that touch.
func strike(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var places []int
	fold(text, &places)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if start := places[s.start]; i == 0 || start > done {
			out.WriteString(text[done:start] + Marker)
		}
		done = max(done, places[s.end])
	}
	return out.String() + text[done:]
}
