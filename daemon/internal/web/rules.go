package web

import (
	"net/http"

	"dissonance/telemetry"
)

type auditedRules struct {
	telemetry.RuleAudit
	Warnings []string `json:"warnings,omitempty" jsonschema:"What could not be imported."`
}

func (s *Server) getRules(w http.ResponseWriter, r *http.Request) error {
	v, err := s.review(r)
	if err != nil {
		return err
	}
	audit, err := s.Board.AuditRules(r.Context(), v.project, v.window, v.settings)
	if err != nil {
		return err
	}
	if !v.settings.Members.SendText { // agents may ask, and their models are elsewhere
		audit = audit.WithoutQuotations()
	}
	return reply(w, http.StatusOK, auditedRules{audit, v.warnings})
}

// A ruleGroup is the rules of one status.
type ruleGroup struct {
	Status        telemetry.RuleStatus
	Tone, Meaning string
	Count         int
	Rules         []telemetry.RuleVerdict
}

func (s *Server) rulesPage(w http.ResponseWriter, r *http.Request, v reviewView) error {
	audit, err := s.Board.AuditRules(r.Context(), v.Project, v.review.window, v.review.settings)
	if err != nil {
		return err
	}
	group := func(status telemetry.RuleStatus, tone, meaning string) ruleGroup {
		return ruleGroup{status, tone, meaning, len(audit.Having(status)), audit.Distinct(status)}
	}
	view := struct {
		reviewView
		Audit  telemetry.RuleAudit
		Groups []ruleGroup
		Dates  string
	}{reviewView: v, Audit: audit, Dates: dates(v.review.window), Groups: []ruleGroup{
		group(telemetry.RuleBroken, "bad", "A check fails"), group(telemetry.RuleStale, "caution", "They name what is not there"),
		group(telemetry.RuleKept, "good", "Every check held"), group(telemetry.RuleUnused, "plain", "No occasion came up"),
		group(telemetry.RuleUnchecked, "plain", "No check can judge them"),
	}}
	return s.render(w, http.StatusOK, "rules", view)
}
