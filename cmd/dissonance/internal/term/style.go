package term

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// The sixteen ANSI colours follow the user's theme, so they read on light and dark backgrounds.
func bold(text string) string  { return lipgloss.NewStyle().Bold(true).Render(text) }
func faint(text string) string { return lipgloss.NewStyle().Faint(true).Render(text) }
func good(text string) string  { return lipgloss.NewStyle().Foreground(lipgloss.Green).Render(text) }
func warn(text string) string  { return lipgloss.NewStyle().Foreground(lipgloss.Yellow).Render(text) }
func bad(text string) string   { return lipgloss.NewStyle().Foreground(lipgloss.Red).Render(text) }

// A page collects lines wrapped to a width.
type page struct {
	width int
	text  strings.Builder
}

// line adds text as it is.
func (p *page) line(text string) { p.text.WriteString(text + "\n") }

// hang adds text after a styled lead, wrapped so that later lines start at column indent.
func (p *page) hang(indent int, lead, text string) {
	for i, line := range wrap(lead+text, p.width-indent) {
		if i > 0 {
			line = strings.Repeat(" ", indent) + line
		}
		p.line(strings.TrimRight(line, " "))
	}
}

// table adds rows with their columns lined up. The last column is wrapped.
func (p *page) table(indent int, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	for _, row := range rows {
		lead, last := strings.Repeat(" ", indent), len(row)-1
		for i, cell := range row[:last] {
			lead += cell + strings.Repeat(" ", widths[i]-lipgloss.Width(cell)+2)
		}
		column := lipgloss.Width(lead)
		for _, line := range wrap(row[last], max(p.width-column, 24)) {
			p.line(strings.TrimRight(lead+line, " "))
			lead = strings.Repeat(" ", column)
		}
	}
}

// wrap breaks at spaces, so that flags and paths stay whole. Only a word that is wider than a line is split.
func wrap(text string, width int) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		for _, line := range wrapWords(paragraph, width) {
			if lipgloss.Width(line) > width {
				line = lipgloss.Wrap(line, width, "")
			}
			lines = append(lines, strings.Split(line, "\n")...)
		}
	}
	return lines
}

func (p *page) String() string { return p.text.String() }
