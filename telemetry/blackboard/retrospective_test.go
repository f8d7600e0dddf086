package blackboard

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry"
)

func lastWeek() telemetry.Window {
	until := time.Date(2026, 6, 1, 9, 30, 0, 0, time.UTC)
	return telemetry.Window{Since: until.Add(-week), Until: until}
}

// hour is a time counted from the start of lastWeek.
func hour(n float64) time.Time { return lastWeek().Since.Add(time.Duration(n * float64(time.Hour))) }

// A team records events, each case in a project of its own.
type team struct {
	*testing.T
	board    *Board
	project  Project
	settings configs.Settings
}

func newTeam(t *testing.T) *team {
	board, project := open(t)
	return &team{t, board, project, configs.Default()}
}

func (t *team) did(events ...telemetry.Event) *team {
	_, err := t.board.Record(t.Context(), t.project, events)
	check(t, err)
	return t
}

func (t *team) afresh() *team {
	var err error
	t.project, err = t.board.Project(t.Context(), t.project.Root+"+")
	check(t, err)
	return t
}

func (t *team) retro() telemetry.Retrospective {
	r, err := t.board.Retrospective(t.Context(), t.project, lastWeek(), t.settings)
	check(t, err)
	return r
}

// signals are those of the week as kind:subject=count, less the standing conditions.
func (t *team) signals() string {
	var found []string
	for _, s := range t.retro().Signals {
		if !s.Kind.Standing() {
			found = append(found, fmt.Sprintf("%s:%s=%d", s.Kind, s.Subject, s.Count))
		}
	}
	return strings.Join(found, " ")
}

func (t *team) wants(signals string) {
	t.Helper()
	if got := t.signals(); got != signals {
		t.Errorf("the signals are %q, want %q", got, signals)
	}
}

func TestWindowIsHalfOpen(t *testing.T) {
	var events []telemetry.Event
	for _, at := range []time.Time{hour(0).Add(-time.Millisecond), hour(0), hour(168).Add(-time.Millisecond), hour(168)} {
		events = append(events, telemetry.Event{Time: at, Kind: telemetry.Operation, Outcome: telemetry.Failed})
	}
	if r := newTeam(t).did(events...).retro(); r.Operations.Errors != 2 || r.Previous.Errors != 1 || len(r.Days) != 8 {
		t.Errorf("got %+v after %+v, in %d days", r.Operations, r.Previous, len(r.Days))
	}
}

func TestRepeatedVerdicts(t *testing.T) {
	// Each step is an hour after the last, or a minute if it starts with +. It may name a reviewer and a commit.
	team := newTeam(t)
	for story, want := range map[string]string{
		"edit block edit pass":                    "converged",
		"block pass":                              "converged", // the task records no work at all
		"edit block pass":                         "suspect",
		"edit block read pass":                    "suspect",
		"block@a1 edit pass@a1":                   "suspect",
		"edit block@a1 pass@b2":                   "converged",
		"block edit pass revert":                  "suspect",
		"block block block":                       "stuck",
		"block block":                             "open",
		"pass block block block":                  "oscillating",
		"block edit pass edit block edit pass":    "oscillating",
		"pass pass":                               "",
		"block unknown":                           "",
		"edit pass/ann +block/bob":                "",
		"pass/ann@a1 block/bob@a1":                "",
		"pass/ann +block/bob edit pass/ann +pass": "converged",
		"block year block block":                  "stuck", // earlier history counts
	} {
		team.afresh()
		at := hour(1)
		if strings.Contains(story, "year") {
			at = at.AddDate(-1, 0, 0)
		}
		for step := range strings.FieldsSeq(story) {
			step, soon := strings.CutPrefix(step, "+")
			at = at.Add(map[bool]time.Duration{true: time.Minute, false: time.Hour}[soon])
			e := telemetry.Event{Time: at, Task: "T-1", Kind: telemetry.Verdict}
			step, e.Commit, _ = strings.Cut(step, "@")
			switch step, e.Agent, _ = strings.Cut(step, "/"); step {
			case "year":
				at = at.AddDate(1, 0, 0)
				continue
			case "edit", "read":
				e.Kind, e.Subject = telemetry.Operation, step
			case "revert":
				e.Kind = telemetry.Revert
			default:
				e.Outcome = telemetry.Outcome(step)
			}
			team.did(e)
		}
		expected := map[string]telemetry.Repeated{"converged": {Total: 1, Converged: 1}, "suspect": {Total: 1, Suspect: 1},
			"stuck": {Total: 1, Stuck: 1}, "open": {Total: 1, Open: 1}, "oscillating": {Total: 1, Oscillating: 1}}[want]
		if got := team.retro().Repeated; got != expected {
			t.Errorf("%s: got %+v, want %s", story, got, want)
		}
		if want == "converged" || want == "open" || want == "" {
			team.wants("")
		} else {
			team.wants(want + ":=1")
		}
	}
}

