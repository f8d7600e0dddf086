package term

import (
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// RetroMarkdown is [Retro] as Markdown.
func RetroMarkdown(project string, r telemetry.Retrospective) string {
	d := run.Document{{Kind: run.Title, Text: project + " · " + retroPeriod(r.Window)}}
	for _, line := range append(r.Headline(), r.Gaps()...) {
		d = append(d, run.Block{Kind: run.Item, Text: line})
	}
	if len(r.Signals) == 0 && !r.Empty() {
		d = append(d, run.Block{Kind: run.Line, Text: "No signals: nothing here calls for an assembly."})
	}
	for _, s := range r.Signals {
		d = append(d, run.Block{Kind: run.Heading, Label: s.ID, Text: string(s.Kind)}, run.Block{Kind: run.Line, Text: s.Summary})
		for _, row := range signalRows(s) {
			label := row[0]
			if label == "" || label == "cases" {
				label = "case"
			}
			d = append(d, run.Block{Kind: run.Item, Label: label, Text: row[1]})
		}
	}
	d = append(d, run.Block{Kind: run.Heading, Text: "Figures"})
	for _, section := range retroSections(r) {
		d = append(d, run.Block{Kind: run.Table, Rows: section})
	}
	return d.Markdown()
}
