package blackboard

import (
	"fmt"
	"testing"

	"dissonance/telemetry"
)

func commit(at float64, subject string, files ...string) telemetry.Event {
	e := telemetry.Event{Time: hour(at), Kind: telemetry.Commit, Subject: subject, Files: files, Commit: telemetry.Digest(fmt.Sprint(at, subject))}
	if telemetry.IsRevert(subject) {
		e.Kind = telemetry.Revert
	}
	return e
}

func sized(e telemetry.Event, files int) telemetry.Event {
	e.Size = files
	return e
}

func times(n int, event func(i int) telemetry.Event) (events []telemetry.Event) {
	for i := range n {
		events = append(events, event(i))
	}
	return events
}

// steady starts a project with five weeks in which busy.go has fourteen fixes a week.
func (t *team) steady() *team {
	return t.afresh().did(times(70, func(i int) telemetry.Event {
		return commit(float64(12*i-4*168), fmt.Sprint("fix: case ", i), "core/busy.go")
	})...)
}

func TestOversizedReverts(t *testing.T) {
	team := newTeam(t)
	undo := commit(2, `Revert "fix: round totals" (#9)`)
	undo.Detail = "This reverts commit 1234567. See the thread. A stale branch overwrote the tax tables."
	team.steady().did(sized(commit(1, "fix: round totals (#8)"), 24), undo, sized(commit(3, "fix: round totals"), 2), sized(commit(4, "feat: move it all"), 60))
	team.wants("oversized-revert:=1")
	s := team.retro().Signals[0]
	if got := fmt.Sprint(s.Threshold, "|", s.Examples[0].Text, "|", s.Cause.Text, "|", s.Against[0].Text); got !=
		"20|#8: 24 files, landed again with 2|A stale branch overwrote the tax tables|60 files, and it stayed" {
		t.Errorf("got %s", got)
	}
	team.steady().did(sized(commit(1, "fix: round totals"), 5), undo).wants("")
}

func TestRevertWars(t *testing.T) {
	team := newTeam(t)
	war := []telemetry.Event{commit(1, "Add cache"), commit(2, `Revert "Add cache"`), commit(3, `Reapply "Add cache"`), commit(4, `Revert "Reapply "Add cache""`)}
	team.did(war[:3]...).wants("") // one quick undo
	team.did(war[3]).wants("revert-war:Add cache=3")
	if r := team.retro().Reverts; r.Restores != 2 || r.Resolved != 3 || *r.MedianLatencySeconds != 3600 {
		t.Errorf("got %+v", r)
	}
}

func TestHotSpots(t *testing.T) {
	team := newTeam(t)
	fixes := func(hoursApart float64, subject, file string) []telemetry.Event {
		return times(6, func(i int) telemetry.Event { return commit(60+hoursApart*float64(i), fmt.Sprint(subject, i), file) })
	}
	team.steady().wants("") // many fixes, but no rise
	team.steady().did(fixes(12, "fix: lost order ", "cart/cart.go")...).wants("hot-spot:cart/cart.go=6")
	team.settings.Signals.MinCases = map[string]int{"hot-spot": 7}
	team.wants("")
	team.settings.Signals.MinCases, team.settings.Signals.Mute = nil, []string{"hot-spot:cart/cart.go"}
	team.wants("")
	team.settings.Signals.Mute = nil
	team.steady().did(fixes(12, "fix: lint error ", "cart/cart.go")...).wants("catch-up:checks=5")
	team.steady().did(fixes(12, "fix: lost order ", "AGENTS.md")...).wants("")
	team.steady().did(fixes(1, "fix: lost order ", "cart/new.go")...).wants("")
	team.steady().did(times(6, func(i int) telemetry.Event {
		return commit(float64(60+12*i), fmt.Sprint("fix: step ", i), fmt.Sprintf("db/%d.sql", i%3))
	})...).wants("hot-spot:db/=6")
}

func TestTopics(t *testing.T) {
	team := newTeam(t)
	about := func(subject string) []telemetry.Event {
		return times(4, func(i int) telemetry.Event { return commit(float64(100+i), fmt.Sprint(subject, i)) })
	}
	team.steady().did(about("fix: pass TAX_ZONE to job ")...).wants("topic:TAX_ZONE=4")
	team.steady().did(about("feat: pass TAX_ZONE to job ")...).wants("")
	team.steady().did(about("fix: handle missing job ")...).wants("")
}

func TestErrorsAndCorrections(t *testing.T) {
	team := newTeam(t)
	calls := func(outcome telemetry.Outcome, batch string, details ...string) []telemetry.Event {
		return times(len(details), func(i int) telemetry.Event {
			return telemetry.Event{Time: hour(float64(100 + i)), Kind: telemetry.Operation, Source: "codex", Subject: "Bash", Outcome: outcome, Detail: details[i], Batch: batch}
		})
	}
	team.did(calls(telemetry.Failed, "", "This command requires approval", "open /etc/x: permission denied", "failed in sandbox")...).wants("recurring-error:permission denied=3")
	team.afresh().did(calls(telemetry.Failed, "", "port 80 is taken by /bin/a", "Port 8080 is taken by ./b", "port 3 is taken by 'c'")...).wants("recurring-error:port is taken by=3")
	team.afresh().did(calls(telemetry.Failed, "", "Exit code 1", "Exit code 2", "Exit code 1")...).wants("")
	team.afresh().did(calls(telemetry.Rejected, "one reply", "", "", "")...).wants("")
	team.did(calls(telemetry.Rejected, "", "hm", "use pnpm")...).wants("correction:=3")
	if cause := team.retro().Signals[0].Cause; cause.Text != "use pnpm" {
		t.Errorf("the cause is %+v", cause)
	}
}

func TestTeamSignals(t *testing.T) {
	team := newTeam(t)
	work := func(kind telemetry.Kind) []telemetry.Event {
		return times(100, func(i int) telemetry.Event {
			return telemetry.Event{Time: hour(float64(i)), Kind: kind, Model: "claude-sonnet-4-6", Agent: []string{"ann", "bob", "cy", "cy", "cy", "cy2", "cy2", "cy2", "cy2", "cy2"}[i%10]}
		})
	}
	kinds := func(want string) {
		t.Helper()
		var got []telemetry.SignalKind
		for _, s := range team.retro().Signals {
			got = append(got, s.Kind)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	team.did(work(telemetry.Operation)...)
	kinds("[no-deliberation single-lineage]")
	team.settings.Retrospective.Aliases = map[string][]string{"cy": {"CY2"}}
	team.did(telemetry.Event{Time: hour(1), Kind: telemetry.Operation, Delegate: "critical-path"})
	kinds("[overload no-deliberation single-lineage]")
	team.did(telemetry.Event{Time: hour(2), Kind: telemetry.Operation, Delegate: "cold-critic"})
	team.did(times(6, func(i int) telemetry.Event {
		return telemetry.Event{Time: hour(float64(i)), Kind: telemetry.Turn, Model: "gpt-5.5"}
	})...)
	kinds("[overload]")
	team.afresh().did(work(telemetry.Commit)...) // commits show neither overload nor a lack of deliberation
	kinds("[single-lineage]")
}
