package term

import (
	"fmt"
	"strings"

	"dissonance/telemetry"
)

// RetroMarkdown is [Retro] as Markdown.
func RetroMarkdown(project string, r telemetry.Retrospective) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s · %s\n\n", retroEscape(project), retroPeriod(r.Window))
	for _, line := range r.Headline() {
		fmt.Fprintf(&out, "- %s\n", retroEscape(line))
	}
	if len(r.Signals) == 0 && !r.Empty() {
		out.WriteString("\nNo signals: nothing here calls for an assembly.\n")
	}
	for _, s := range r.Signals {
		fmt.Fprintf(&out, "\n## %s %s\n\n%s\n\n", s.ID, s.Kind, retroEscape(s.Summary))
		for _, row := range signalRows(s) {
			label := row[0]
			if label == "" || label == "cases" {
				label = "case"
			}
			fmt.Fprintf(&out, "- **%s:** %s\n", label, retroEscape(row[1]))
		}
	}
	out.WriteString("\n## Figures\n")
	for _, section := range retroSections(r) {
		out.WriteString("\n" + retroTable(section))
	}
	return out.String()
}

func retroTable(rows [][]string) string {
	var out strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			out.WriteString("| " + retroEscape(cell) + " ")
		}
		if out.WriteString("|\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

// retroEscape keeps text from being read as Markdown or HTML.
func retroEscape(text string) string {
	var out strings.Builder
	for i, r := range Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$", r) || i == 0 && strings.ContainsRune("#+-=", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
