package ondemand

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

const architect, inquisitor, moderator = "Architect", "Inquisitor", "Moderator"

// How a point of the attack can end. The last two need no ruling.
const holds, loadBearing, fails, conceded, unchallenged ruling = "HOLDS", "LOAD-BEARING", "FAILS", "conceded", "unchallenged"

type pointKind string

const (
	vulnerability  pointKind = "worst vulnerability"
	assumption     pointKind = "assumption"
	regimeChange   pointKind = "regime change"
	minorFlag      pointKind = "unsupported fact, minor"
	structuralFlag pointKind = "unsupported fact, structural"
)

// A point is one part of the Inquisitor's attack, and how it has ended so far.
type point struct {
	run.Finding
	Kind    pointKind `json:"kind"`
	Outcome ruling    `json:"outcome"`
}

// verdictOf is the verdict table. The worst vulnerability has no row in it.
func verdictOf(points []point) run.Verdict {
	verdict := run.Airworthy
	for _, p := range points {
		switch {
		case p.Outcome == holds || p.Outcome == unchallenged || p.Kind == vulnerability || p.Kind == minorFlag:
		case p.Outcome == loadBearing && p.Kind != structuralFlag:
			verdict = run.Groundable
		default:
			return run.Redesign
		}
	}
	return verdict
}

// disagreement has one model build the strongest version of an idea, and another attack it.
func disagreement() Definition {
	return Definition{Name: run.Disagreement, Run: runDisagreement, Roles: func(Motion) ([]Role, error) {
		return []Role{{Name: architect, Part: Inside, Authors: true}, {Name: inquisitor, Part: Foreign}, {Name: moderator, Part: Inside}}, nil
	}}
}

type assumptions []protocol.Sentence

type build struct {
	Argument    protocol.Passage `json:"argument"` // asked for a "version", a small model writes a version number
	Assumptions assumptions      `json:"assumptions"`
}

// A structure is what the Architect built, with its reply exactly as it was written.
type structure struct {
	build
	Verbatim string `json:"verbatim"`
}

// Every call here must succeed: a verdict cannot rest on a patch or a ruling that was never made.
func runDisagreement(ctx context.Context, d *Deliberation) error {
	d.Text = d.anonymous()
	built, err := protocol.Step(ctx, d.Clerk, "build", func() (structure, error) { return buildStrongest(ctx, d) })
	if err != nil {
		return err
	}
	points, err := seated(ctx, d, "incursion", inquisitor, func(player protocol.Player) ([]point, error) { return attack(ctx, d, player, built) })
	if err != nil {
		return err
	}
	if points, err = eachOpenPoint(ctx, d, "rebuttal", architect, built, points, rebut); err != nil {
		return err
	}
	if points, err = eachOpenPoint(ctx, d, "final pass", inquisitor, built, points, judgePatch); err != nil {
		return err
	}
	d.Review.Verdict = verdictOf(points)
	for _, p := range points {
		p.Severity, p.Dismissed = string(p.Kind), p.Outcome == holds || p.Outcome == unchallenged
		d.Review.Findings = append(d.Review.Findings, p.Finding)
	}
	d.Review.Sections = []run.Section{{Title: "The strongest version", Remarks: []run.Remark{{By: architect, Text: string(built.Argument)}}}}
	d.Review.Summary, err = protocol.Step(ctx, d.Clerk, "summary", func() (string, error) { return moderate(ctx, d, built, points) })
	return err
}

func buildStrongest(ctx context.Context, d *Deliberation) (structure, error) {
	player := d.player(architect)
	p := prompt{role: architect, system: "idea", name: "build", sheet: sheet{Document: d.Text}, tokens: 300, choices: []protocol.Choice{protocol.ListOf[assumptions](3, 3)}}
	got, err := put[build](ctx, d, player, p, nil)
	if err != nil {
		return structure{}, err
	}
	return structure{got, d.Verbatim(d.journalKey(player, p))}, nil
}

