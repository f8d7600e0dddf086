package playbook

import (
	"strings"
	"testing"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

func signal(kind telemetry.SignalKind, subject string, events ...string) telemetry.Signal {
	return telemetry.Signal{
		ID: "F1", Kind: kind, Subject: subject, Summary: "It happened.", Count: 6, Threshold: 40, Tool: "Bash", Events: events,
		Files: []string{"cart/total.go"}, Cause: &telemetry.Example{Text: "use pnpm"},
		Examples: []telemetry.Example{{Ref: "T-7"}, {Ref: "T-9"}}, Metric: telemetry.Metric{Name: "cases", Value: 6},
		Cures: []telemetry.Cure{spread(subject)},
	}
}

func spread(subject string) telemetry.Cure {
	cure := telemetry.Cure{
		Name: "split-work", Action: "add-rule",
		Text: "Before you give " + subject + " another task, look at what it already has open, and hand whatever does not depend on that to another agent.",
	}
	cure.Weakness.Text = "Operations count calls, not effort."
	return cure
}

func agendaOf(t *testing.T, signals ...telemetry.Signal) []Item {
	t.Helper()
	until := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	var evidence run.Evidence
	evidence.Retrospective = telemetry.Retrospective{Window: telemetry.Window{Since: until.AddDate(0, 0, -7), Until: until}, Signals: signals}
	return Agenda(evidence, nil, 28*24*time.Hour, false)
}

func TestAgendaLeavesOutRepeatsAndWhatIsOver(t *testing.T) {
	stuck, suspect, over := signal(telemetry.Stuck, "", "1", "2", "3"), signal(telemetry.Suspect, "", "2", "3", "4"), signal(telemetry.Oscillating, "")
	over.Resolved = "None since Monday."
	if agenda := agendaOf(t, stuck, suspect); len(agenda) != 1 {
		t.Errorf("a signal on the same events stayed: %d items", len(agenda))
	}
	if agenda := agendaOf(t, over); agenda != nil {
		t.Error("a resolved signal called an assembly")
	}
}

func TestChecks(t *testing.T) {
	proposal := func(number int, s telemetry.Signal) Proposal {
		p := Proposal{Draft: agendaOf(t, s)[0].Drafts[0], Signal: s}
		p.Number = number
		return p
	}
	other := proposal(1, signal(telemetry.Stuck, "TAX_RATE", "1", "2", "3", "4"))
	for want, spoil := range map[string]func(*Proposal, *run.Evidence){
		"minor: Operations count":       func(*Proposal, *run.Evidence) {},
		"major: This rests on a single": func(p *Proposal, _ *run.Evidence) { p.Signal.Count = 1 },
		"major: The problem may be":     func(p *Proposal, _ *run.Evidence) { p.Signal.Resolved = "None since Monday." },
		"major: F1 and F1 have 2":       func(p *Proposal, _ *run.Evidence) { p.Signal.Events = []string{"1", "2", "9"} },
		"major: The evidence does not":  func(p *Proposal, _ *run.Evidence) { p.Unsupported = []string{"73%"} },
		"major: A fall in cases":        func(p *Proposal, _ *run.Evidence) { p.Metric.Target = 6 },
		"major: The change names no":    func(p *Proposal, _ *run.Evidence) { p.Change, p.Particular = "Add code review.", false },
		"major: This only repeats AGENTS.md:1": func(p *Proposal, e *run.Evidence) {
			e.Rules = AppendRules(nil, "AGENTS.md", "* "+p.Change[:len(p.Change)-10])
		},
		"minor: Operations count calls": func(p *Proposal, e *run.Evidence) {
			e.Rules = AppendRules(nil, "AGENTS.md", strings.ReplaceAll(p.Change, "cart/total.go", "cart/tax.go"))
		},
	} {
		p, evidence := proposal(2, signal(telemetry.Overload, "cart/total.go")), run.Evidence{}
		spoil(&p, &evidence)
		found := run.Result{Objections: Check(evidence, []Proposal{other, p})}.ObjectionsTo(2)
		if len(found) != 1 || !strings.HasPrefix(string(found[0].Severity)+": "+found[0].Text, want) {
			t.Errorf("want %q, got %+v", want, found)
		}
	}
}

func TestAFindingWithNoCureTakesNoPlace(t *testing.T) {
	bare, cured := signal(telemetry.Topic, "TAX"), signal(telemetry.Topic, "VAT")
	bare.Cures, cured.ID = nil, "F2"
	if proposals := FirstChoices(agendaOf(t, bare, cured)); len(proposals) != 1 || proposals[0].Remedy != "topic:VAT/split-work" {
		t.Errorf("got %+v", proposals)
	}
}

func TestASettledConditionFillsAnAgendaAndCallsNone(t *testing.T) {
	var evidence run.Evidence
	for _, c := range []struct {
		add  telemetry.SignalKind
		want int
	}{{telemetry.SingleLineage, 0}, {telemetry.Stuck, 2}} {
		evidence.Retrospective.Signals = append(evidence.Retrospective.Signals, signal(c.add, "anthropic"))
		if agenda := Agenda(evidence, []telemetry.SignalKind{telemetry.SingleLineage}, time.Hour, false); len(agenda) != c.want {
			t.Errorf("with %s the agenda has %d items, want %d", c.add, len(agenda), c.want)
		}
	}
}
