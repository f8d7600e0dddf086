package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"dissonance/telemetry"
)

const mostAgents = 8

// A retroView renders a retrospective's sheet as tiles, charts and signals.
type retroView struct {
	telemetry.Sheet
	Dates          string
	Empty          bool
	Findings       []signalView
	ByDay, ByAgent []chart
	ByLineage      chart
	// events is the address of the events behind a name, less the name.
	events string
}

// A linked is a figure with the address of what it counts. Words and zeros have none.
type linked struct{ Text, Link string }

func newRetroView(r telemetry.Retrospective, events string) retroView {
	v := retroView{Sheet: r.Sheet(), Dates: dates(r.Window), Empty: r.Empty(), events: events}
	for _, signal := range r.Signals {
		v.Findings = append(v.Findings, newSignalView(signal, events))
	}
	for title, c := range chartsOf(v.Days) {
		if len(v.Days.Caption) > 0 {
			title += ", " + v.Days.Caption.String()
		}
		v.ByDay = append(v.ByDay, c.draw(title, v.Link))
	}
	for title, c := range chartsOf(v.Agents) {
		c.rows = slices.DeleteFunc(c.rows, func(r row) bool { return r.top() == 0 })
		slices.SortStableFunc(c.rows, func(a, b row) int { return cmp.Compare(b.counts[0].Value, a.counts[0].Value) })
		if len(c.rows) > mostAgents {
			title, c.rows = fmt.Sprintf("%s of the busiest %d of %d", title, mostAgents, len(c.rows)), c.rows[:mostAgents]
		}
		v.ByAgent = append(v.ByAgent, c.draw(title, v.Link))
	}
	for i, lineage := range v.Lineages.Rows {
		share, events := lineage.Cells[0], lineage.Cells[1][0]
		v.ByLineage.Bars = append(v.ByLineage.Bars, bar{
			Label: lineage.Name, Share: share.String(), Total: v.Link(events), Parts: stack(1, amount{"base", r.Lineages[i].Share}),
		})
	}
	return v
}

// Link gives a figure its address.
func (v retroView) Link(f telemetry.Figure) linked {
	if f.Of == "" || f.Value == 0 {
		return linked{Text: f.Text}
	}
	return linked{f.Text, v.events + url.QueryEscape(f.Of)}
}

// Links is Link for a phrase.
func (v retroView) Links(p telemetry.Phrase) (links []linked) {
	for _, f := range p {
		links = append(links, v.Link(f))
	}
	return links
}
