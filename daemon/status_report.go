package daemon

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dissonance/assembly/run"
)

const minuteLayout = "Mon 2006-01-02 15:04 MST"

func block(kind run.BlockKind, tone run.Tone, label, text string) run.Block {
	return run.Block{Kind: kind, Tone: tone, Label: label, Text: text}
}

// Report is the status for a person: the daemon's health, then what needs them, then the schedule.
func (s Status) Report(now time.Time) run.Document {
	d := s.processReport(now)
	if len(s.Problems) > 0 {
		d = append(d, block(run.Heading, run.Bad, "Problems", fmt.Sprintf("(%d)", len(s.Problems))))
	}
	for _, p := range s.Problems {
		d = append(d, block(run.Line, run.Bad, p.Topic+", "+relative(p.Time, now), p.Detail))
	}
	if len(s.Pending) == 0 {
		d = append(d, block(run.Heading, run.Plain, "", "Nothing awaits a decision"))
	} else {
		d = append(d, block(run.Heading, run.Caution, "Awaiting your decision", fmt.Sprintf("(%d)", len(s.Pending))))
	}
	for _, r := range s.Pending {
		d = append(d, block(run.Line, run.Caution, r.ID, r.Project+" · "+r.Subject))
		for i, title := range r.Titles {
			d = append(d, block(run.Item, run.Quietly, fmt.Sprint(i+1), title))
		}
	}
	if len(s.Active) > 0 {
		d = append(d, block(run.Heading, run.Plain, "", "Under way"))
	}
	for _, r := range s.Active {
		d = append(d, block(run.Line, run.Plain, r.ID, fmt.Sprintf("%s · %s · %s: %s", r.Project, r.Status, r.Progress.Step, r.Progress.Detail)))
	}
	d = append(d, s.ProjectsReport(now)[1:]...)
	if len(s.Pending) > 0 {
		d = append(d, block(run.Commands, run.Plain, "", "dissonance open\ndissonance show "+s.Pending[0].ID))
	}
	return d
}

func (s Status) processReport(now time.Time) run.Document {
	p := s.Daemon
	switch s.Health {
	case Stopped:
		return run.Document{
			block(run.Title, run.Caution, "not running", "Daemon"),
			block(run.Line, run.Plain, "", "Start it with `dissonance daemon`, or at every login with `dissonance service install`."),
		}
	case Unresponsive:
		return run.Document{
			block(run.Title, run.Bad, "not answering", "Daemon"),
			block(run.Line, run.Plain, "", fmt.Sprintf("Process %d should be at http://%s. Stop it and start it again.", p.PID, p.Address)),
		}
	}
	return run.Document{
		block(run.Title, run.Good, "running", "Daemon"),
		block(run.Line, run.Plain, "", fmt.Sprintf("http://%s · process %d · started %s", p.Address, p.PID, relative(p.Started, now))),
		block(run.Line, run.Plain, "Schedule", p.Schedule),
	}
}

// ProjectsReport is a title, and then each registered project with its next and last run.
func (s Status) ProjectsReport(now time.Time) run.Document {
	d := run.Document{block(run.Title, run.Plain, "", "Projects on the schedule")}
	if len(s.Projects) == 0 {
		return append(d,
			block(run.Heading, run.Plain, "", "No project is on the schedule"),
			block(run.Line, run.Plain, "", "`dissonance projects add` puts the current one there."))
	}
	for _, p := range s.Projects {
		d = append(d, block(run.Heading, run.Plain, p.Name, p.Root), block(run.Line, run.Plain, "Next run", p.next(now)))
		if p.Last == nil {
			d = append(d, block(run.Line, run.Plain, "Last run", "none yet"))
			continue
		}
		last := []string{p.Last.ID, string(p.Last.Status), moment(p.Last.Created, now)}
		if due := p.Last.Due; !due.IsZero() && p.Last.Created.Sub(due) > time.Minute {
			last = append(last, "due "+due.Local().Format(minuteLayout))
		}
		d = append(d, block(run.Line, p.Last.Status.Tone(), "Last run", strings.Join(last, " · ")))
		if p.Last.Reason != "" {
			d = append(d, block(run.Item, run.Plain, "", p.Last.Reason))
		}
	}
	return d
}

func (r Registered) next(now time.Time) string {
	switch {
	case r.Next.IsZero():
		return "unknown until the settings are mended"
	case r.Next.Before(now):
		return "as soon as the daemon can; it was due " + moment(r.Next, now)
	}
	return moment(r.Next, now)
}

func moment(t, now time.Time) string {
	return t.Local().Format(minuteLayout) + " (" + relative(t, now) + ")"
}

func relative(t, now time.Time) string { return humanize.RelTime(t, now, "ago", "from now") }
