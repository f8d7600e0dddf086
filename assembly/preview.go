package assembly

import (
	"context"
	"fmt"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// DryRun says who would sit where, and what would leave the machine. It calls no model and stores no run.
func DryRun(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, request Request, progress func(run.Progress)) (run.Plan, error) {
	s := &Sitting{board: board, project: project, settings: settings, spec: spec{Request: request}, clerk: protocol.NewClerk(nil, nil, progress)}
	defer s.closePool(ctx)
	frozen, err := s.freeze(ctx)
	plan := run.Plan{Project: project.Name, EvidenceHash: frozen.Evidence.Hash, Outgoing: []run.Outgoing{}}
	if err != nil {
		return plan, err
	}
	if len(frozen.Agenda) == 0 {
		plan.Quiet = whyQuiet(frozen.Evidence.Retrospective)
		return plan, nil
	}
	cast, err := s.castUnleased(ctx, frozen.Evidence.Retrospective)
	if err != nil {
		return plan, err
	}
	plan.Seat, plan.Members, plan.Notes = s.clerk.Result.Seat, s.clerk.Result.Members, s.clerk.Result.Notes
	if plan.Outgoing, err = weekly.Outgoing(frozen, cast); err != nil {
		return plan, fmt.Errorf("cannot write the prompts: %w", err)
	}
	return plan, nil
}

// castUnleased casts a new assembly without waiting for the models, which it will not ask.
func (s *Sitting) castUnleased(ctx context.Context, week telemetry.Retrospective) (weekly.Cast, error) {
	if s.spec.NoModel {
		return s.castNoModel()
	}
	if err := s.openPool(ctx, week, nil); err != nil {
		return weekly.Cast{}, err
	}
	return s.castFromPool(ctx, casting.Past{})
}
