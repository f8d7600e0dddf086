package ondemand

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/configs"
)

const spore, kali, dharma, hermes, mnemosyne = "Spore", "Kali", "Dharma", "Hermes", "Mnemosyne"

const (
	kill, wound, survive                ruling = "KILL", "WOUND", "SURVIVE"
	realPoint, cheapShot                ruling = "real", "cheap shot"
	supported, contradicted, unverified ruling = "supported", "contradicted", "unverified"
)

// cascade lists objections without a filter, then passes each through four further stages.
func cascade() Definition {
	return Definition{Name: run.Cascade, Run: runCascade, Roles: func(m Motion) (roles []Role, err error) {
		stages := CascadeStages()
		for _, name := range m.Without {
			if !slices.ContainsFunc(stages, func(stage string) bool { return strings.EqualFold(stage, name) }) {
				return nil, configs.Invalidf("the cascade has no stage %q; its stages are %s", name, strings.Join(stages, ", "))
			}
		}
		roles = []Role{{Name: m.lister(), Part: Foreign}}
		for _, stage := range stages[1:] {
			if m.has(stage) {
				roles = append(roles, Role{Name: stage, Part: Inside})
			}
		}
		return roles, nil
	}}
}

// CascadeStages names the stages in order.
func CascadeStages() []string { return []string{spore, kali, dharma, hermes, mnemosyne} }

func (m Motion) has(stage string) bool {
	return !slices.ContainsFunc(m.Without, func(name string) bool { return strings.EqualFold(name, stage) })
}

// lister is who raises the objections. Without Spore, one careful critic does.
func (m Motion) lister() string {
	if m.has(spore) {
		return spore
	}
	return critic
}

func runCascade(ctx context.Context, d *Deliberation) error {
	d.Text = d.anonymous()
	findings, err := seated(ctx, d, "objections", d.lister(), func(player protocol.Player) ([]run.Finding, error) { return listObjections(ctx, d, player) })
	for _, stage := range []string{kali, dharma, hermes} {
		if err == nil && d.has(stage) {
			findings, err = protocol.Step(ctx, d.Clerk, stage, func() ([]run.Finding, error) {
				return protocol.Each(ctx, d.player(stage), len(findings), func(ctx context.Context, i int) (run.Finding, error) {
					return sift(ctx, d, stage, findings[i], !d.player(stage).Slight || doubtful(findings, i))
				})
			})
		}
	}
	if err != nil {
		return err
	}
	d.Review.Findings = findings
	if disputes := disputesIn(findings); len(disputes) > 0 {
		d.Review.Sections = []run.Section{{Title: "Where the stages disagreed", Remarks: disputes}}
	}
	if slices.ContainsFunc(findings, func(f run.Finding) bool { return !f.Dismissed && slices.ContainsFunc(f.Rulings, turnedDown) }) {
		d.Note("A model that small may drop only an objection whose quotation is false or repeated, so some stand although it ruled against them.")
	}
	if len(d.Without) > 0 {
		d.Note("The cascade ran without " + strings.Join(d.Without, ", ") + ".")
	}
	if d.has(mnemosyne) {
		d.Review.Summary, err = protocol.Step(ctx, d.Clerk, mnemosyne, func() (string, error) { return writeReview(ctx, d, findings) })
	}
	return err
}

func listObjections(ctx context.Context, d *Deliberation, player protocol.Player) (findings []run.Finding, err error) {
	type objections []struct {
		Quote string            `json:"quote"`
		Harm  protocol.Sentence `json:"harm"`
	}
	type reply struct {
		Objections objections `json:"objections"`
	}
	p := prompt{role: spore, system: "cascade", name: spore, sheet: sheet{Document: d.Text, Focus: d.Focus}, tokens: 1400}
	p.choices = []protocol.Choice{protocol.ListOf[objections](15, 20)}
	if !d.has(spore) {
		p.role, p.name, p.choices = critic, "careful critic", []protocol.Choice{protocol.ListOf[objections](1, 7)}
	}
	got, err := put[reply](ctx, d, player, p, nil)
	for i, objection := range got.Objections {
		finding := run.Finding{ID: findingID("S", i), Text: string(objection.Harm)}
		finding.Quote, finding.QuoteFound = locate(objection.Quote, d.Text)
		if first := slices.Index(got.Objections, objection); first < i {
			finding.Dismissed, finding.Rulings = true, []run.Remark{{By: "code", Ruling: "repeat", Text: "The same as " + findingID("S", first) + "."}}
		}
		findings = append(findings, finding)
	}
	return findings, err
}

// doubtful reports whether code has cause to doubt an objection: its words are not in the document, or an earlier one has them.
// A model under 3B may drop only such a one. In every wording that was tried, it killed the sound objections with the rest.
func doubtful(findings []run.Finding, i int) bool {
	return !findings[i].QuoteFound || slices.ContainsFunc(findings[:i], func(earlier run.Finding) bool { return earlier.Quote == findings[i].Quote })
}

func turnedDown(r run.Remark) bool { return ruling(r.Ruling) == kill || ruling(r.Ruling) == cheapShot }

