package ondemand

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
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

func runCold(ctx context.Context, d *Deliberation) error {
	if found := seriousFinding(d.Prior); found != "" {
		d.Review.Summary = "No model was called. A cold read is for a plan that looks good, and you already hold a serious finding: " + found
		return nil
	}
	plan := d.anonymous()
	findings, err := seated(ctx, d, "cold read", critic, func(player protocol.Player) ([]run.Finding, error) { return readCold(ctx, d, player, plan) })
	if err == nil && d.Context != "" {
		findings, err = protocol.Step(ctx, d.Clerk, "review", func() ([]run.Finding, error) {
			return protocol.Each(ctx, d.player(reviewer), len(findings), func(ctx context.Context, i int) (run.Finding, error) {
				return reviewFinding(ctx, d, findings[i])
			})
		})
	}
	d.Review.Findings = findings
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
		line = strings.TrimSpace(line)
		if seriousLabel.MatchString(line) && !emptyLabel.MatchString(line) {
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
	Quote    string            `json:"quote"`
	Problem  protocol.Sentence `json:"problem"`
	Severity gravity           `json:"severity"`
}

// readCold reviews the plan, in parts if it exceeds the critic's context, and puts the gravest findings first.
func readCold(ctx context.Context, d *Deliberation, player protocol.Player, plan string) ([]run.Finding, error) {
	const tokens, instructions = 500, 300
	gravities, most := []gravity{"critical", "major", "minor"}, 5
	if player.Roomy {
		most = 15
	}
	parts := split(plan, 3*max(player.Context-player.Room(tokens)-instructions-protocol.EstimateTokens(d.Focus), 500))
	replies, err := protocol.Each(ctx, player, len(parts), func(ctx context.Context, i int) (coldReply, error) {
		return put(ctx, d, player, prompt{
			role: critic, key: fmt.Sprintf("part %d of %d", i+1, len(parts)), system: "cold", name: "cold read", tokens: tokens,
			sheet: sheet{Document: parts[i], Focus: d.Focus}, choices: []protocol.Choice{protocol.OneOf(gravities...), protocol.ListOf[coldFindings](1, most)},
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
		d.Note(fmt.Sprintf("The plan exceeds the context of %s, so it was read in %d parts. A flaw that spans parts may be missed.", player.Model, len(parts)))
	}
	return findings, err
}

// reviewFinding has a role that knows the project weigh a finding. One that it fails to weigh stands.
func reviewFinding(ctx context.Context, d *Deliberation, f run.Finding) (run.Finding, error) {
	remark, err := rule(ctx, d, prompt{
		role: reviewer, key: f.ID, system: "reviewer", name: "review",
		sheet: sheet{Context: d.Context, Point: fmt.Sprintf("The plan says: %s\nThe critic says: %s", f.Quote, f.Text)},
	}, "genuine", "false positive")
	f.Rulings, f.Dismissed = []run.Remark{orAbsent(remark, err)}, remark.Ruling == "false positive"
	return f, protocol.UnlessInvalid(err)
}
