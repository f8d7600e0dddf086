package run

import (
	"fmt"
	"regexp"
	"strings"
)

// Markdown renders the document so that no text in it can become markup, or act on a terminal that shows it.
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
// Its first choice is a code span that no renderer could take for more, which is kept, so that an agent reads a command as it is typed.
var markup = regexp.MustCompile("`[^`<|\\\\]+`|[\\\\`*\\[\\]<>&~|$]|\\b_+|_+\\b|^[#+=-]")

var listStart = regexp.MustCompile(`^(\d+)([.)] )`)

func escapeMarkdown(text string) string {
	text = markup.ReplaceAllStringFunc(strings.Join(strings.Fields(Printable(text)), " "), func(marks string) string {
		if len(marks) > 1 && marks[0] == '`' {
			return marks
		}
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
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

func fenced(language, text string) string {
	text, fence := Printable(text), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
