package run

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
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

// Markdown renders the document so that no text in it can become markup.
func (d Document) Markdown() string {
	var out strings.Builder
	for i, block := range d {
		if i > 0 && (block.Kind != Item || d[i-1].Kind != Item) {
			out.WriteString("\n")
		}
		label, text := escapeMarkdown(block.Label), escapeMarkdown(block.Text)
		if label != "" && block.Kind >= Line {
			label = "**" + label + ":** "
		}
		switch block.Kind {
		case Title:
			fmt.Fprintf(&out, "# %s\n", strings.TrimSuffix(text+" · "+label, " · "))
		case Heading:
			fmt.Fprintf(&out, "## %s\n", strings.TrimSpace(label+" "+text))
		case Line:
			fmt.Fprintf(&out, "%s%s\n", label, text)
		case Item:
			fmt.Fprintf(&out, "- %s%s\n", label, text)
		case Verbatim:
			fmt.Fprintf(&out, "%s\n\n%s", strings.TrimSpace(label), fenced("text", block.Text))
		case Commands:
			out.WriteString(fenced("sh", block.Text))
		case Table:
			out.WriteString(pipeTable(block.Rows))
		}
	}
	return out.String()
}

// markup matches what Markdown would act on. An underscore inside a word is left alone, as Markdown leaves it.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>&~|]|\\b_+|_+\\b|^[#+=-]")

var listStart = regexp.MustCompile(`^(\d+)([.)] )`)

func escapeMarkdown(text string) string {
	text = markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(marks string) string {
		return strings.Repeat(`\`+marks[:1], len(marks))
	})
	return listStart.ReplaceAllString(text, `$1\$2`)
}

func pipeTable(rows [][]string) string {
	var out strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			out.WriteString("| " + escapeMarkdown(cell) + " ")
		}
		if out.WriteString("|\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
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