func busyWeeks(weeks, perWeek int) []telemetry.Event {
	random := rand.New(rand.NewPCG(3, 4))
	var events []telemetry.Event
	for n := range weeks * perWeek {
		events = append(events, busyEvent(random, n, lastWeek().Back(weeks-1).Since.Add(time.Duration(n)*(week/time.Duration(perWeek)))))
	}
	return events
}

func TestEarlierWindowIsCountedAsItsOwnWas(t *testing.T) {
	events := busyWeeks(3, 1000)
	for i := range events {
		if i%3 == 0 {
			events[i].Agent = fmt.Sprint(telemetry.SubagentPrefix, i/30)
		}
	}
	team := newTeam(t).did(events...)
	r, err := team.board.Retrospective(t.Context(), team.project, lastWeek().Back(1), team.settings)
	check(t, err)
	want := telemetry.Counts{Commits: r.Commits.Total, Operations: r.Operations.Total, Errors: r.Operations.Errors,
		Rejections: r.Operations.Rejections, Blocks: r.Verdicts.Block, Passes: r.Verdicts.Pass}
	if got := *team.retro().Previous; got != want || r.Events != 1000 {
		t.Errorf("got %+v, want %+v of %d events", got, want, r.Events)
	}
}

func TestHashFollowsOnlyFromTheEvents(t *testing.T) {
	events := busyWeeks(2, 1000)
	team := newTeam(t).did(events...)
	r := team.retro()
	slices.Reverse(events)
	later := telemetry.Event{Time: hour(200), Kind: telemetry.Verdict, Task: "T-19", Outcome: telemetry.Block}
	if diff := cmp.Diff(r, team.afresh().did(events[700:]...).did(events...).did(later).retro()); diff != "" || len(r.Signals) < 3 {
		t.Errorf("%d signals; another order of import gave:\n%s", len(r.Signals), diff)
	}
	text, err := json.Marshal(r)
	check(t, err)
	var again telemetry.Retrospective
	check(t, json.Unmarshal(text, &again))
	if again.Hash() != r.Hash() {
		t.Error("the hash changed in a round trip through JSON")
	}
	if team.did(telemetry.Event{Time: hour(1), Kind: telemetry.Note}).retro().Hash() == r.Hash() {
		t.Error("another event left the hash as it was")
	}
}

func TestRetrospectiveSeesAWriteWholeOrNotAtAll(t *testing.T) {
	team := newTeam(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := range 40 {
			e := telemetry.Event{Time: hour(float64(n)), Kind: telemetry.Commit, Agent: "builder"}
			if _, err := team.board.Record(t.Context(), team.project, []telemetry.Event{e}); err != nil {
				t.Error(err)
			}
		}
	}()
	for range 40 { // the total and the agents' share come from different reads
		if commits := team.retro().Commits; commits.Total != commits.ByAgents {
			t.Errorf("got %+v", commits)
		}
	}
	<-done
}

func TestExplainAgreesWithTheFigures(t *testing.T) {
	team := newTeam(t).did(busyWeeks(2, 1000)...)
	r := team.retro()
	want := map[string]int{
		"operations.total": r.Operations.Total, "errors": r.Operations.Errors, "operations.rejections": r.Operations.Rejections, "Commits": r.Commits.Total,
		"verdicts.block": r.Verdicts.Block, "passes": r.Verdicts.Pass, "lineages": r.LineageKnown, r.Models[0].Name: r.Models[0].Events, "reverts": 0,
	}
	for _, s := range r.Signals {
		if s.Kind == telemetry.RecurringError {
			want[s.ID] = s.Count
		}
	}
	for id, total := range want {
		x, err := team.board.Explain(t.Context(), team.project, lastWeek(), team.settings, id, 5)
		check(t, err)
		if x.Total != total || len(x.Events) != min(5, total) {
			t.Errorf("%s: %d events of %d, want %d", id, len(x.Events), x.Total, total)
		}
	}
}

