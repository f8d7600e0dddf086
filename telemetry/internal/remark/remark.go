// Package remark reads what people and agents say to each other: a failure that is reported, a wish,
// a command that is preferred, a claim of success, and the phrases of an instruction. It is pure.
package remark

import (
	"strings"
	"unicode/utf8"
)

// A Sentence is a part of a message, word for word.
type Sentence struct {
	Text  string
	lower string
	// start is its place in the message, in bytes.
	start int
}

// A Message is what was said at one turn.
type Message struct {
	Text      string
	sentences []Sentence
}

// A Remark is one thing that a message says, with the part of it that says so.
type Remark struct{ Name, Quote string }

// Read splits a message into sentences. What stands in a fenced block or a quoted line is not the writer's own, and makes none.
func Read(text string) Message {
	m, start, fenced := Message{Text: text}, 0, false
	for line := range strings.Lines(text) {
		opening := strings.TrimSpace(line)
		if strings.Count(opening, "```")%2 == 1 {
			fenced = !fenced
		} else if !fenced && !strings.HasPrefix(opening, ">") && !drawn(opening) {
			m.split(line, start)
		}
		start += len(line)
	}
	return m
}

// drawn reports whether a line starts with a part of a box, as in a copy of a screen.
func drawn(line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	return first >= '─' && first <= '▟'
}

func (m *Message) split(line string, start int) {
	from := 0
	for i, r := range line {
		end := i + utf8.RuneLen(r)
		if strings.ContainsRune("。！？", r) || strings.ContainsRune(".!?", r) && end < len(line) && line[end] == ' ' {
			m.add(line[from:end], start+from)
			from = end
		}
	}
	m.add(line[from:], start+from)
}

func (m *Message) add(text string, start int) {
	text = strings.TrimSpace(text)
	if text != "" {
		m.sentences = append(m.sentences, Sentence{Text: text, lower: strings.ReplaceAll(strings.ToLower(text), "’", "'"), start: start})
	}
}

// First is the message's first sentence, or nothing if none is the writer's own.
func (m Message) First() string {
	if len(m.sentences) == 0 {
		return ""
	}
	return m.sentences[0].Text
}

// opening gives the sentences that start within so many bytes. Further on, people are apt to quote a review or a plan.
func (m Message) opening(bytes int) []Sentence {
	for i, s := range m.sentences {
		if s.start >= bytes {
			return m.sentences[:i]
		}
	}
	return m.sentences
}

// Composed reports whether a message reads as a program's: data, a document, or a prompt that gives a model its part.
func Composed(text string) bool {
	for _, opening := range [...]string{`{"`, `[{"`, "# ", "## ", "You are a", "You are the "} {
		if strings.HasPrefix(text, opening) {
			return true
		}
	}
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasPrefix(first, "---") && strings.HasSuffix(first, "---")
}
