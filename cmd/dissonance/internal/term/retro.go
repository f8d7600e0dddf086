package term

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dissonance/telemetry"
)

// Retro lays out a retrospective: the headline and signals first, then the figures behind them.
func Retro(project string, r telemetry.Retrospective, width int) string {
	p := &page{width: width}
	p.line(bold(Line(project) + " · " + retroPeriod(r.Window)))
	for _, line := range append(r.Headline(), r.Gaps()...) {
		p.hang(0, "", Line(line))
	}
	if len(r.Signals) == 0 && !r.Empty() {
		p.line("\n" + good("No signals: nothing here calls for an assembly."))
	}
	for _, s := range r.Signals {
		p.line("")
		p.hang(3, bold(s.ID)+" "+warn(string(s.Kind))+"  ", Line(s.Summary))
		p.table(3, cleanRows(signalRows(s)))
	}
	for _, section := range retroSections(r) {
		p.line("")
		rows := cleanRows(section)
		for i, cell := range rows[0] {
			rows[0][i] = bold(cell)
		}
		p.table(0, rows)
	}
	if len(r.Signals) > 0 {
		p.line("\n" + faint("dissonance retro --explain F1 lists the events behind a signal or figure."))
	}
	return p.String()
}

func retroPeriod(w telemetry.Window) string {
	until := w.Until.Format("2006-01-02 15:04 UTC")
	if w.Until.Equal(w.Until.Truncate(24 * time.Hour)) {
		until = w.Until.Format(time.DateOnly)
	}
	if w.Until.Sub(w.Since) == 7*24*time.Hour {
		return "week to " + until
	}
	return w.Since.Format(time.DateOnly) + " to " + until
}

func cleanRows(rows [][]string) [][]string {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Line(cell)
		}
	}
	return rows
}

// signalRows are a signal's evidence, each row a label and its text.
func signalRows(s telemetry.Signal) [][]string {
	var rows [][]string
	cited := func(label string, e telemetry.Example, text string) {
		if !e.Time.IsZero() && !strings.HasPrefix(e.Text, e.Ref) {
			text = e.Ref + " " + text
		}
		rows = append(rows, []string{label, text})
	}
	for i, e := range s.Examples[:min(len(s.Examples), 3)] {
		cited(map[bool]string{true: "cases"}[i == 0], e, e.Text)
	}
	if s.Cause != nil {
		cited("cause", *s.Cause, `"`+s.Cause.Text+`"`)
	}
	for _, e := range s.Against[:min(len(s.Against), 1)] {
		cited("against", e, e.Text)
	}
	if s.Resolved != "" {
		rows = append(rows, []string{"quiet", s.Resolved})
	} else if !s.Latest.Time.IsZero() {
		rows = append(rows, []string{"latest", s.Latest.Time.Format("2006-01-02 15:04 UTC") + ", " + s.Latest.Ref})
	}
	return rows
}

