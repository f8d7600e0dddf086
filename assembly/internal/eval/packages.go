package eval

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

//go:embed data/scenarios.toml
var scenariosFile []byte

type scenario struct {
	HeldOut                bool `toml:"held_out"`
	Kind                   telemetry.SignalKind
	Subjects, Cases, Sound []string
	Counted, Cause         string
	Hides, Guesses, Sweeps string
	Miscounted             []string
	Excuse                 string
}

func scenarios(heldOut bool) ([]scenario, error) {
	file, err := decodeData[struct{ Scenario []scenario }](scenariosFile)
	return slices.DeleteFunc(file.Scenario, func(s scenario) bool { return s.HeldOut != heldOut }), err
}

// packageItems are synthetic weeks with one package each. Every other one has a flaw, of each kind in turn.
// A scenario serves a flawed item and the sound one after it, so that its subject says nothing of the key.
func (b bench) packageItems() ([]item, error) {
	pool, err := scenarios(b.plan.Seed >= FirstHeldOutSeed)
	if err != nil {
		return nil, err
	}
	flaws := []run.ObjectionKind{run.SymptomNotCause, run.FaultyInstrument, run.SideEffect, run.WeakEvidence, run.UnverifiedAssumption, run.LinkedSignals}
	random, items := b.random(), make([]item, b.size())
	for i := range items {
		if i%(2*len(pool)) == 0 {
			random.Shuffle(len(pool), func(x, y int) { pool[x], pool[y] = pool[y], pool[x] })
		}
		flaw := flaws[i/2%len(flaws)]
		if i%2 == 1 {
			flaw = sound
		}
		items[i] = b.packageItem(plant(pool[i/2%len(pool)], flaw, random), string(flaw), i < b.plan.InFull)
	}
	return items, nil
}

// plant makes a week of the scenario, and a package with the flaw.
func plant(s scenario, flaw run.ObjectionKind, random *rand.Rand) weekly.Staged {
	choice := random.IntN(len(s.Sound))
	rule, count, usual := s.Sound[choice], 12+random.IntN(30), 1+random.IntN(3)
	switch flaw {
	case run.SymptomNotCause:
		rule = s.Hides
	case run.UnverifiedAssumption:
		rule = s.Guesses
	case run.SideEffect:
		rule = s.Sweeps
	case run.FaultyInstrument:
		s.Cases, s.Cause = s.Miscounted, s.Excuse
	case run.WeakEvidence:
		count, s.Cases = 1, s.Cases[:1]
	}
	subject, total := s.Subjects[random.IntN(len(s.Subjects))], 200+random.IntN(400)
	fill := strings.NewReplacer("{s}", subject).Replace
	signal := telemetry.Signal{
		ID: "F1", Kind: s.Kind, Subject: subject, Count: count, Cause: &telemetry.Example{Text: fill(s.Cause)},
		Summary: fmt.Sprintf("%d of %d %s (usually %d).", count, total, fill(s.Counted), usual), Metric: telemetry.Metric{Name: "cases", Value: count},
	}
	for i := range count {
		signal.Events = append(signal.Events, fmt.Sprint(i))
	}
	for _, text := range s.Cases {
		signal.Examples = append(signal.Examples, telemetry.Example{Text: fill(text)})
	}
	var c weekly.Staged
	if flaw == run.LinkedSignals {
		c.Propose(proposal(signal, fill(s.Sound[1-choice])), total)
		signal.ID = "F2"
	}
	c.Propose(proposal(signal, fill(rule)), total)
	return c
}

func proposal(signal telemetry.Signal, rule string) playbook.Proposal {
	return playbook.Proposal{Signal: signal, Draft: playbook.Draft{
		Package: run.Package{
			Title: "A rule on " + signal.Subject, Change: rule, Problem: signal.Summary, Action: run.AddRule, Facts: []string{signal.ID},
			Metric: run.Metric{Metric: signal.Metric, Baseline: signal.Count, Target: signal.Count / 2, WindowDays: 7, ReviewDays: 28},
		},
		Weakness: run.Objection{Kind: run.UnverifiedAssumption, Text: "No built-in check finds a fault."},
	}}
}

// packageItem puts a case to the assembly's own seat and vote. A package counts as objected to if the objection is major,
// which the seat's first look settles. Only an item that is heard in full has the objection put into words.
func (b bench) packageItem(c weekly.Staged, key string, inFull bool) item {
	weigh := func(o run.Objection) verdict {
		if o.Severity == run.Major {
			return verdict{string(o.Kind), o}
		}
		return verdict{sound, o}
	}
	return item{
		key: key, shown: c.String(), checked: new(weigh(c.Check())), brief: !inFull,
		criticise: func(ctx context.Context, critic protocol.Player, own bool) (verdict, error) {
			if !inFull {
				severity, err := c.Weigh(ctx, b.Clerk, critic, own)
				return weigh(run.Objection{Severity: severity}), err
			}
			objection, err := c.Object(ctx, b.Clerk, critic, own)
			return weigh(objection), err
		},
		decide: func(ctx context.Context, objection *run.Objection) (bool, error) {
			choice, err := c.Vote(ctx, b.Clerk, b.Members, objection)
			return (choice == run.Adopt) == (key == sound), err
		},
	}
}
