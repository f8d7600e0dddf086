package playbook

import (
	"cmp"
	"slices"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// An Exhibit is a finding whose cases can be put to the seat one by one.
type Exhibit struct {
	Finding  string   `json:"finding"`
	Question string   `json:"question"`
	Decoys   []string `json:"decoys"`
	// Private is set where its excerpts are the text of conversations.
	Private bool `json:"private,omitempty"`
}

// ExhibitsOf gives one for each signal that has a question and cases.
func ExhibitsOf(signals ...telemetry.Signal) (exhibits []Exhibit) {
	for _, s := range signals {
		if s.Question != "" && len(s.Cases) > 0 {
			exhibits = append(exhibits, Exhibit{s.ID, s.Question, s.Decoys, s.Cases[0].Commit == ""})
		}
	}
	return exhibits
}

// Collapsed reports whether striking has left the package with too few conversations or commits to stand on.
func (d Draft) Collapsed() bool {
	left := map[string]bool{}
	for _, c := range d.Cases {
		if !c.Doubted {
			left[c.Conversation+c.Commit+c.Event] = true
		}
	}
	return len(d.Struck()) > 0 && len(left) < fewCases
}

// Narrow makes the package's title, text and checks those of a narrowing.
func (d Draft) Narrow(n telemetry.Narrowing) Draft {
	d.Before, d.ReplayBefore = d.Change, d.Replay
	d.Title, d.Change = run.Printable(n.Title), run.Printable(cmp.Or(n.Text, run.Spell(n.Checks)))
	d.Checks, d.Replay, d.Narrowings = n.Checks, listed(n.Replay), nil
	if d.ReplayBefore != nil {
		d.ReplayBefore = new(*d.ReplayBefore)
		d.ReplayBefore.Stopped = nil
	}
	return d
}

// mostStops is how many of a replay's stops a package lists. Its counts are of all of them.
const mostStops = 100

func listed(replay telemetry.Replay) *telemetry.Replay {
	replay.Stopped = slices.Clone(replay.Stopped[max(0, len(replay.Stopped)-mostStops):])
	return &replay
}
