package checks

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/analysis"
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/snapshot"
)

// Replays is what some checks would have done in a window and the four before it, together and each alone.
type Replays struct {
	Window telemetry.Window `json:"window"`
	Replay check.Replay     `json:"replay"`
	Checks []Replayed       `json:"checks"`
	// Unseen says why some of the conversations could not be read.
	Unseen string `json:"unseen,omitempty"`
}

// Replayed is a check with its replay.
type Replayed struct {
	Check
	Replay check.Replay `json:"replay"`
}

// Replay judges valid checks on what has been imported of a project.
func Replay(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, window telemetry.Window, checks []Check) (Replays, error) {
	evaluator, unseen, err := analysis.Of(board, project.ID, settings).Evaluator(ctx, window)
	if err != nil {
		return Replays{}, err
	}
	all := Replays{Window: window, Replay: evaluator.Replay(checks, window.Since, window.Until, nil)}
	all.Replay.Stopped = nil // each check lists its own
	for _, c := range checks {
		all.Checks = append(all.Checks, Replayed{c, evaluator.Replay([]Check{c}, window.Since, window.Until, nil)})
		if c.NeedsConversation() {
			all.Unseen = unseen
		}
	}
	return all, nil
}

// ReplayAgainst is one replay of valid checks together, which also says how many of some cases they would have caught.
func ReplayAgainst(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, window telemetry.Window, checks []Check, cases []telemetry.Case) (telemetry.Replay, error) {
	evaluator, _, err := analysis.Of(board, project.ID, settings).Evaluator(ctx, window)
	if err != nil {
		return telemetry.Replay{}, err
	}
	var troubles []check.Case
	for _, c := range cases {
		troubles = append(troubles, check.Case{Time: c.Time, Conversation: c.Conversation, Commit: c.Commit})
	}
	return evaluator.Replay(checks, window.Since, window.Until, troubles), nil
}

// A Fate is what came of a call that broke a check.
type Fate string

// The fates.
const (
	Stopped Fate = "stopped"
	Warned  Fate = "warned"
	Waived  Fate = "waived"
	GaveWay Fate = "gave-way"
)

// noteOf records a fate as a note, such as "check stopped lint".
func noteOf(id string, fate Fate, why string) telemetry.Event {
	return telemetry.Event{Time: time.Now(), Kind: telemetry.Note, Subject: "check " + string(fate) + " " + id, Detail: telemetry.Excerpt(why, 300)}
}

// Fates counts, by the check's id, what the guard did in a window. A check whose stops end in waivers and give-ways only gets in the way.
func Fates(ctx context.Context, board *blackboard.Board, project blackboard.Project, window telemetry.Window) (map[string]map[Fate]int, error) {
	counts := map[string]map[Fate]int{}
	err := board.Read(ctx, func(tx *sql.Tx) error {
		return snapshot.New(tx, project.ID).All(ctx, window, func(e telemetry.Event) {
			if e.Kind != telemetry.Note {
				return
			}
			if words := strings.Fields(e.Subject); len(words) == 3 && words[0] == "check" {
				if counts[words[2]] == nil {
					counts[words[2]] = map[Fate]int{}
				}
				counts[words[2]][Fate(words[1])]++
			}
		})
	})
	return counts, err
}
