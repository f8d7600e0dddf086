package term

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// How much the short form shows: the rules on its first screen, and the cases of each check.
const rulesFirst, casesShown = 14, 3

// Rules lists what needs attention on one screen, then the cases, the other checked rules and the files.
func Rules(project string, audit telemetry.RuleAudit, all bool, width int) string {
	p := &page{width: width}
	p.line(bold(Line(project)+" · written rules") + faint(" · "+audit.Since.Format("2006-01-02")+" to "+audit.Until.Format("2006-01-02")))
	if len(audit.Size.Files) == 0 {
		p.hang(0, "", audit.Headline())
		return p.String()
	}
	p.hang(0, "", audit.Headline()+" "+audit.Size.String())
	for _, note := range audit.Notes {
		p.hang(0, "", warn(Line(note)))
	}
	broken, stale := audit.Distinct(telemetry.RuleBroken), audit.Having(telemetry.RuleStale)
	urgent := slices.Concat(broken, stale)
	p.ruleLines("Needs attention", urgent[:min(len(urgent), rulesFirst)])
	if len(urgent) > rulesFirst {
		p.line(faint(fmt.Sprintf("  and %d more, below", len(urgent)-rulesFirst)))
	}
	for _, v := range broken {
		p.breaks(v, all)
	}
	p.ruleLines("Also stale", urgent[min(len(urgent), max(rulesFirst, len(broken))):])
	p.ruleLines("Kept", audit.Distinct(telemetry.RuleKept))
	p.ruleLines("Unused: no occasion came up", audit.Distinct(telemetry.RuleUnused))
	unchecked := audit.Having(telemetry.RuleUnchecked)
	p.ruleLines("Cannot be judged without conversations", slices.DeleteFunc(slices.Clone(unchecked), func(v telemetry.RuleVerdict) bool { return !v.Unjudged }))
	unchecked = slices.DeleteFunc(unchecked, func(v telemetry.RuleVerdict) bool { return v.Unjudged })
	if all {
		p.ruleLines("Unchecked: no check says what they say", unchecked)
	} else if len(unchecked) > 0 {
		p.hang(0, "\n", faint(fmt.Sprintf("Rules with no check: %d. --all lists them, and --propose asks a large model for checks.", len(unchecked))))
	}
	p.line("\n" + bold("Files"))
	p.ruleFiles(audit)
	return p.String()
}

// RuleFiles gives the size of the instructions.
func RuleFiles(audit telemetry.RuleAudit, width int) string {
	p := &page{width: width}
	p.hang(0, "", audit.Size.String())
	p.ruleFiles(audit)
	return p.String()
}

func (p *page) ruleFiles(audit telemetry.RuleAudit) {
	var rows [][]string
	for _, f := range audit.Size.Files {
		rows = append(rows, []string{Line(f.Path), fmt.Sprintf("%6d tokens", f.Tokens), f.Growth(), Line(f.Reach())})
	}
	p.table(2, rows)
}

// ruleLines gives each rule one line.
func (p *page) ruleLines(title string, verdicts []telemetry.RuleVerdict) {
	if len(verdicts) == 0 {
		return
	}
	p.line("\n" + bold(title))
	var rows [][]string
	figures, places := 0, 0
	for _, v := range verdicts {
		figures, places = max(figures, len(ruleFigure(v))), max(places, len(v.Place()))
	}
	for _, v := range verdicts {
		figure, text := ruleFigure(v), v.Text
		switch v.Status {
		case telemetry.RuleBroken:
			figure = bad(figure)
		case telemetry.RuleStale:
			var lacks []string
			for _, m := range v.Missing {
				lacks = append(lacks, m.Lack())
			}
			figure, text = warn(figure), strings.Join(lacks, ", and ")
		}
		if letters, room := []rune(Line(text)), max(p.width-figures-places-6, 24); len(letters) > room && v.Status != telemetry.RuleStale {
			text = string(letters[:room-1]) + "…"
		}
		rows = append(rows, []string{figure, Line(v.Place()), Line(text)})
	}
	p.table(2, rows)
}

func ruleFigure(v telemetry.RuleVerdict) string {
	figure := ""
	switch v.Status {
	case telemetry.RuleBroken:
		figure = "broken " + v.Figure()
	case telemetry.RuleKept:
		figure = strings.TrimPrefix(v.Figure(), "0 of ") + "×"
	case telemetry.RuleStale:
		figure = "stale"
	}
	for _, a := range v.Checks {
		if a.Proposed {
			return strings.TrimSpace(figure + " (proposed)")
		}
	}
	return figure
}

func (p *page) breaks(v telemetry.RuleVerdict, all bool) {
	p.line("")
	p.hang(2, bold(Line(v.Place()))+"  ", Line(v.Text))
	if len(v.Also) > 0 {
		p.hang(2, "  ", faint("Also written at "+Line(strings.Join(v.Also, ", "))+"."))
	}
	for _, a := range v.Checks {
		p.hang(2, "  ", "Broken "+strings.Join(append([]string{a.Figure()}, a.Remarks()...), ", ")+". "+faint(Line(a.String())))
		cases := a.Cases
		if !all {
			cases = cases[max(0, len(cases)-casesShown):]
		}
		var rows [][]string
		for _, b := range cases {
			rows = append(rows, []string{faint(b.Time.Format("01-02 15:04")), Line(b.Label()), Line(b.Why)})
		}
		p.table(4, rows)
		if len(cases) < len(a.Cases) {
			p.line(faint(fmt.Sprintf("    and %d earlier", len(a.Cases)-len(cases))))
		}
	}
}
