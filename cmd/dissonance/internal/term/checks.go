package term

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"dissonance/telemetry/checks"
)

// Checks shows all that checks hold, and all that they would tell an agent.
func Checks(list []checks.Check, width int) string {
	p := page{width: width}
	for _, c := range list {
		p.check(c)
	}
	return p.String()
}

func (p *page) check(c checks.Check) {
	p.hang(2, bold(c.ID)+" "+faint("("+string(cmp.Or(c.Mode, checks.Warn))+")")+"  ", Line(c.String()))
	if c.Rule != "" {
		p.hang(2, "  ", Line(c.Rule))
	}
}

// Replays shows each check's counts, and its stops.
func Replays(all checks.Replays, width int) string {
	p := page{width: width}
	for _, c := range all.Checks {
		p.check(c.Check)
		r := c.Replay
		p.hang(2, "  ", fmt.Sprintf("%s in %s, in the %d windows to %s.",
			english.Plural(r.Stops, "stop", ""), english.Plural(r.Occasions, "occasion", ""), len(r.Windows), all.Window.Until.Format(time.DateOnly)))
		if r.Occasions == 0 {
			p.hang(2, "  ", "It had nothing to judge. See that its commands and paths are the project's, or try another --until.")
			p.line("")
			continue
		}
		var windows []string
		for _, w := range r.Windows {
			windows = append(windows, fmt.Sprintf("%d of %d", w.Stops, w.Occasions))
		}
		p.hang(2, "  ", "By window, oldest first: "+strings.Join(windows, " · "))
		var rows [][]string
		for _, stop := range r.Stopped {
			where := Line(cmp.Or(stop.Commit, stop.Conversation))
			rows = append(rows, []string{faint(stop.Time.UTC().Format("2006-01-02 15:04")), fmt.Sprintf("%.8s", where), Line(stop.Quote)}, []string{"", "", faint(Line(stop.Why))})
		}
		p.table(2, rows)
		p.line("")
	}
	if all.Unseen != "" {
		p.hang(0, warn("Not all conversations were read: "), Line(all.Unseen))
	}
	return p.String()
}

// Verification shows the checks that are broken or could not be judged, and counts the rest.
func Verification(v checks.Verification, width int) string {
	p, kept := page{width: width}, 0
	var unjudged []string
	for _, c := range v.Checks {
		switch c.Status {
		case checks.Kept:
			kept++
		case checks.Unjudged:
			unjudged = append(unjudged, c.ID)
		default:
			lead := warn("warning")
			if c.Status != checks.Broken {
				lead = faint(c.Status)
			} else if c.Mode == checks.Block {
				lead = bad("broken")
			}
			p.hang(2, lead+" "+bold(c.ID)+": ", Line(c.Why))
			p.hang(2, "  ", Line(c.Rule+" "+c.String()))
		}
	}
	if len(v.Checks) == 0 {
		return "There are no checks in " + Line(v.From) + "."
	}
	p.hang(0, "", fmt.Sprintf("Kept %d of the %s that git can judge, from %s.", kept, english.Plural(len(v.Checks)-len(unjudged), "check", ""), Line(v.From)))
	if len(unjudged) > 0 {
		p.hang(0, "", "Git alone cannot judge "+strings.Join(unjudged, ", ")+": only the guard sees an agent's commands and edits.")
	}
	return p.String()
}