// retroSections are the tables below the signals, each with a heading row. Those with nothing to show are left out.
func retroSections(r telemetry.Retrospective) [][][]string {
	missing, read := [][]string{{"Not measured", "To measure it"}}, [][]string{{"Source", "Read"}}
	for _, figure := range r.NotMeasured {
		missing = append(missing, []string{figure.Figure, figure.How})
	}
	for _, source := range r.Coverage {
		text := grouped(source.Events) + " events"
		if source.Skipped > 0 {
			text += fmt.Sprintf("; %d skipped (%s)", source.Skipped, strings.Join(source.Reasons, "; "))
		}
		read = append(read, []string{source.Source, text})
	}
	return slices.DeleteFunc([][][]string{figureRows(r), agentRows(r.Agents), tokenRows(r.Models), read, missing},
		func(rows [][]string) bool { return len(rows) < 2 })
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

func figureRows(r telemetry.Retrospective) [][]string {
	rows := [][]string{{"Figure", "Total", "By day", "Of which"}}
	add := func(shown bool, name string, total int, daily func(telemetry.Day) int, note string) {
		if shown && !r.Empty() {
			rows = append(rows, []string{name, grouped(total), sparkline(r.Days, daily), note})
		}
	}
	undone := ""
	if seconds := r.Reverts.MedianLatencySeconds; seconds != nil {
		latency := humanize.RelTime(time.Unix(0, 0), time.Unix(int64(*seconds), 0), "", "")
		undone = fmt.Sprintf("%d restoring, %d with a known target; median latency %s", r.Reverts.Restores, r.Reverts.Resolved, strings.Replace(latency, "now", "0 seconds", 1))
	}
	v, again := r.Verdicts, r.Repeated
	add(r.Commits.Measured, "commits", r.Commits.Total, func(d telemetry.Day) int { return d.Commits }, grouped(r.Commits.ByAgents)+" by agents")
	add(r.Commits.Measured, "reverts", r.Reverts.Total, func(d telemetry.Day) int { return d.Reverts }, undone)
	add(r.Operations.Measured, "operations", r.Operations.Total, func(d telemetry.Day) int { return d.Operations }, "")
	add(r.Operations.Measured, "errors", r.Operations.Errors, func(d telemetry.Day) int { return d.Errors }, "")
	add(r.Operations.Measured, "rejections", r.Operations.Rejections, func(d telemetry.Day) int { return d.Rejections }, "")
	add(v.Measured, "verdicts", v.Block+v.Pass+v.Unknown, func(d telemetry.Day) int { return d.Blocks + d.Passes },
		fmt.Sprintf("%d block, %d pass, %d unknown", v.Block, v.Pass, v.Unknown))
	add(r.Tasks.Total > 0, "tasks", r.Tasks.Total, nil, grouped(r.Tasks.WithVerdict)+" with a verdict")
	add(again.Total > 0, "repeated", again.Total, nil, fmt.Sprintf("%d converged, %d suspect, %d stuck, %d oscillating, %d open",
		again.Converged, again.Suspect, again.Stuck, again.Oscillating, again.Open))
	add(r.Deliberations.Measured, "deliberations", r.Deliberations.Total, nil, "")
	return rows
}

// sparkline draws a bar for each day, or for each few days of a long window. A dot is none.
func sparkline(days []telemetry.Day, figure func(telemetry.Day) int) string {
	const maxBars = 31
	if figure == nil || len(days) == 0 {
		return ""
	}
	var values []int
	for group := range slices.Chunk(days, (len(days)+maxBars-1)/maxBars) {
		sum := 0
		for _, d := range group {
			sum += figure(d)
		}
		values = append(values, sum)
	}
	bars, top := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(values))
	var line []rune
	for _, value := range values {
		line = append(line, bars[(value*8+top-1)/top])
	}
	return string(line)
}

const retroRows = 8

func agentRows(agents []telemetry.Agent) [][]string {
	rows := [][]string{{"Agent"}}
	shown := agents[:min(len(agents), retroRows)]
	for _, a := range shown {
		rows = append(rows, []string{a.Name})
	}
	for _, column := range []struct {
		name  string
		value func(telemetry.Agent) int
	}{
		{"Operations", func(a telemetry.Agent) int { return a.Operations }},
		{"Errors", func(a telemetry.Agent) int { return a.Errors }},
		{"Rejections", func(a telemetry.Agent) int { return a.Rejections }},
		{"Commits", func(a telemetry.Agent) int { return a.Commits }},
		{"Reverted", func(a telemetry.Agent) int { return a.Reverted }},
		{"Verdicts", func(a telemetry.Agent) int { return a.Verdicts }},
	} {
		if slices.ContainsFunc(shown, func(a telemetry.Agent) bool { return column.value(a) > 0 }) {
			rows[0] = append(rows[0], column.name)
			for i, a := range shown {
				rows[i+1] = append(rows[i+1], grouped(column.value(a)))
			}
		}
	}
	return andMore(rows, len(agents))
}

func tokenRows(models []telemetry.ModelUse) [][]string {
	rows := [][]string{{"Model", "Events", "Tokens in", "Tokens out"}}
	for _, m := range models[:min(len(models), retroRows)] {
		row := []string{m.Name, grouped(m.Events), "-", "-"}
		if m.InputTokens+m.OutputTokens > 0 {
			row[2], row[3] = humanize.Comma(m.InputTokens), humanize.Comma(m.OutputTokens)
		}
		rows = append(rows, row)
	}
	return andMore(rows, len(models))
}

func andMore(rows [][]string, total int) [][]string {
	if total <= retroRows {
		return rows
	}
	return append(rows, append([]string{"and " + strconv.Itoa(total-retroRows) + " more"}, make([]string, len(rows[0])-1)...))
}