// sift has one stage rule on an objection that no stage has turned down. One that the stage fails to rule on goes on.
func sift(ctx context.Context, d *Deliberation, stage string, f run.Finding, mayDrop bool) (run.Finding, error) {
	if f.Dismissed || slices.ContainsFunc(f.Rulings, turnedDown) {
		return f, nil
	}
	p := prompt{role: stage, key: f.ID, system: "cascade", name: stage, sheet: sheet{Document: d.Text, Point: f.Text}}
	if f.QuoteFound && stage != hermes {
		p.sheet.Point = "“" + f.Quote + "”: " + f.Text
	}
	var remark run.Remark
	var err error
	switch stage {
	case kali:
		remark, err = ruleOn(ctx, d, p, []ruling{kill, wound, survive}, "the objection is mistaken", "the objection is vague", "the objection is right")
	case dharma:
		remark, err = ruleOn(ctx, d, p, []ruling{realPoint, cheapShot}, realPoint, cheapShot)
	default:
		remark, err = checkFacts(ctx, d, p)
	}
	f.Rulings, f.Dismissed = append(f.Rulings, orAbsent(remark, err)), mayDrop && turnedDown(remark)
	return f, protocol.UnlessInvalid(err)
}

// ruleOn asks for a ruling on an objection, offered in the words given: KILL can be read as a verdict on the document.
// The ruling comes first, or a small model restates the objection as its reason and rules on that.
func ruleOn(ctx context.Context, d *Deliberation, p prompt, rulings []ruling, words ...ruling) (run.Remark, error) {
	type reply struct {
		Ruling ruling            `json:"ruling"`
		Reason protocol.Sentence `json:"reason"`
	}
	p.tokens, p.choices = 100, []protocol.Choice{protocol.OneOf(words...)}
	got, err := put[reply](ctx, d, d.player(p.role), p, nil)
	if err != nil {
		return run.Remark{By: p.role}, err
	}
	return run.Remark{By: p.role, Ruling: string(rulings[slices.Index(words, got.Ruling)]), Text: string(got.Reason)}, nil
}

// signalsShown is how many of the week's signals are among the sources.
const signalsShown = 3

// checkFacts holds an objection to the evidence files and the blackboard. A ruling
// counts only with a quotation that code finds there; otherwise the claim is unverified.
func checkFacts(ctx context.Context, d *Deliberation, p prompt) (run.Remark, error) {
	sources, none := slices.Clone(d.Evidence), run.Remark{By: hermes, Ruling: string(unverified), Text: "No source speaks to it."}
	if !d.Week.Empty() {
		sources = append(sources, "This project's last week: "+strings.Join(d.Week.Headline(), ". "))
		for _, signal := range d.Week.Signals[:min(len(d.Week.Signals), signalsShown)] {
			sources = append(sources, signal.Summary)
		}
	}
	if len(sources) == 0 {
		return none, nil
	}
	type reply struct {
		Ruling ruling `json:"ruling"`
		Quote  string `json:"quote"`
	}
	p.sheet.Sources, p.system, p.tokens, p.choices = strings.Join(sources, "\n\n"), "sources", 120, []protocol.Choice{protocol.OneOf(unverified, supported, contradicted)}
	got, err := put[reply](ctx, d, d.player(hermes), p, nil)
	quotation, found := locate(got.Quote, p.sheet.Sources)
	if got.Ruling == unverified || !found || len(wordsOf(quotation)) < 3 {
		return none, err
	}
	return run.Remark{By: hermes, Ruling: string(got.Ruling), Text: "“" + quotation + "”"}, err
}

// disputesIn lists the objections that one stage upheld and a later one did not.
func disputesIn(findings []run.Finding) (disputes []run.Remark) {
	for _, f := range findings {
		upheld := slices.IndexFunc(f.Rulings, func(r run.Remark) bool { return slices.Contains([]ruling{survive, wound, realPoint}, ruling(r.Ruling)) })
		denied := slices.IndexFunc(f.Rulings, func(r run.Remark) bool { return slices.Contains([]ruling{cheapShot, contradicted}, ruling(r.Ruling)) })
		if upheld >= 0 && denied >= 0 {
			first, second := f.Rulings[upheld], f.Rulings[denied]
			disputes = append(disputes, run.Remark{By: f.ID, Text: fmt.Sprintf("%s ruled %s, and %s ruled %s.", first.By, first.Ruling, second.By, second.Ruling)})
		}
	}
	return disputes
}

// writeReview has Mnemosyne sum up. Code adds what was dropped, so that no model's omission can hide it.
func writeReview(ctx context.Context, d *Deliberation, findings []run.Finding) (string, error) {
	type reply struct {
		Strongest protocol.Passage  `json:"strongest"`
		Doubts    protocol.Sentence `json:"doubts"`
	}
	var lines, dropped []string
	for _, f := range findings {
		line := f.ID + ": " + f.Text
		for _, r := range f.Rulings {
			if f.Dismissed || !turnedDown(r) {
				line += " [" + r.Ruling + "]"
			}
		}
		lines = append(lines, line)
		if f.Dismissed {
			dropped = append(dropped, f.ID)
		}
	}
	got, err := put[reply](ctx, d, d.player(mnemosyne), prompt{
		role: mnemosyne, system: "cascade", name: mnemosyne, sheet: sheet{Document: d.Text, Record: strings.Join(lines, "\n")}, tokens: 250,
	}, nil)
	if len(dropped) == 0 {
		dropped = []string{"none"}
	}
	return fmt.Sprintf("%s %s Dropped: %s.", got.Strongest, got.Doubts, strings.Join(dropped, ", ")), err
}
