package protocol

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/run"
)

const critic, reviewer = "critic", "reviewer"

// coldCritic has a foreign model read a plan with no author, persona or reasoning attached.
func coldCritic() Definition {
	return Definition{Name: run.Cold, Run: runCold, Roles: func(m Motion) ([]Role, error) {
		switch {
		case seriousFinding(m.Prior) != "":
			return nil, nil
		case m.Context != "":
			return []Role{{Name: critic, Part: Foreign}, {Name: reviewer, Part: Inside}}, nil
		}
		return []Role{{Name: critic, Part: Foreign}}, nil
	}}
}

func runCold(ctx context.Context, h *Hearing) error {
	if found := seriousFinding(h.Prior); found != "" {
		h.Review.Summary = "No model was called. A cold read is for a plan that looks good, and you already hold a serious finding: " + found
		return nil
	}
	plan := h.anonymous()
	findings, err := seated(ctx, h, "cold read", critic, func(player Player) ([]run.Finding, error) { return readCold(ctx, h, player, plan) })
	if err == nil && h.Context != "" {
		findings, err = Step(ctx, h.Session, "review", func() ([]run.Finding, error) {
			return each(ctx, h.player(reviewer), len(findings), func(ctx context.Context, i int) (run.Finding, error) {
				return reviewFinding(ctx, h, findings[i])
			})
		})
	}
	h.Review.Findings = findings
	return err
}

var (
	// seriousLabel matches a severity used as a label, as in "[High] ...", "Critical: ..." or "severity": "major".
	seriousLabel = regexp.MustCompile(`(?i)(^[\W\d]*|[\[(|,;]\s*|severity\W+)(critical|blocker|blocking|major|serious|severe|high|p[01])` +
		`( (issue|finding|risk|severity|concern))?[*_" ]*([:\])|,;—–]|- |\}|\.?$)`)
	emptyLabel = regexp.MustCompile(`(?i)[:—–-][*_ ]*(none|nothing|no (issue|finding|problem|concern)s?|n/a|0)( (found|seen|so far))?\W*$`)
)

// seriousFinding returns the first line of a reviewer's own findings that is labelled as serious.
func seriousFinding(prior string) string {
	for line := range strings.Lines(prior) {
		if line = strings.TrimSpace(line); seriousLabel.MatchString(line) && !emptyLabel.MatchString(line) {
			return fmt.Sprintf("%.200s", line)
		}
	}
	return ""
}

type gravity string

type coldReply struct {
	Findings coldFindings `json:"findings"`
}

type coldFindings []struct {
	Quote    string   `json:"quote"`
	Problem  sentence `json:"problem"`
	Severity gravity  `json:"severity"`
}

// readCold reviews the plan, in parts if it exceeds the critic's context, and puts the gravest findings first.
func readCold(ctx context.Context, h *Hearing, player Player, plan string) ([]run.Finding, error) {
	const tokens, instructions = 500, 300
	gravities, most := []gravity{"critical", "major", "minor"}, 5
	if player.Roomy {
		most = 15
	}
	parts := split(plan, 3*max(player.Context-player.room(tokens)-instructions-estimateTokens(h.Focus), 500))
	replies, err := each(ctx, player, len(parts), func(ctx context.Context, i int) (coldReply, error) {
		return put(ctx, h, player, prompt{
			role: critic, key: fmt.Sprintf("part %d of %d", i+1, len(parts)), system: "cold", name: "cold read", tokens: tokens,
			sheet: sheet{Document: parts[i], Focus: h.Focus}, choices: []choice{oneOf(gravities...), listOf[coldFindings](1, most)},
		}, func(reply coldReply) error {
			for _, f := range reply.Findings {
				if _, found := locate(f.Quote, plan); found {
					return nil
				}
			}
			return errors.New("no quote is in the plan: copy its words exactly")
		})
	})
	var findings []run.Finding
	for _, gravity := range gravities {
		for _, reply := range replies {
			for _, f := range reply.Findings {
				if f.Severity == gravity && !slices.ContainsFunc(findings, func(o run.Finding) bool { return o.Text == string(f.Problem) }) {
					finding := run.Finding{ID: findingID("C", len(findings)), Severity: string(gravity), Text: string(f.Problem)}
					finding.Quote, finding.QuoteFound = locate(f.Quote, plan)
					findings = append(findings, finding)
				}
			}
		}
	}
	if len(parts) > 1 {
		h.Note(fmt.Sprintf("The plan exceeds the context of %s, so it was read in %d parts. A flaw that spans parts may be missed.", player.Model, len(parts)))
	}
	return findings, err
}

// reviewFinding has a role that knows the project weigh a finding. One that it fails to weigh stands.
func reviewFinding(ctx context.Context, h *Hearing, f run.Finding) (run.Finding, error) {
	remark, err := rule(ctx, h, prompt{
		role: reviewer, key: f.ID, system: "reviewer", name: "review",
		sheet: sheet{Context: h.Context, Point: fmt.Sprintf("The plan says: %s\nThe critic says: %s", f.Quote, f.Text)},
	}, "genuine", "false positive")
	f.Rulings, f.Dismissed = []run.Remark{orAbsent(remark, err)}, remark.Ruling == "false positive"
	return f, unlessInvalid(err)
}
