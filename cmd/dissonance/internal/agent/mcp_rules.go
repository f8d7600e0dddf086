package agent

import (
	"context"

	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

type ruleQuery struct {
	period
	All bool `json:"all,omitempty" jsonschema:"Also list the rules that no check can judge."`
}

type writtenRules struct {
	Summary string        `json:"summary"`
	Rules   []writtenRule `json:"rules" jsonschema:"What needs attention comes first."`
	Notes   []string      `json:"notes,omitempty" jsonschema:"What could not be read or judged."`
}

type writtenRule struct {
	File    string      `json:"file"`
	Line    int         `json:"line"`
	Text    string      `json:"text"`
	Status  string      `json:"status" jsonschema:"One of broken, stale, kept, unused and unchecked."`
	Checks  []ruleCheck `json:"checks,omitempty"`
	Missing []string    `json:"missing,omitempty" jsonschema:"What a stale rule names and the project lacks."`
}

type ruleCheck struct {
	Kind      string   `json:"kind"`
	Holds     string   `json:"holds"`
	Occasions int      `json:"occasions"`
	Broken    int      `json:"broken"`
	Latest    []string `json:"latest,omitempty" jsonschema:"The last few breaks. Conversations are quoted only if settings allow it."`
}

func (s *server) readRules(ctx context.Context, v visit, in ruleQuery) (out writtenRules, err error) {
	window, err := in.window(v)
	if err != nil {
		return out, err
	}
	v.tell(ctx, 0, "importing what is new")
	imported, err := ingest.SyncWindow(ctx, s.board, v.project, v.settings, window)
	if err != nil {
		return out, err
	}
	audit, err := s.board.AuditRules(ctx, v.project, window, v.settings)
	if !v.settings.Members.SendText {
		audit = audit.WithoutQuotations()
	}
	out = writtenRules{Summary: audit.Headline() + " " + audit.Size.String(), Rules: []writtenRule{}, Notes: append(audit.Notes, imported.Warnings...)}
	for _, verdict := range audit.Rules {
		if in.All || verdict.Status != telemetry.RuleUnchecked || verdict.Unjudged {
			out.Rules = append(out.Rules, newWrittenRule(verdict))
		}
	}
	return out, err
}

func newWrittenRule(v telemetry.RuleVerdict) writtenRule {
	const latest = 3
	rule := writtenRule{File: v.File, Line: v.Line, Text: v.Text, Status: string(v.Status)}
	for _, m := range v.Missing {
		rule.Missing = append(rule.Missing, m.Lack())
	}
	for _, a := range v.Checks {
		c := ruleCheck{Kind: string(a.Kind), Holds: a.String(), Occasions: a.Occasions, Broken: a.Broken}
		for _, b := range a.Cases[max(0, len(a.Cases)-latest):] {
			if b.Quote != "" {
				c.Latest = append(c.Latest, b.Label()+": "+b.Quote)
			}
		}
		rule.Checks = append(rule.Checks, c)
	}
	return rule
}
