package checks

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/steps"
)

// How often a check must have been overruled, or have stopped an agent for nothing, to be in the way.
const fewestOverruled, fewestIdleStops = 3, 10

// Hindrances says, by id, how each check that only got in the way did so, in a window and the four before it.
// Such a check was overruled more often than it was obeyed, or kept asking for commands that never failed.
func Hindrances(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, window telemetry.Window, list []Check) (map[string]string, error) {
	span := telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}
	fates, err := Fates(ctx, board, project, span)
	if err != nil || len(fates) == 0 {
		return nil, err
	}
	var ran []conversation.Step
	var unseen string
	err = board.Read(ctx, func(tx *sql.Tx) (err error) {
		if unseen, err = steps.Unseen(ctx, tx, project.ID, span.Since, span.Until, time.Duration(settings.Sources.KeepText)); err != nil {
			return err
		}
		conversations, err := steps.Load(ctx, tx, project.ID, span.Since, span.Until)
		for _, c := range conversations {
			ran = append(ran, slices.DeleteFunc(c.Steps, func(s conversation.Step) bool { return s.Kind != conversation.Command || !span.Contains(s.Time) })...)
		}
		return err
	})
	found := map[string]string{}
	for _, c := range list {
		if how := hindrance(c, fates[c.ID], ran, unseen == ""); how != "" {
			found[c.ID] = how
		}
	}
	return found, err
}

// hindrance takes any failure of a command that a check asks for as trouble that the check is there to catch.
func hindrance(c Check, fates map[Fate]int, ran []conversation.Step, whole bool) string {
	passed, failed := 0, 0
	for _, step := range ran {
		if c.Kind != check.RunBefore || !slices.ContainsFunc(c.Commands, func(command string) bool { return strings.Contains(step.Text, command) }) {
			continue
		}
		switch step.Outcome {
		case conversation.OK:
			passed++
		case conversation.Failed:
			failed++
		}
	}
	overruled := fates[Waived] + fates[GaveWay]
	obeyed := fates[Stopped] - fates[Waived] - identicalStops*fates[GaveWay]
	switch {
	case failed > 0:
		return ""
	case overruled >= fewestOverruled && overruled > obeyed:
		return fmt.Sprintf("Its stops came to %d; it was waived %d times, and gave way to an agent that kept trying %d times.", fates[Stopped], fates[Waived], fates[GaveWay])
	case whole && fates[Stopped] >= fewestIdleStops && passed >= fewestIdleStops:
		return fmt.Sprintf("It stopped agents %d times, and what it asks for passed in all of its %d runs.", fates[Stopped], passed)
	}
	return ""
}
