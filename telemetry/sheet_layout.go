package telemetry

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dissonance/selector"
)

const (
	mostDayRows = 31
	toTheMinute = "2006-01-02 15:04 UTC"
)

// Sheet lays the retrospective out. It reads only what the JSON form keeps, so a frozen one lays out as it did.
func (r Retrospective) Sheet() Sheet {
	s := Sheet{
		Period: r.period(), Headline: r.headline(grouped), Days: r.dayTable(), Agents: r.agentTable(), Models: r.modelTable(),
		Lineages: r.lineageTable(), Sources: r.sourceTable(), NotMeasured: SheetTable{Head: "Not measured", Columns: []SheetColumn{{Head: "To measure it"}}},
	}
	for _, figure := range r.NotMeasured {
		s.NotMeasured.Rows = append(s.NotMeasured.Rows, SheetRow{figure.Figure, []Phrase{{{Text: figure.How}}}})
	}
	if r.Empty() {
		return s
	}
	s.Totals = r.totals()
	if len(r.Signals) == 0 {
		s.Quiet = "No signals: nothing here calls for an assembly."
	}
	return s
}

func (r Retrospective) period() string {
	w := r.Window
	until := w.Until.Format(toTheMinute)
	if w.Until.Equal(w.Until.Truncate(day)) {
		until = w.Until.Format(time.DateOnly)
	}
	if w.Until.Sub(w.Since) == 7*day {
		return "week to " + until
	}
	return w.Since.Format(time.DateOnly) + " to " + until
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

func counted[N int | int64](n N, of string) Figure {
	return Figure{humanize.Comma(int64(n)), int64(n), of}
}

// countedBy is a figure narrowed by one field.
func countedBy[N int | int64](n N, figure, field, value string) Figure {
	return counted(n, query{figure: figure, field: field, value: value}.String())
}

// phrase puts the figures in the places of a pattern's #.
func phrase(pattern string, figures ...Figure) (p Phrase) {
	for i, words := range strings.SplitN(pattern, "#", len(figures)+1) {
		if words != "" {
			p = append(p, Figure{Text: words})
		}
		if i < len(figures) {
			p = append(p, figures[i])
		}
	}
	return p
}

func (r Retrospective) totals() (totals []SheetTotal) {
	days := r.spans()
	add := func(measured bool, name string, n int, parts Phrase, of func(Counts) int) {
		total := SheetTotal{Name: name, Figure: counted(n, name), Parts: parts}
		if of != nil {
			total.Before = r.before(name, of)
			for _, span := range days {
				total.Daily = append(total.Daily, int64(span.sum(of)))
			}
		}
		if measured {
			totals = append(totals, total)
		}
	}
	v, again := r.Verdicts, r.Repeated
	add(r.Commits.Measured, "commits", r.Commits.Total, phrase("# by agents", counted(r.Commits.ByAgents, "by_agents")), Counts.commits)
	add(r.Commits.Measured, "reverts", r.Reverts.Total, r.Reverts.parts(), Counts.reverts)
	add(r.Operations.Measured, "operations", r.Operations.Total, nil, Counts.operations)
	add(r.Operations.Measured, "errors", r.Operations.Errors, nil, Counts.errors)
	add(r.Operations.Measured, "rejections", r.Operations.Rejections, nil, Counts.rejections)
	add(v.Measured, "verdicts", v.Block+v.Pass+v.Unknown,
		phrase("# block, # pass, # unknown", counted(v.Block, "blocks"), counted(v.Pass, "passes"), counted(v.Unknown, "verdicts.unknown")), Counts.decided)
	add(r.Tasks.Total > 0, "tasks", r.Tasks.Total, phrase("# with a verdict", counted(r.Tasks.WithVerdict, "with_verdict")), nil)
	add(again.Total > 0, "repeated", again.Total, phrase("# converged, # suspect, # stuck, # oscillating, # open",
		counted(again.Converged, "repeated.converged"), counted(again.Suspect, "repeated.suspect"), counted(again.Stuck, "repeated.stuck"),
		counted(again.Oscillating, "repeated.oscillating"), counted(again.Open, "repeated.open")), nil)
	add(r.Deliberations.Measured, "deliberations", r.Deliberations.Total, nil, nil)
	return totals
}

func (r Retrospective) before(name string, of func(Counts) int) Phrase {
	previous := func(n int, figure string) Figure { return counted(n, query{figure: figure, previous: true}.String()) }
	switch {
	case r.Previous == nil:
		return nil
	case name == "verdicts": // the unknown ones of an earlier window are not kept
		return phrase("# block, # pass in the window before", previous(r.Previous.Blocks, "blocks"), previous(r.Previous.Passes, "passes"))
	}
	return phrase("# in the window before", previous(of(*r.Previous), name))
}

func (r Reverts) parts() Phrase {
	if r.MedianLatencySeconds == nil {
		return nil
	}
	latency := strings.Replace(humanize.RelTime(time.Unix(0, 0), time.Unix(int64(*r.MedianLatencySeconds), 0), "", ""), "now", "0 seconds", 1)
	return phrase("# restoring, # with a known target; median latency "+strings.TrimSpace(latency), counted(r.Restores, "restores"), counted(r.Resolved, "resolved"))
}

func (n Counts) commits() int    { return n.Commits }
func (n Counts) reverts() int    { return n.Reverts }
func (n Counts) operations() int { return n.Operations }
func (n Counts) errors() int     { return n.Errors }
func (n Counts) rejections() int { return n.Rejections }
func (n Counts) blocks() int     { return n.Blocks }
func (n Counts) decided() int    { return n.Blocks + n.Passes }

// A span is one or more days in a row.
type span []Day

func (r Retrospective) spans() (spans []span) {
	for days := range slices.Chunk(r.Days, max(1, (len(r.Days)+mostDayRows-1)/mostDayRows)) {
		spans = append(spans, days)
	}
	return spans
}

func (s span) sum(of func(Counts) int) (n int) {
	for _, d := range s {
		n += of(d.Counts)
	}
	return n
}

// String is the span as a query gives it.
func (s span) String() string {
	if len(s) == 1 {
		return s[0].Date
	}
	return s[0].Date + ".." + s[len(s)-1].Date
}

// addCounts adds a row with a count for each column, whose head names the figure. A field narrows them all to the row.
func (t *SheetTable) addCounts(name, field, value string, counts ...int) {
	row := SheetRow{Name: name}
	for i, column := range t.Columns {
		figure := strings.ReplaceAll(strings.ToLower(column.Head), " ", "_")
		row.Cells = append(row.Cells, Phrase{countedBy(counts[i], figure, field, value)})
	}
	t.Rows = append(t.Rows, row)
}

func (r Retrospective) dayTable() SheetTable {
	t := SheetTable{Head: "Day", Columns: []SheetColumn{
		{"Commits", false}, {"Reverts", true}, {"Operations", false}, {"Errors", true}, {"Rejections", true}, {"Blocks and passes", false}, {"Blocks", true},
	}}
	layout, spans := "2 Jan", r.spans()
	if len(r.Days) > 365 {
		layout = "2 Jan 2006"
	}
	if len(spans) < len(r.Days) {
		t.Caption = phrase(fmt.Sprintf("in spans of %d days", len(spans[0])))
	}
	for _, s := range spans {
		first, _ := time.Parse(time.DateOnly, s[0].Date) // code wrote it so
		t.addCounts(first.Format(layout), "day", s.String(), s.sum(Counts.commits), s.sum(Counts.reverts),
			s.sum(Counts.operations), s.sum(Counts.errors), s.sum(Counts.rejections), s.sum(Counts.decided), s.sum(Counts.blocks))
	}
	return t
}

func (r Retrospective) agentTable() SheetTable {
	t := SheetTable{Head: "Agent", Columns: []SheetColumn{
		{"Operations", false}, {"Errors", true}, {"Rejections", true}, {"Commits", false}, {"Reverted", true}, {"Verdicts", false},
	}}
	for _, a := range r.Agents {
		t.addCounts(a.Name, "agent", a.Name, a.Operations, a.Errors, a.Rejections, a.Commits, a.Reverted, a.Verdicts)
	}
	return t
}

func (r Retrospective) modelTable() SheetTable {
	t := SheetTable{Head: "Model", Columns: []SheetColumn{{Head: "Events"}, {Head: "Tokens in"}, {Head: "Tokens out"}}}
	for _, m := range r.Models {
		cells := []Phrase{{countedBy(m.Events, "events", "model", m.Name)}, phrase("-"), phrase("-")}
		if m.InputTokens+m.OutputTokens > 0 {
			cells[1] = Phrase{countedBy(m.InputTokens, "input_tokens", "model", m.Name)}
			cells[2] = Phrase{countedBy(m.OutputTokens, "output_tokens", "model", m.Name)}
		}
		t.Rows = append(t.Rows, SheetRow{m.Name, cells})
	}
	return t
}

func (r Retrospective) lineageTable() SheetTable {
	t := SheetTable{Head: "Lineage", Columns: []SheetColumn{{Head: "Share"}, {Head: "Events"}}}
	t.Caption = phrase("Share of the # "+english.PluralWord(r.LineageKnown, "event", "")+" with a known model", counted(r.LineageKnown, "lineage_known"))
	if len(r.Lineages) == 0 {
		t.Caption = phrase("Unknown: no event names a known model.")
	}
	for _, l := range r.Lineages {
		events := int(math.Round(l.Share * float64(r.LineageKnown)))
		t.Rows = append(t.Rows, SheetRow{selector.Title(l.Name), []Phrase{phrase(percent(l.Share)), {countedBy(events, "events", "lineage", l.Name)}}})
	}
	return t
}

// percent never rounds a part to none or to all.
func percent(share float64) string {
	if share > 0 && share < 1 {
		share = min(max(share, 0.001), 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func (r Retrospective) sourceTable() SheetTable {
	t := SheetTable{Head: "Source", Columns: []SheetColumn{{Head: "Read"}}}
	for _, c := range r.Coverage {
		read := phrase("# "+english.PluralWord(c.Events, "event", ""), countedBy(c.Events, "coverage", "source", c.Source))
		if c.Skipped > 0 {
			read = append(read, phrase("; # skipped ("+strings.Join(c.Reasons, "; ")+")", countedBy(c.Skipped, "skipped", "source", c.Source))...)
		}
		t.Rows = append(t.Rows, SheetRow{c.Source, []Phrase{read}})
	}
	return t
}
