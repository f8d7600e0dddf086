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
	}
}

func cured(s telemetry.Signal) telemetry.Signal {
	s.Cures = []telemetry.Cure{{Name: "every-place", Action: "add-rule", Text: "Mend " + s.Subject + " everywhere."}}
	return s
}

func agendaOf(t *testing.T, signals ...telemetry.Signal) []Item {
	t.Helper()
	until := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	var evidence run.Evidence
	evidence.Retrospective = telemetry.Retrospective{Window: telemetry.Window{Since: until.AddDate(0, 0, -7), Until: until}, Signals: signals}
	evidence.Retrospective.Verdicts.Block = 10
	agenda, err := Agenda(evidence, nil, 28*24*time.Hour, false)
	if err != nil {
		t.Fatal(err)
	}
	return agenda
}

func TestEveryKindHasSpecificRemedies(t *testing.T) {
	book, err := load()
	if err != nil {
		t.Fatal(err)
	}
	drafted := 1 // the remedy of a forced run has no signal
	for _, kind := range []telemetry.SignalKind{
		telemetry.Stuck, telemetry.Suspect, telemetry.Oscillating, telemetry.Overload, telemetry.SingleLineage, telemetry.NoDeliberation,
	} {
		s := signal(kind, "builder")
		for _, draft := range agendaOf(t, s)[0].Drafts {
			drafted++
			if !Specific(draft.Change, s) || draft.Weakness.Check == "" || draft.Metric.Baseline != 6 {
				t.Errorf("%s is not ready: %+v", draft.Remedy, draft)
			}
		}
		bare := telemetry.Signal{ID: "F1", Kind: kind}
		if len(agendaOf(t, bare)) != 1 {
			t.Errorf("a bare %s signal has no remedy", kind)
		}
	}
	if drafted != len(book.Remedies) {
		t.Errorf("%d of %d remedies were drafted", drafted, len(book.Remedies))
	}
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
		"major: The change names no":    func(p *Proposal, _ *run.Evidence) { p.Change = "Add code review." },
		"major: AGENTS.md already": func(p *Proposal, e *run.Evidence) {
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

func TestOneRuleIsNotProposedTwice(t *testing.T) {
	agenda := agendaOf(t, signal(telemetry.Stuck, "a/x"), signal(telemetry.Stuck, "b"), signal(telemetry.Stuck, "c"),
		cured(signal(telemetry.Topic, "d")), cured(signal(telemetry.Topic, "e")), signal(telemetry.Topic, "f"))
	var remedies []string
	for _, p := range FirstChoices(agenda) {
		remedies = append(remedies, p.Remedy)
	}
	const want = "stuck:a/x/escalate stuck:b/complete-review topic:d/every-place topic:e/every-place"
	if got := strings.Join(remedies, " "); got != want || len(agenda) != len(remedies) {
		t.Errorf("%d items give %s", len(agenda), got)
	}
}

func TestASettledConditionFillsAnAgendaAndCallsNone(t *testing.T) {
	var evidence run.Evidence
	evidence.Retrospective.Verdicts.Block = 10
	for _, c := range []struct {
		add  telemetry.SignalKind
		want int
	}{{telemetry.SingleLineage, 0}, {telemetry.Stuck, 2}} {
		evidence.Retrospective.Signals = append(evidence.Retrospective.Signals, signal(c.add, "anthropic"))
		if agenda, err := Agenda(evidence, []telemetry.SignalKind{telemetry.SingleLineage}, time.Hour, false); err != nil || len(agenda) != c.want {
			t.Errorf("with %s the agenda has %d items, want %d (%v)", c.add, len(agenda), c.want, err)
		}
	}
}

func TestAListOfCasesSaysThatItIsShort(t *testing.T) {
	if change := agendaOf(t, signal(telemetry.Stuck, ""))[0].Drafts[0].Change; !strings.Contains(change, "T-7, T-9 and others went on") {
		t.Error(change)
	}
}
