package daemon

import (
	"context"
	"net/http"
	"os"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/daemon/internal/schedule"
	"dissonance/telemetry/blackboard"
)

const healthTimeout = 5 * time.Second

// Health is how a blackboard's daemon is doing.
type Health string

// The states of health.
const (
	Healthy      Health = "ok"
	Stopped      Health = "stopped"
	Unresponsive Health = "unresponsive"
)

// Status is the daemon, the schedule and what needs the user, across all projects.
type Status struct {
	Health   Health       `json:"health"`
	Daemon   Process      `json:"daemon"`
	Projects []Registered `json:"projects"`
	// Pending awaits a decision, and Active is under way or waiting its turn. Both are newest first.
	Pending  []Brief   `json:"pending"`
	Active   []Brief   `json:"active"`
	Problems []Problem `json:"problems"`
}

// Registered is a project on the schedule.
type Registered struct {
	blackboard.Project
	// Next is when its next run is due. It is in the past if the daemon has missed it or is busy.
	Next time.Time `json:"next,omitzero"`
	// Last is its newest assembly that is no longer under way.
	Last *Brief `json:"last,omitempty"`
}

// A Brief is a run as status shows it.
type Brief struct {
	run.Summary
	Due      time.Time    `json:"due,omitzero"`
	Reason   string       `json:"reason,omitempty"`
	Progress run.Progress `json:"progress,omitzero"`
}

func briefOf(r run.Run) Brief { return Brief{r.Summary(), r.Due, r.Reason, r.Progress} }

// ReadStatus needs no daemon. Wrong settings are among its problems, since they may be why none is running.
func ReadStatus(ctx context.Context, board *blackboard.Board, settingsPath string) (s Status, err error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	if s.Daemon, err = findProcess(ctx, board); err != nil {
		return s, err
	}
	s.Health = s.Daemon.health(ctx)
	if s.Problems, err = readProblems(ctx, board, now); err != nil {
		return s, err
	}
	c, wrong := Options{SettingsPath: settingsPath}.load()
	if wrong != nil && !slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Topic == "settings" }) {
		s.Problems = append(s.Problems, Problem{"settings", now, wrong.Error()})
	}
	entries, err := schedule.List(ctx, board)
	if err != nil {
		return s, err
	}
	s.Projects = make([]Registered, len(entries))
	for i, e := range entries {
		s.Projects[i] = Registered{Project: e.Project, Next: e.Due}
		if e.Due.IsZero() { // it was added a moment ago, or with no daemon running
			s.Projects[i].Next = firstSlot(s.Daemon, c, now)
		}
		if _, err := os.Stat(e.Project.Root); err != nil { // its runs would be quiet, and nothing would say why
			s.Problems = append(s.Problems, Problem{"project", now, err.Error() + "; bring the folder back, or take it off with `dissonance projects remove`"})
		}
	}
	runs, err := assembly.List(ctx, board, blackboard.Project{})
	s.addRuns(runs)
	return s, err
}

// firstSlot goes by the running daemon's schedule, or else by the settings, if they could be read.
func firstSlot(p Process, c *config, now time.Time) time.Time {
	if rule, err := schedule.Parse(p.Schedule, ""); err == nil {
		return rule.Next(now)
	} else if c != nil {
		return c.rule.Next(now)
	}
	return time.Time{}
}

func (s *Status) addRuns(newestFirst []run.Run) {
	s.Pending, s.Active = []Brief{}, []Brief{}
	for _, r := range newestFirst {
		if r.Status.Active() {
			s.Active = append(s.Active, briefOf(r))
			continue
		}
		if r.Status == run.Pending {
			s.Pending = append(s.Pending, briefOf(r))
		}
		i := slices.IndexFunc(s.Projects, func(p Registered) bool { return p.Root == r.Root })
		if i >= 0 && s.Projects[i].Last == nil && r.Protocol == run.Assembly {
			s.Projects[i].Last = new(briefOf(r))
		}
	}
}

func (p Process) health(ctx context.Context) Health {
	if !p.Running {
		return Stopped
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Address+"/healthz", nil)
	if err != nil {
		return Unresponsive
	}
	direct := http.Client{Timeout: healthTimeout, Transport: &http.Transport{DisableKeepAlives: true}} // through no proxy
	response, err := direct.Do(request)
	if err != nil {
		return Unresponsive
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Unresponsive
	}
	return Healthy
}
