package telemetry

import (
	"fmt"
	"strconv"
	"strings"

	"dissonance/selector"
	"dissonance/telemetry/internal/count"
)

// Headline is the retrospective in two or three plain lines: the main figures, the lineages, and what is not measured.
// It is what models are told. People get the one in its [Sheet], which groups the digits of every number.
func (r Retrospective) Headline() []string { return r.headline(strconv.Itoa) }

func (r Retrospective) headline(number func(int) string) []string {
	if r.Empty() {
		return []string{"No events in this window."}
	}
	lines := []string{strings.Join(r.mainFigures(number), " · "), r.lineageLine(number)}
	var missing []string
	for _, figure := range r.NotMeasured {
		missing = append(missing, figure.Figure)
	}
	switch {
	case len(missing) == 0:
		return lines
	case len(r.Coverage) == 1 && r.Coverage[0].Source == SourceGit && len(missing) > 1:
		return append(lines, "Git only: "+count.Series(missing)+" are not measured.")
	}
	return append(lines, "Not measured: "+count.Series(missing)+".")
}

// Gaps says in one line what could not be looked for. It has none if all could.
func (r Retrospective) Gaps() []string {
	var parts []string
	for _, gap := range r.NotLookedFor {
		parts = append(parts, count.Series(gap.Kinds)+" ("+gap.Why+")")
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"Not looked for: " + strings.Join(parts, "; ") + "."}
}

func (r Retrospective) mainFigures(number func(int) string) []string {
	var parts []string
	var previous Counts
	lead := "window before "
	if r.Window.Until.Sub(r.Window.Since) == 7*day {
		lead = "last week "
	}
	if r.Previous != nil {
		previous = *r.Previous
	}
	add := func(n int, noun string, before int) {
		part := count.Of(n, noun)
		if r.Previous != nil {
			part, lead = fmt.Sprintf("%s (%s%s)", part, lead, number(before)), ""
		}
		parts = append(parts, part)
	}
	if r.Commits.Measured {
		add(r.Commits.Total, "commit", previous.Commits)
		add(r.Reverts.Total, "revert", previous.Reverts)
		if n := r.Reverts.Restores; n == 1 {
			parts[len(parts)-1] += ", 1 a restore"
		} else if n > 1 {
			parts[len(parts)-1] += fmt.Sprintf(", %s of them restores", number(n))
		}
	}
	if r.Conversations > 0 {
		parts = append(parts, count.Of(r.Conversations, "conversation"))
	}
	if r.Operations.Measured {
		add(r.Operations.Total, "operation", previous.Operations)
		add(r.Operations.Errors, "error", previous.Errors)
		if r.Operations.Rejections > 0 {
			add(r.Operations.Rejections, "rejection", previous.Rejections)
		}
	}
	if r.Verdicts.Measured {
		add(r.Verdicts.Block, "block", previous.Blocks)
		add(r.Verdicts.Pass, "pass", previous.Passes)
	}
	if r.Deliberations.Measured {
		parts = append(parts, count.Of(r.Deliberations.Total, "deliberation"))
	}
	if len(parts) == 0 {
		parts = append(parts, count.Of(r.Events, "event"))
	}
	return parts
}

func (r Retrospective) lineageLine(number func(int) string) string {
	over := fmt.Sprintf(" (known for %s of %s)", number(r.LineageKnown), count.Of(r.Events, "event"))
	switch len(r.Lineages) {
	case 0:
		return "Lineage unknown: no event names a known model."
	case 1:
		return "One lineage: " + selector.Title(r.Lineages[0].Name) + over
	}
	var parts []string
	for _, lineage := range count.First(r.Lineages, 4) {
		parts = append(parts, selector.Title(lineage.Name)+" "+count.Percent(lineage.Share))
	}
	return "Lineages: " + strings.Join(parts, ", ") + over
}
