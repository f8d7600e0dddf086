package blackboard

import (
	"context"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/analysis"
)

// AuditRules judges a project's written rules on a window, with any checks that a model proposed for them.
func (b *Board) AuditRules(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings, proposed ...telemetry.ProposedCheck) (telemetry.RuleAudit, error) {
	return analysis.Of(b, project.ID, settings).AuditRules(ctx, window, proposed)
}

// WrittenRules lists the rules that stood in a project's instructions at a window's end.
func (b *Board) WrittenRules(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings) ([]telemetry.WrittenRule, error) {
	return analysis.Of(b, project.ID, settings).WrittenRules(ctx, window)
}
