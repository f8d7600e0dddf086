package run

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dissonance/telemetry"
)

// Handoff is what an agent or a person needs to carry out the ratified packages.
// It is empty unless the run was ratified.
func (r Run) Handoff() Document {
	if r.Decision == nil || r.Decision.Verdict != Ratified {
		return nil
	}
	var d Document
	d.add(Title, Plain, "", "Hand-off: "+r.Heading())
	d.line("", fmt.Sprintf("%s ratified %s on %s. Nothing has been applied yet: make each change below "+
		"through the project's usual review, and change nothing else.",
		r.Decision.By, numbered(r.Decision.Packages), r.Decision.Time.Format(time.DateOnly)))
	if r.Decision.Reason != "" {
		d.line("Their note", r.Decision.Reason)
	}
	d.add(Item, Plain, "Project", r.Root)
	if files := r.ruleFiles(); files != "" {
		d.add(Item, Plain, "The agents' instructions", files)
	}
	d.add(Item, Plain, "Seat", r.Seat.String())
	d.add(Item, Plain, "Run", r.ID+", text "+r.Decision.Hash)
	for _, p := range r.Ratified() {
		r.addTask(&d, p)
	}
	if r.Appliable() {
		d.add(Heading, Plain, "", "In one step")
		d.line("", "A person can have it written, with any checks enforced. This shows the diff, asks, and commits nothing:")
		d.add(Commands, Plain, "", "dissonance apply "+r.ID)
	}
	if r.Protocol == Assembly {
		d.add(Heading, Plain, "", "Afterwards")
		d.line("", "A change is measured from the day that its text is in the agents' instructions. If it was reworded or put elsewhere, say that it is in place:")
		d.add(Commands, Plain, "", "dissonance applied "+r.ID)
	}
	return d
}

func (r Run) addTask(d *Document, p Package) {
	d.add(Heading, Plain, fmt.Sprintf("Package %d:", p.Number), Mark(p.Title, p.Unsupported))
	r.addFindings(d, p)
	d.add(Verbatim, Plain, p.Instruction(), p.Change) // unmarked, so that it can be pasted
	addChecks(d, p)
	if _, revised := r.Decision.Chosen(p); revised {
		d.line("Edited", "this is as "+r.Decision.By+" ratified it, and not as it was proposed.")
	}
	if len(p.Unsupported) > 0 {
		d.line("Check first", "a model wrote these figures, and the evidence does not hold them: "+strings.Join(p.Unsupported, ", "))
	}
	for _, objection := range r.ObjectionsTo(p.Number) {
		addObjection(d, objection)
	}
	if p.Metric.Name != "" {
		d.line("Measure", p.Metric.String()+".")
	}
}

func (r Run) ruleFiles() string {
	if r.Evidence == nil {
		return ""
	}
	var files []string
	for _, rule := range r.Evidence.Rules {
		if len(files) == 0 || files[len(files)-1] != rule.File {
			files = append(files, rule.File)
		}
	}
	if len(files) == 0 {
		return "no rule was found; use AGENTS.md, or CLAUDE.md for Claude Code"
	}
	return strings.Join(files, " and ")
}

// Transcript is every call of a run, word for word.
func Transcript(calls []Call) Document {
	var d Document
	previous := ""
	for i, call := range calls {
		d.add(Heading, Plain, fmt.Sprintf("Call %d:", i+1), call.Step+", "+call.Role)
		d.line("Model", fmt.Sprintf("%s %.12s, seed %d, %d tokens sent, %d written, %.1f s",
			call.Model, call.Digest, call.Seed, call.PromptTokens, call.OutputTokens, call.Seconds))
		if call.System == previous {
			d.line("System", "as in the call before")
		} else {
			d.add(Verbatim, Plain, "System", call.System)
		}
		previous = call.System
		d.add(Verbatim, Plain, "Prompt", call.Prompt)
		d.add(Verbatim, Plain, "Reply", call.Reply)
		if call.Error != "" {
			d.add(Line, Bad, "Did not count", call.Error)
		}
	}
	return d
}

// Preview shows a person what a decision would do, before it is recorded.
func (r Run) Preview(decision Decision) Document {
	var d Document
	d.add(Title, Plain, "", r.Heading())
	r.addSeating(&d)
	for _, p := range r.Packages {
		fate, tone := decision.FateOf(p.Number), Bad
		if fate == FateRatified {
			tone = Good
		}
		d.add(Heading, tone, fmt.Sprintf("%d to be %s:", p.Number, fate), Mark(p.Title, p.Unsupported))
		if fate == FateRatified {
			chosen, revised := decision.Chosen(p)
			label := p.Instruction()
			if revised {
				label += ", as you edited it"
			}
			d.add(Verbatim, Plain, label, Mark(chosen.Change, p.Unsupported))
			addModes(&d, chosen.Checks)
		}
	}
	return d
}

// addModes gives each check with what it does to a call.
func addModes(d *Document, checks []telemetry.Check) {
	for _, c := range checks {
		d.line(fmt.Sprintf("Check (%s)", cmp.Or(c.Mode, "warn")), c.String())
	}
}
