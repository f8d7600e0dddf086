package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"dissonance/selector"
	"dissonance/telemetry"
)

const (
	mostColumns = 31
	mostAgents  = 8
)

// A retroView is a retrospective as tiles, signals and charts.
type retroView struct {
	telemetry.Retrospective
	Dates          string
	Tiles          []tile
	Findings       []signalView
	ByDay, ByAgent []chart
	ByLineage      chart
	// events is the address of the events behind a name, less the name.
	events string
}

type tile struct{ Name, Value, Before, Link string }

func newRetroView(r telemetry.Retrospective, events string) retroView {
	v := retroView{Retrospective: r, Dates: dates(r.Window), events: events}
	for _, signal := range r.Signals {
		v.Findings = append(v.Findings, newSignalView(signal, events))
	}
	v.addTiles()
	v.addDays()
	v.addAgents()
	v.ByLineage.Title = "Share of the " + grouped(r.LineageKnown) + " events that name a known model"
	for _, lineage := range r.Lineages {
		v.ByLineage.Bars = append(v.ByLineage.Bars, bar{
			Label: selector.Title(lineage.Name), Link: v.Behind(lineage.Name),
			Value: percent(lineage.Share), Parts: stack(1, amount{"base", lineage.Share}),
		})
	}
	return v
}

// percent never rounds a part to none or to all.
func percent(share float64) string {
	if share > 0 && share < 1 {
		share = min(max(share, 0.001), 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// Behind is the address of the events behind a figure, an agent, a model or a lineage.
func (v retroView) Behind(name string) string { return v.events + url.QueryEscape(name) }

// addTiles leaves out what no source measures, which must not pass for a zero.
func (v *retroView) addTiles() {
	before := cmp.Or(v.Previous, &telemetry.Counts{})
	add := func(measured bool, name string, value, previous int) {
		t := tile{Name: name, Value: grouped(value), Link: v.Behind(name)}
		if v.Previous != nil && previous >= 0 {
			t.Before = grouped(previous)
		}
		if measured {
			v.Tiles = append(v.Tiles, t)
		}
	}
	add(v.Commits.Measured, "commits", v.Commits.Total, before.Commits)
	add(v.Commits.Measured, "reverts", v.Reverts.Total, before.Reverts)
	add(v.Operations.Measured, "operations", v.Operations.Total, before.Operations)
	add(v.Operations.Measured, "errors", v.Operations.Errors, before.Errors)
	add(v.Operations.Measured, "rejections", v.Operations.Rejections, before.Rejections)
	add(v.Verdicts.Measured, "blocks", v.Verdicts.Block, before.Blocks)
	add(v.Verdicts.Measured, "passes", v.Verdicts.Pass, before.Passes)
	add(v.Deliberations.Measured, "deliberations", v.Deliberations.Total, -1)
}

// addDays draws a column for each day, or for each few days of a long window.
func (v *retroView) addDays() {
	each := max(1, (len(v.Days)+mostColumns-1)/mostColumns)
	add := func(title string, counts func(telemetry.Day) []int, flags ...string) {
		var rows []row
		for days := range slices.Chunk(v.Days, each) {
			first, _ := time.Parse(time.DateOnly, days[0].Date) // code wrote it so
			r := row{label: first.Format("2 Jan"), counts: make([]int, 1+len(flags))}
			for _, day := range days {
				for i, n := range counts(day) {
					r.counts[i] += n
				}
			}
			rows = append(rows, r)
		}
		if each > 1 {
			title += fmt.Sprintf(", in spans of %d days", each)
		}
		v.ByDay = appendChart(v.ByDay, title, flags, rows)
	}
	add("Commits", func(d telemetry.Day) []int { return []int{d.Commits, d.Reverts} }, "reverts")
	add("Operations", func(d telemetry.Day) []int { return []int{d.Operations, d.Errors, d.Rejections} }, "errors", "rejections")
	add("Blocks and passes", func(d telemetry.Day) []int { return []int{d.Blocks + d.Passes, d.Blocks} }, "blocks")
}

func (v *retroView) addAgents() {
	add := func(title string, counts func(telemetry.Agent) []int, flags ...string) {
		var rows []row
		for _, a := range v.Agents {
			if counts := counts(a); slices.Max(counts) > 0 {
				rows = append(rows, row{a.Name, v.Behind(a.Name), counts})
			}
		}
		slices.SortStableFunc(rows, func(a, b row) int { return b.counts[0] - a.counts[0] })
		if len(rows) > mostAgents {
			title, rows = fmt.Sprintf("%s of the busiest %d of %d", title, mostAgents, len(rows)), rows[:mostAgents]
		}
		v.ByAgent = appendChart(v.ByAgent, title, flags, rows)
	}
	add("Commits", func(a telemetry.Agent) []int { return []int{a.Commits, a.Reverted} }, "reverted")
	add("Operations", func(a telemetry.Agent) []int { return []int{a.Operations, a.Errors, a.Rejections} }, "errors", "rejections")
	add("Verdicts", func(a telemetry.Agent) []int { return []int{a.Verdicts} })
}

// Describe is the detail of a source's coverage.
func (retroView) Describe(c telemetry.Coverage) string {
	if c.Skipped == 0 {
		return ""
	}
	return fmt.Sprintf("%s skipped: %s", grouped(c.Skipped), strings.Join(c.Reasons, "; "))
}
