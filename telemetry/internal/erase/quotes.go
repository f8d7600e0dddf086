package erase

import (
	"bytes"
	"time"
)

// A text is known by each run of pieceLength bytes of it, so that it is found however it was cut or set among other words.
// A shorter one is known whole, unless it is too short to tell from anyone else's words.
const (
	pieceLength   = 24
	shortestQuote = 12
)

// Quotes are what only forgotten conversations said. Nil has none.
type Quotes struct {
	// said has when each piece was first said, and lengths has a bit for the length of each piece that starts with a key.
	said    map[string]time.Time
	lengths map[[shortestQuote]byte]uint32
}

// NewQuotes returns an empty set.
func NewQuotes() *Quotes {
	return &Quotes{said: map[string]time.Time{}, lengths: map[[shortestQuote]byte]uint32{}}
}

// Empty reports whether there is nothing to strike.
func (q *Quotes) Empty() bool { return q == nil || len(q.said) == 0 }

// Add takes a text of a forgotten conversation.
func (q *Quotes) Add(text string, said time.Time) {
	for _, spelling := range spellings(text) {
		folded := string(bytes.TrimSpace(fold(spelling, nil)))
		length := min(len(folded), pieceLength)
		for i := 0; length >= shortestQuote && i+length <= len(folded); i++ {
			if first, known := q.said[folded[i:i+length]]; !known || said.Before(first) {
				q.said[folded[i:i+length]] = said
			}
			q.lengths[[shortestQuote]byte([]byte(folded[i:i+shortestQuote]))] |= 1 << length
		}
	}
}

// Spare takes out what a text that is kept says too. It comes after every Add.
func (q *Quotes) Spare(text string) {
	if q.Empty() || len(text) < shortestQuote {
		return
	}
	for _, spelling := range spellings(text) {
		folded := fold(spelling, nil)
		q.each(folded, func(s span, _ time.Time) { delete(q.said, string(folded[s.start:s.end])) })
	}
}

// Strike replaces what had been said by the time that text was written.
func (q *Quotes) Strike(text string, written time.Time) string {
	if q.Empty() {
		return text
	}
	var spans []span
	q.each(fold(text, nil), func(s span, said time.Time) {
		if !said.After(written) {
			spans = append(spans, s)
		}
	})
	return strike(text, spans)
}

func (q *Quotes) each(folded []byte, found func(span, time.Time)) {
	for i := 0; i+shortestQuote <= len(folded); i++ {
		lengths := q.lengths[[shortestQuote]byte(folded[i:])]
		for length := shortestQuote; lengths>>length != 0 && i+length <= len(folded); length++ {
			if lengths&(1<<length) == 0 {
				continue
			}
			if said, known := q.said[string(folded[i:i+length])]; known {
				found(span{i, i + length}, said)
			}
		}
	}
}
