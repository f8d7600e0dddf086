package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// Explanation lists the events behind a figure or signal, for a terminal or as Markdown.
func Explanation(x telemetry.Explanation, markdown bool, width int) string {
	title := x.ID + ": " + english.Plural(x.Total, "event", "")
	if len(x.Events) < x.Total {
		title += fmt.Sprintf(", the latest %d shown (--limit 0 lists all)", len(x.Events))
	}
	var rows [][]string
	for _, e := range x.Events {
		rows = append(rows, []string{e.Time.Format("2006-01-02 15:04"), e.Label(), cmp.Or(string(e.Outcome), string(e.Kind)), cmp.Or(e.Agent, e.Author), eventText(e)})
	}
	if markdown {
		return slices.DeleteFunc(run.Document{
			{Kind: run.Title, Text: title},
			{Kind: run.Line, Text: x.Summary},
			{Kind: run.Table, Rows: append([][]string{{"Time (UTC)", "Event", "Kind", "Who", "What"}}, rows...)},
		}, func(b run.Block) bool { return b.Kind == run.Line && b.Text == "" }).Markdown()
	}
	p := &page{width: width}
	p.line(bold(Line(title)))
	if x.Summary != "" {
		p.hang(0, "", Line(x.Summary))
	}
	p.line("")
	p.table(0, cleanRows(rows))
	return p.String()
}

func eventText(e telemetry.Event) string {
	parts := []string{e.Task, e.Subject, e.Delegate, telemetry.Excerpt(e.Detail, 160)}
	if e.Size > 0 {
		parts = append(parts, english.Plural(e.Size, "file", ""))
	}
	if e.Kind == telemetry.Turn {
		parts = append(parts, fmt.Sprintf("%s, %d tokens in, %d out", e.Model, e.InputTokens, e.OutputTokens))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
