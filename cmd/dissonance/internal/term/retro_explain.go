package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// Explanation lists the cases of a signal among their steps, and the events behind it or behind a figure, for a terminal or as Markdown.
func Explanation(x telemetry.Explanation, markdown bool, width int) string {
	scenes := x.Scenes()
	title, shown, total := x.ID+": "+x.Counted(), len(x.Events), x.Total
	if len(scenes) > 0 {
		title, shown, total = x.ID+": "+english.Plural(x.TotalCases, "case", ""), len(x.Cases), x.TotalCases
	}
	if x.Skip > 0 {
		title += fmt.Sprintf(", %s shown from before the latest %s", humanize.Comma(int64(shown)), humanize.Comma(int64(x.Skip)))
	} else if shown < total {
		title += fmt.Sprintf(", the latest %s shown (--skip %d lists earlier ones, --limit 0 all)", humanize.Comma(int64(shown)), shown)
	}
	var rows [][]string
	for _, e := range x.Events {
		if !slices.ContainsFunc(scenes, func(s telemetry.Scene) bool { return s.Step == e.ID }) {
			rows = append(rows, []string{e.Time.Format(minute), e.Label(), cmp.Or(string(e.Outcome), string(e.Kind)), cmp.Or(e.Agent, e.Author), eventText(e)})
		}
	}
	if markdown {
		return explanationMarkdown(title, x.Summary, scenes, rows)
	}
	p := &page{width: width}
	p.line(bold(Line(title)))
	if x.Summary != "" {
		p.hang(0, "", Line(x.Summary))
	}
	for _, scene := range scenes {
		p.line("\n" + bold(Line(sceneHeading(scene))))
		p.table(0, cleanRows(sceneRows(scene)))
	}
	if len(rows) > 0 {
		p.line("")
		p.table(0, cleanRows(rows))
	}
	return p.String()
}

const minute = "2006-01-02 15:04"

func explanationMarkdown(title, summary string, scenes []telemetry.Scene, events [][]string) string {
	d := run.Document{{Kind: run.Title, Text: title}}
	if summary != "" {
		d = append(d, run.Block{Kind: run.Line, Text: summary})
	}
	for _, scene := range scenes {
		d = append(d, run.Block{Kind: run.Heading, Text: sceneHeading(scene)},
			run.Block{Kind: run.Table, Rows: append([][]string{{"Case", "Time (UTC)", "Step", "What"}}, sceneRows(scene)...)})
	}
	if len(events) > 0 || len(scenes) == 0 {
		d = append(d, run.Block{Kind: run.Table, Rows: append([][]string{{"Time (UTC)", "Event", "Kind", "Who", "What"}}, events...)})
	}
	return d.Markdown()
}

func sceneHeading(scene telemetry.Scene) string {
	return scene.Time.Format(minute) + " · conversation " + scene.Conversation
}

// sceneRows marks the case's own step, and gives it more room than those around it.
func sceneRows(scene telemetry.Scene) (rows [][]string) {
	for _, step := range scene.Steps {
		mark, room := " ", 140
		if step.ID == scene.Step {
			mark, room = ">", 400
		}
		text := telemetry.Excerpt(step.Matter(), room)
		if went := step.Went(); went != "" {
			text += " · " + telemetry.Excerpt(went, room)
		}
		rows = append(rows, []string{mark, step.Time.UTC().Format("15:04"), step.Doer(), text})
	}
	return rows
}

func eventText(e telemetry.Event) string {
	parts := []string{e.Task, e.Subject, e.Delegate, telemetry.Excerpt(e.Detail, 160)}
	if e.Size > 0 {
		parts = append(parts, english.Plural(e.Size, "file", ""))
	}
	if e.Kind == telemetry.Turn {
		parts = append(parts, fmt.Sprintf("%s, %s tokens in, %s out", e.Model, humanize.Comma(e.InputTokens), humanize.Comma(e.OutputTokens)))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
