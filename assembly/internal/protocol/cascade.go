package protocol

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

func runCascade(ctx context.Context, h *Hearing) error {
	h.Text = h.anonymous()
	findings, err := seated(ctx, h, "objections", h.lister(), func(player Player) ([]run.Finding, error) { return listObjections(ctx, h, player) })
	for _, stage := range []string{kali, dharma, hermes} {
		if err == nil && h.has(stage) {
			findings, err = Step(ctx, h.Session, stage, func() ([]run.Finding, error) {
				return each(ctx, h.player(stage), len(findings), func(ctx context.Context, i int) (run.Finding, error) {
					return sift(ctx, h, stage, findings[i], !h.player(stage).Slight || doubtful(findings, i))
				})
			})
		}
	}
	if err != nil {
		return err
	}
	h.Review.Findings = findings
	if disputes := disputesIn(findings); len(disputes) > 0 {
		h.Review.Sections = []run.Section{{Title: "Where the stages disagreed", Remarks: disputes}}
	}
	if slices.ContainsFunc(findings, func(f run.Finding) bool { return !f.Dismissed && slices.ContainsFunc(f.Rulings, turnedDown) }) {
		h.Note("A model that small may drop only an objection whose quotation is false or repeated, so some stand although it ruled against them.")
	}
	if len(h.Without) > 0 {
		h.Note("The cascade ran without " + strings.Join(h.Without, ", ") + ".")
	}
	if h.has(mnemosyne) {
		h.Review.Summary, err = Step(ctx, h.Session, mnemosyne, func() (string, error) { return writeReview(ctx, h, findings) })
	}
	return err
}

func listObjections(ctx context.Context, h *Hearing, player Player) (findings []run.Finding, err error) {
	type objections []struct {
		Quote string   `json:"quote"`
		Harm  sentence `json:"harm"`
	}
	type reply struct {
		Objections objections `json:"objections"`
	}
	p := prompt{role: spore, system: "cascade", name: spore, sheet: sheet{Document: h.Text, Focus: h.Focus}, tokens: 1400}
	p.choices = []choice{listOf[objections](15, 20)}
	if !h.has(spore) {
		p.role, p.name, p.choices = critic, "careful critic", []choice{listOf[objections](1, 7)}
	}
	got, err := put[reply](ctx, h, player, p, nil)
	for i, objection := range got.Objections {
		finding := run.Finding{ID: findingID("S", i), Text: string(objection.Harm)}
		finding.Quote, finding.QuoteFound = locate(objection.Quote, h.Text)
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
func sift(ctx context.Context, h *Hearing, stage string, f run.Finding, mayDrop bool) (run.Finding, error) {
	if f.Dismissed || slices.ContainsFunc(f.Rulings, turnedDown) {
		return f, nil
	}
	p := prompt{role: stage, key: f.ID, system: "cascade", name: stage, sheet: sheet{Document: h.Text, Point: f.Text}}
	if f.QuoteFound && stage != hermes {
		p.sheet.Point = "“" + f.Quote + "”: " + f.Text
	}
	var remark run.Remark
	var err error
	switch stage {
	case kali:
		remark, err = ruleOn(ctx, h, p, []ruling{kill, wound, survive}, "the objection is mistaken", "the objection is vague", "the objection is right")
	case dharma:
		remark, err = ruleOn(ctx, h, p, []ruling{realPoint, cheapShot}, realPoint, cheapShot)
	default:
		remark, err = checkFacts(ctx, h, p)
	}
	f.Rulings, f.Dismissed = append(f.Rulings, orAbsent(remark, err)), mayDrop && turnedDown(remark)
	return f, unlessInvalid(err)
}

// ruleOn asks for a ruling on an objection, offered in the words given: KILL can be read as a verdict on the document.
// The ruling comes first, or a small model restates the objection as its reason and rules on that.
func ruleOn(ctx context.Context, h *Hearing, p prompt, rulings []ruling, words ...ruling) (run.Remark, error) {
	type reply struct {
		Ruling ruling   `json:"ruling"`
		Reason sentence `json:"reason"`
	}
	p.tokens, p.choices = 100, []choice{oneOf(words...)}
	got, err := put[reply](ctx, h, h.player(p.role), p, nil)
	if err != nil {
		return run.Remark{By: p.role}, err
	}
	return run.Remark{By: p.role, Ruling: string(rulings[slices.Index(words, got.Ruling)]), Text: string(got.Reason)}, nil
}

// checkFacts holds an objection to the evidence files and the blackboard. A ruling
// counts only with a quotation that code finds there; otherwise the claim is unverified.
func checkFacts(ctx context.Context, h *Hearing, p prompt) (run.Remark, error) {
	sources, none := slices.Clone(h.Evidence), run.Remark{By: hermes, Ruling: string(unverified), Text: "No source speaks to it."}
	if !h.Week.Empty() {
		sources = append(sources, "This project's last week: "+strings.Join(h.Week.Headline(), ". "))
		for _, signal := range h.Week.Signals[:min(len(h.Week.Signals), triadSize)] {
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
	p.sheet.Sources, p.system, p.tokens, p.choices = strings.Join(sources, "\n\n"), "sources", 120, []choice{oneOf(unverified, supported, contradicted)}
	got, err := put[reply](ctx, h, h.player(hermes), p, nil)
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
func writeReview(ctx context.Context, h *Hearing, findings []run.Finding) (string, error) {
	type reply struct {
		Strongest passage  `json:"strongest"`
		Doubts    sentence `json:"doubts"`
	}
	var lines, dropped []string
	for _, f := range findings {
		line := f.ID + ": " + f.Text
		for _, r := range f.Rulings {
			if f.Dismissed || !turnedDown(r) {
				line += " [" + r.Ruling + "]"
			}
		}
		if lines = append(lines, line); f.Dismissed {
			dropped = append(dropped, f.ID)
		}
	}
	got, err := put[reply](ctx, h, h.player(mnemosyne), prompt{
		role: mnemosyne, system: "cascade", name: mnemosyne, sheet: sheet{Document: h.Text, Record: strings.Join(lines, "\n")}, tokens: 250,
	}, nil)
	if len(dropped) == 0 {
		dropped = []string{"none"}
	}
	return fmt.Sprintf("%s %s Dropped: %s.", got.Strongest, got.Doubts, strings.Join(dropped, ", ")), err
}
