package analysis

import (
	"context"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/detect"
)

// AuditRules judges the project's written rules on a window, with any checks that a model proposed for them.
func (p Project) AuditRules(ctx context.Context, window telemetry.Window, proposed []telemetry.ProposedCheck) (audit telemetry.RuleAudit, err error) {
	window = asStored(window)
	err = p.read(ctx, func(r reading) error {
		census, err := r.withStates(ctx, window, detect.Conversations|detect.Patches)
		if err != nil {
			return err
		}
		if err := r.Commits(ctx, window, census.Add); err != nil {
			return err
		}
		audit = census.AuditRules(proposed)
		return nil
	})
	return audit, err
}

// WrittenRules lists those that stood at a window's end.
func (p Project) WrittenRules(ctx context.Context, window telemetry.Window) (written []telemetry.WrittenRule, err error) {
	err = p.read(ctx, func(r reading) error {
		census, err := r.withStates(ctx, asStored(window), 0)
		if err == nil {
			written = census.WrittenRules()
		}
		return err
	})
	return written, err
}

// withStates starts a census with some parts of a window's own material, and the states of the earlier windows too.
func (r reading) withStates(ctx context.Context, window telemetry.Window, parts detect.Reads) (*telemetry.Census, error) {
	census, err := telemetry.NewCensus(window, r.settings)
	if err != nil {
		return nil, err
	}
	material, err := r.material(ctx, window, window, parts)
	if err != nil {
		return nil, err
	}
	past, err := r.material(ctx, telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}, window, detect.States)
	material.States = past.States
	census.Read(material)
	return census, err
}
