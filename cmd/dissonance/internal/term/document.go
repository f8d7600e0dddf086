package term

import (
	"strings"

	"charm.land/lipgloss/v2"

	"dissonance/assembly/run"
)

// Document lays out a report.
func Document(document run.Document, width int) string {
	p, indent := &page{width: width}, 0
	for _, block := range document {
		label, text := Line(block.Label), Line(block.Text)
		switch block.Kind {
		case run.Title:
			if label != "" {
				label = " · " + bold(toned(block.Tone, label))
			}
			p.line(bold(text) + label)
		case run.Heading:
			indent = 2
			p.line("")
			p.paragraph(0, bold(toned(block.Tone, label)), "  ", text, bold)
		case run.Line:
			p.paragraph(indent, toned(block.Tone, label), ": ", text, nil)
		case run.Item:
			p.paragraph(indent+2, toned(block.Tone, label), "  ", text, nil)
		case run.Verbatim:
			p.paragraph(indent, "", "", label+":", nil)
			for line := range strings.SplitSeq(Clean(block.Text), "\n") {
				p.verbatim(indent+4, line)
			}
		case run.Table:
			p.figures(indent, block.Rows)
		case run.Commands:
			p.line("")
			for line := range strings.SplitSeq(Clean(block.Text), "\n") {
				p.line("  " + bold(line))
			}
		}
	}
	return p.String()
}

// figures adds a table after an empty line.
func (p *page) figures(indent int, rows [][]string) {
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cell = Line(cell)
			if i == 0 {
				cell = bold(cell)
			}
			cells[i] = append(cells[i], cell)
		}
	}
	p.line("")
	p.table(indent, cells)
}

func toned(tone run.Tone, text string) string {
	style := map[run.Tone]func(string) string{run.Good: good, run.Caution: warn, run.Bad: bad, run.Quietly: faint}[tone]
	if style == nil || text == "" {
		return text
	}
	return style(text)
}

// paragraph adds a label and its text, with later lines two columns further in.
func (p *page) paragraph(indent int, label, separator, text string, style func(string) string) {
	if style != nil {
		text = style(text)
	}
	if lipgloss.Width(label) > 0 {
		text = label + separator + text
	}
	margin := strings.Repeat(" ", indent)
	for i, line := range wrapWords(text, p.width-indent-2) {
		if i == 1 {
			margin += "  "
		}
		p.line(margin + line)
	}
}

// verbatim adds a line of text that may be copied.
func (p *page) verbatim(indent int, text string) {
	for _, line := range wrapWords(text, p.width-indent) {
		p.line(strings.TrimRight(strings.Repeat(" ", indent)+lipgloss.NewStyle().Foreground(lipgloss.Cyan).Render(line), " "))
	}
}

// wrapWords breaks at spaces only. Lipgloss also breaks at hyphens, which would split the flags in a command.
func wrapWords(text string, width int) []string {
	words := strings.Split(text, " ")
	lines := words[:1:1]
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; lipgloss.Width(*last)+1+lipgloss.Width(word) <= width {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