func TestPruneKeepsTheEvidenceOfARun(t *testing.T) {
	const year = -365 * 24
	team := newTeam(t).did(busyWeeks(7, 200)...).did(
		telemetry.Event{Time: hour(year), Kind: telemetry.Operation, Task: "old", Subject: "edit"},
		telemetry.Event{Time: hour(year + 1), Kind: telemetry.Verdict, Task: "old", Outcome: telemetry.Block},
		telemetry.Event{Time: hour(1), Kind: telemetry.Verdict, Task: "old", Outcome: telemetry.Pass},
		telemetry.Event{Time: hour(year), Kind: telemetry.Commit, ID: "c1"},
		telemetry.Event{Time: hour(2), Kind: telemetry.Revert, Ref: "c1"},
	)
	before := team.retro()
	check(t, team.board.Pin(t.Context(), team.project, lastWeek()))
	for _, c := range []struct {
		dryRun bool
		want   int
	}{{true, 400}, {false, 400}, {false, 0}} {
		if removed, err := team.board.Prune(t.Context(), team.project, hour(1000), c.dryRun); err != nil || removed != c.want {
			t.Errorf("removed %d, %v; want %d", removed, err, c.want)
		}
	}
	if diff := cmp.Diff(before, team.retro()); diff != "" || before.Reverts.Resolved != 1 {
		t.Errorf("%+v became:\n%s", before.Reverts, diff)
	}
}

func TestSubagentsThatReviewInTurnAreOneRound(t *testing.T) {
	call := func(at float64, agent, tool string) telemetry.Event {
		return telemetry.Event{Time: hour(at), Kind: telemetry.Operation, Task: "cart", Agent: agent, Subject: tool, Outcome: telemetry.OK}
	}
	verdict := func(at float64, agent string, outcome telemetry.Outcome) telemetry.Event {
		return telemetry.Event{Time: hour(at), Kind: telemetry.Verdict, Task: "cart", Agent: agent, Outcome: outcome, Batch: fmt.Sprint(at)}
	}
	subagent := telemetry.SubagentPrefix + "a1"
	review := []telemetry.Event{
		{ID: subagent, Time: hour(0), Kind: telemetry.Role, Subject: "code-reviewer"},
		call(1, "claude-code", "Edit"), verdict(1.1, "spec-reviewer", telemetry.Pass), call(1.2, subagent, "Bash"), verdict(1.3, "code-reviewer", telemetry.Block),
	}
	team := newTeam(t).did(review...)
	team.wants("")
	team.did(call(2, subagent, "Bash"), verdict(2.1, "code-reviewer", telemetry.Pass)).wants("suspect:=1")
	team.afresh().did(review...).did(call(2, "claude-code", "Bash"), verdict(2.1, "code-reviewer", telemetry.Pass)).wants("")
}

func TestTheSelectorAvoidsTheLineagesThatTheReportShows(t *testing.T) {
	team := newTeam(t)
	for i := range 106 {
		model := "claude-opus-4-6" + telemetry.ModelSeparator + "claude-sonnet-4-5"
		if i < 6 {
			model = "gpt-5"
		}
		team.did(telemetry.Event{ID: fmt.Sprint(i), Time: hour(1), Kind: telemetry.Commit, Model: model})
	}
	if avoid := selector.Choose(selector.Situation{Team: team.retro().Team()}).Avoid; fmt.Sprint(avoid) != "[anthropic openai]" {
		t.Errorf("with 5.7%% by OpenAI, the lineages to avoid are %v", avoid)
	}
}

func TestACommitThatWasAlsoRecordedFollowsTheBranch(t *testing.T) {
	commit := telemetry.Event{ID: GitPrefix + "abc", Time: hour(1), Kind: telemetry.Commit, Source: telemetry.SourceGit}
	team := newTeam(t).did(commit)
	commit.Source = "native"
	stored, err := team.did(commit).board.Commits(t.Context(), team.project)
	check(t, err)
	if !stored[commit.ID] {
		t.Error("a rebase would no longer remove it")
	}
}