func attack(ctx context.Context, d *Deliberation, player protocol.Player, built structure) ([]point, error) {
	type weight string
	type tests []struct {
		Test   protocol.Sentence `json:"test"`
		Result ruling            `json:"result"`
	}
	type audit []struct {
		Claim  string `json:"claim"`
		Weight weight `json:"weight"`
	}
	type reply struct {
		Vulnerability protocol.Passage  `json:"vulnerability"`
		Tests         tests             `json:"tests"`
		Scenario      protocol.Sentence `json:"scenario"`
		Audit         audit             `json:"audit"`
	}
	got, err := put[reply](ctx, d, player, prompt{
		role: inquisitor, system: "idea", name: "incursion", sheet: sheet{Document: d.Text, Record: built.Verbatim, Focus: d.Focus}, tokens: 550,
		choices: []protocol.Choice{protocol.ListOf[tests](3, 3), protocol.ListOf[audit](0, 3), protocol.OneOf(holds, fails), protocol.OneOf[weight]("minor", "structural")},
	}, nil)
	points := []point{{Finding: run.Finding{ID: "V", Text: string(got.Vulnerability)}, Kind: vulnerability}}
	for i, test := range got.Tests {
		p := point{Finding: run.Finding{ID: findingID("A", i), Text: string(built.Assumptions[i])}, Kind: assumption}
		p.Rulings = []run.Remark{{By: inquisitor, Ruling: "test " + strings.ToLower(string(test.Result)), Text: string(test.Test)}}
		if test.Result == holds {
			p.Outcome = unchallenged
		}
		points = append(points, p)
	}
	points = append(points, point{Finding: run.Finding{ID: "R", Text: string(got.Scenario)}, Kind: regimeChange})
	for i, flag := range got.Audit {
		if strings.TrimSpace(flag.Claim) != "" {
			points = append(points, point{Finding: run.Finding{ID: findingID("H", i), Text: flag.Claim}, Kind: "unsupported fact, " + pointKind(flag.Weight)})
		}
	}
	return points, err
}

// eachOpenPoint is a step in which a role speaks to every point that has no outcome yet.
func eachOpenPoint(ctx context.Context, d *Deliberation, step, role string, built structure, points []point,
	speak func(context.Context, *Deliberation, prompt) (run.Remark, error),
) ([]point, error) {
	return protocol.Step(ctx, d.Clerk, step, func() ([]point, error) {
		return protocol.Each(ctx, d.player(role), len(points), func(ctx context.Context, i int) (point, error) {
			p := points[i]
			if p.Outcome != "" {
				return p, nil
			}
			remark, err := speak(ctx, d, prompt{role: role, key: p.ID, system: "idea", name: step, sheet: sheet{Document: d.Text, Record: built.Verbatim, Point: p.String()}})
			p.Rulings = append(slices.Clone(p.Rulings), remark)
			if remark.Ruling != "patched" {
				p.Outcome = ruling(remark.Ruling)
			}
			return p, err
		})
	})
}

func rebut(ctx context.Context, d *Deliberation, p prompt) (run.Remark, error) {
	return rule(ctx, d, p, "patched", conceded)
}

func judgePatch(ctx context.Context, d *Deliberation, p prompt) (run.Remark, error) {
	return rule(ctx, d, p, holds, loadBearing, fails)
}

func (p point) String() string {
	text := fmt.Sprintf("%s: %s", p.Kind, p.Text)
	for _, r := range p.Rulings {
		text += fmt.Sprintf("\n%s (%s): %s", r.By, r.Ruling, r.Text)
	}
	return text
}

// moderate maps what survived. The Moderator is told the verdict, and has no say in it.
func moderate(ctx context.Context, d *Deliberation, built structure, points []point) (string, error) {
	type reply struct {
		Survived    protocol.Sentence `json:"survived"`
		Compromised protocol.Sentence `json:"compromised"`
	}
	lines := []string{"Verdict: " + d.Review.Verdict.Title()}
	for _, p := range points {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", p.Kind, p.Outcome, p.Text))
	}
	got, err := put[reply](ctx, d, d.player(moderator), prompt{
		role: moderator, system: "idea", name: "summary", sheet: sheet{Document: d.Text, Record: built.Verbatim, Point: strings.Join(lines, "\n")}, tokens: 180,
	}, nil)
	return fmt.Sprintf("What survived: %s What did not: %s", got.Survived, got.Compromised), err
}
