package check

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// EarlierWindows is how many windows a replay takes in before the one that it is asked for.
const EarlierWindows = 4

// shortly is how long after a stop trouble in its conversation is still put down to it.
const shortly = 2 * time.Hour

// A Case is trouble that a check is meant to end: a step of a conversation, or a commit.
type Case struct {
	Time                 time.Time
	Conversation, Commit string
	// Repairs are the commits that it mends or reverts.
	Repairs []string
}

// A Replay is what checks would have done in a window and the four before it.
type Replay struct {
	// A moment counts once, however many of the checks it concerns.
	Occasions int `json:"occasions"`
	Stops     int `json:"stops"`
	// CasesCaught counts the window's cases that a stop came before, and Untroubled the stops that no case followed.
	CasesCaught int `json:"cases_caught"`
	Untroubled  int `json:"untroubled"`
	// Windows are the five, oldest first.
	Windows []WindowCount `json:"windows,omitempty"`
	// Stopped has the stops, oldest first.
	Stopped []Stop `json:"stopped,omitempty"`
}

// A WindowCount is the counts of one window.
type WindowCount struct {
	Until     time.Time `json:"until"`
	Occasions int       `json:"occasions"`
	Stops     int       `json:"stops"`
}

// A Stop is an occasion that was stopped, and whether a case followed it.
type Stop struct {
	Occasion
	Troubled bool `json:"troubled"`
}

// Replay judges checks from four windows before since until until. Give it the cases of all five
// windows: the earlier ones only tell which stops trouble followed.
func (e *Evaluator) Replay(checks []Check, since, until time.Time, cases []Case) Replay {
	var replay Replay
	moments, length := e.moments(checks), until.Sub(since)
	for back := EarlierWindows; back >= 0; back-- {
		counted := WindowCount{Until: until.Add(-time.Duration(back) * length)}
		for _, o := range moments {
			if !within(o.Time, counted.Until.Add(-length), counted.Until) {
				continue
			}
			counted.Occasions++
			if o.Stopped {
				counted.Stops++
				replay.Stopped = append(replay.Stopped, Stop{o, slices.ContainsFunc(cases, o.Catches)})
			}
		}
		replay.Windows = append(replay.Windows, counted)
		replay.Occasions, replay.Stops = replay.Occasions+counted.Occasions, replay.Stops+counted.Stops
	}
	for _, stop := range replay.Stopped {
		if !stop.Troubled {
			replay.Untroubled++
		}
	}
	for _, c := range cases {
		if within(c.Time, since, until) && slices.ContainsFunc(replay.Stopped, func(stop Stop) bool { return stop.Catches(c) }) {
			replay.CasesCaught++
		}
	}
	return replay
}

func within(t, since, until time.Time) bool { return !t.Before(since) && t.Before(until) }

// moments gives one occasion for each step or commit, oldest first. A stop takes the place of a pass.
func (e *Evaluator) moments(checks []Check) (moments []Occasion) {
	places := map[[3]string]int{}
	for _, c := range checks {
		for _, o := range e.Occasions(c) {
			key := [3]string{o.Conversation, o.Step, o.Commit}
			switch i, seen := places[key]; {
			case !seen:
				places[key], moments = len(moments), append(moments, o)
			case o.Stopped && !moments[i].Stopped:
				moments[i] = o
			}
		}
	}
	slices.SortStableFunc(moments, func(a, b Occasion) int { return a.Time.Compare(b.Time) })
	return moments
}

// Catches reports whether the occasion is a stop shortly before the case in its conversation,
// or of the same commit, or of a commit that the case repairs.
func (o Occasion) Catches(c Case) bool {
	if !o.Stopped {
		return false
	}
	own := cmp.Or(o.Commit, o.Made)
	same := func(commit string) bool {
		return commit != "" && own != "" && (strings.HasPrefix(own, commit) || strings.HasPrefix(commit, own))
	}
	return same(c.Commit) || slices.ContainsFunc(c.Repairs, same) ||
		c.Conversation != "" && c.Conversation == o.Conversation && within(c.Time, o.Time, o.Time.Add(shortly))
}
