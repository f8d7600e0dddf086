package term

import (
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// RetroMarkdown is [Retro] as Markdown.
func RetroMarkdown(project string, r telemetry.Retrospective) string {
	sheet := r.Sheet()
	d := run.Document{{Kind: run.Title, Text: project + " · " + sheet.Period}}
	for _, line := range append(sheet.Headline, r.Gaps()...) {
		d = append(d, run.Block{Kind: run.Item, Text: line})
	}
	if sheet.Quiet != "" {
		d = append(d, run.Block{Kind: run.Line, Text: sheet.Quiet})
	}
	for _, s := range r.Signals {
		d = append(d, run.Block{Kind: run.Heading, Label: s.ID, Text: string(s.Kind)}, run.Block{Kind: run.Line, Text: s.Summary})
		for _, row := range groundRows(s) {
			d = append(d, run.Block{Kind: run.Item, Label: row[0], Text: row[1]})
		}
	}
	d = append(d, run.Block{Kind: run.Heading, Text: "Figures"})
	for _, rows := range sheetTables(sheet) {
		d = append(d, run.Block{Kind: run.Table, Rows: rows})
	}
	return d.Markdown()
}
