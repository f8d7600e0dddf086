package run

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// A Document is a report before it is laid out. Its text is plain and untrusted:
// whoever renders it escapes it for their medium.
type Document []Block

// A Block is one line or paragraph of a document.
type Block struct {
	Kind  BlockKind
	Label string
	Text  string
	Tone  Tone
	// Rows are a table's cells, the heads first.
	Rows [][]string
}

// BlockKind is a block's part in the document.
type BlockKind int

// The kinds of block.
const (
	Title    BlockKind = iota // the first line; Label is the status
	Heading                   // starts a section
	Line                      // a paragraph, with an optional label
	Item                      // a detail of the line before
	Verbatim                  // text to copy, under its label
	Commands                  // what to type next, one command a line
	Table                     // figures in rows
)

// Tone colours a label.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Caution
	Bad
	Quietly
)

func (d *Document) add(kind BlockKind, tone Tone, label, text string) {
	*d = append(*d, Block{Kind: kind, Label: label, Text: text, Tone: tone})
}

func (d *Document) line(label, text string) { d.add(Line, Plain, label, text) }

// Printable removes control characters other than newline, and those that reorder text or hide in it,
// where an agent would read what a person cannot see. Joiners stay, as some scripts need them. A tab becomes a space.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || unicode.Is(unicode.Join_Control, r):
			return r
		case r == '\t':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf) || r >= 0xE0000 && r <= 0xE0FFF: // tags and their variation selectors
			return -1
		}
		return r
	}, text)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", humanize.Comma(int64(n)), noun)
}

// numbered writes "package 1" or "packages 1, 2 and 3".
func numbered(numbers []int) string {
	words := make([]string, len(numbers))
	for i, n := range numbers {
		words[i] = strconv.Itoa(n)
	}
	last := len(words) - 1
	if last < 1 {
		return "package " + strings.Join(words, "")
	}
	return "packages " + strings.Join(words[:last], ", ") + " and " + words[last]
}

func quote(text string) string { return "“" + text + "”" }
