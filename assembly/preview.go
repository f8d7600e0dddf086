package assembly

import (
	"context"
	"fmt"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// DryRun says who would sit where, and what would leave the machine. It calls no model and stores no run.
func DryRun(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, request Request, progress func(run.Progress)) (run.Plan, error) {
	s := &Sitting{board: board, project: project, settings: settings, spec: spec{Request: request}, clerk: protocol.NewClerk(nil, nil, progress)}
	defer s.cleanUp()
	frozen, err := s.freeze(ctx)
	plan := run.Plan{Project: project.Name, EvidenceHash: frozen.Evidence.Hash, Outgoing: []run.Outgoing{}}
	if err != nil {
		return plan, err
	}
	if len(frozen.Agenda) == 0 {
		plan.Quiet = whyQuiet(frozen.Evidence.Retrospective)
		return plan, nil
	}
	var cast weekly.Cast
	if request.NoModel {
		cast, err = s.rulesOnly("--no-model was given")
	} else if pool, failure := s.survey(ctx, frozen.Evidence.Retrospective, nil); failure != nil {
		err = failure
	} else {
		cast, err = s.castFrom(ctx, pool, false, false)
	}
	if err != nil {
		return plan, err
	}
	plan.Seat, plan.Members, plan.Notes = s.clerk.Result.Seat, s.clerk.Result.Members, s.clerk.Result.Notes
	if plan.Outgoing, err = weekly.Outgoing(frozen, cast); err != nil {
		return plan, fmt.Errorf("cannot write the prompts: %w", err)
	}
	return plan, nil
}
