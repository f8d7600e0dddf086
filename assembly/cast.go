package assembly

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/eval"
	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

// castAssembly seats the roles that still have work to do.
func (s *Sitting) castAssembly(ctx context.Context, week telemetry.Retrospective) (weekly.Cast, error) {
	if s.spec.NoModel {
		return s.castNoModel()
	}
	drafted, err := s.clerk.Finished(ctx, weekly.StepTriad)
	dissented, other := s.clerk.Finished(ctx, weekly.StepDissent)
	if err = errors.Join(err, other); err != nil {
		return weekly.Cast{}, err
	}
	// Members who have spoken keep their lineage out of the seat, whoever plays them from here on.
	members := casting.Insider(s.settings, s.earlier.Members.Model)
	members.Lineages = s.earlier.Members.Lineages
	spoken := casting.Spoken(s.settings, s.clerk.Calls(), func(call run.Call) bool { return call.Step != weekly.StepDissent })
	if err := s.awaitPool(ctx, week, append(spoken, members)); err != nil {
		return weekly.Cast{}, err
	}
	cast, err := s.castFromPool(ctx, casting.Past{Seat: s.earlier.Seat, Members: s.earlier.Members, Drafted: drafted, Dissented: dissented})
	if err != nil || cast.RulesOnly {
		return cast, err
	}
	s.clerk.Tell("seat: %s; members: %s", s.clerk.Result.Seat, s.clerk.Result.Members)
	return cast, s.clerk.Save(ctx)
}

func (s *Sitting) castNoModel() (weekly.Cast, error) {
	cast, credits, err := casting.RulesOnly(s.settings, casting.Past{Seat: s.earlier.Seat, Members: s.earlier.Members}, "--no-model was given")
	s.credit(credits)
	return cast, err
}

// castFromPool allows a person a first look with no model, until one has been seated on this blackboard.
func (s *Sitting) castFromPool(ctx context.Context, past casting.Past) (weekly.Cast, error) {
	seated, err := store.EverSeated(ctx, s.board)
	if err != nil {
		return weekly.Cast{}, err
	}
	cast, credits, err := s.pool.Assembly(past, !seated && !s.spec.Unattended)
	s.credit(credits)
	if err != nil || cast.RulesOnly {
		return cast, err
	}
	record, err := ledger.Read(ctx, s.board, 0, s.spec.Window.Until)
	cast.Reflectors, cast.Budget, cast.Believability = s.settings.Assembly.Reflectors, time.Duration(s.settings.Assembly.TimeBudget), record.Believability
	cast.Replay = func(ctx context.Context, list []telemetry.Check, cases []telemetry.Case) (telemetry.Replay, error) {
		return checks.ReplayAgainst(ctx, s.board, s.project, s.settings, s.spec.Window, list, cases)
	}
	return cast, err
}

func (s *Sitting) castRoles(ctx context.Context, week telemetry.Retrospective, roles []ondemand.Role) (map[string][]protocol.Player, error) {
	if err := s.awaitPool(ctx, week, casting.InsideRoles(s.settings, s.clerk.Calls(), roles)); err != nil {
		return nil, err
	}
	cast, credits, err := s.pool.Roles(roles, s.earlier.Members)
	if err != nil {
		return nil, err
	}
	s.credit(credits)
	for _, role := range roles {
		player := cast[role.Name][0]
		s.clerk.Tell("%s: %s", role.Name, run.WithLineages(player.Model, player.Lineages))
	}
	return cast, nil
}

func (s *Sitting) castEvaluation(ctx context.Context, asked evaluation) (eval.Cast, error) {
	names, err := protocol.Step(ctx, s.clerk, "cast", func() (casting.Lineup, error) {
		return s.pool.Complete(casting.Lineup{Members: asked.Members, Seat: asked.Seat, Judge: asked.Judge})
	})
	if err != nil {
		return eval.Cast{}, err
	}
	cast, credits, err := s.pool.Evaluation(names)
	if err != nil {
		return cast, fmt.Errorf("%w\nThis evaluation began with that model; `dissonance cancel %s` lets a new one start", err, s.ID())
	}
	s.credit(credits)
	return cast, nil
}

// credit puts a cast on the run's record.
func (s *Sitting) credit(credits casting.Credits) {
	s.clerk.Result.Seat, s.clerk.Result.Members = credits.Seat, credits.Members
	s.clerk.Note(credits.Notes...)
}
