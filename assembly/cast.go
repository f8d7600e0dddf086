package assembly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/internal/seating"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/selector"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

// castAssembly seats the roles that still have work to do.
func (s *Sitting) castAssembly(ctx context.Context, retrospective telemetry.Retrospective) (weekly.Cast, error) {
	if s.spec.NoModel {
		return s.rulesOnly("--no-model was given")
	}
	drafted, err := s.clerk.Finished(ctx, weekly.StepTriad)
	dissented, other := s.clerk.Finished(ctx, weekly.StepDissent)
	if err = errors.Join(err, other); err != nil {
		return weekly.Cast{}, err
	}
	// Members who have spoken keep their lineage out of the seat, whoever plays them from here on.
	members := insider(s.settings, s.earlier.Members.Model)
	members.Lineages = s.earlier.Members.Lineages
	pool, err := s.awaitPool(ctx, retrospective, append(s.spoken(func(call run.Call) bool { return call.Step != weekly.StepDissent }), members))
	if err != nil {
		return weekly.Cast{}, err
	}
	cast, err := s.castFrom(ctx, pool, drafted, dissented)
	if err != nil || cast.RulesOnly {
		return cast, err
	}
	s.clerk.Tell("seat: %s; members: %s", s.clerk.Result.Seat, s.clerk.Result.Members)
	return cast, s.clerk.Save(ctx)
}

// spoken returns the models that gave a valid reply to any of the run's calls that are wanted.
func (s *Sitting) spoken(wanted func(run.Call) bool) (models []selector.Insider) {
	for _, call := range s.clerk.Calls() {
		model := insider(s.settings, call.Model)
		if call.Error == "" && wanted(call) && !slices.ContainsFunc(models, func(m selector.Insider) bool { return m.Model == model.Model }) {
			model.Lineages = call.Lineages
			models = append(models, model)
		}
	}
	return models
}

func (s *Sitting) castFrom(ctx context.Context, pool *pool, drafted, dissented bool) (weekly.Cast, error) {
	seats := pool.seats()
	if len(seats) == 0 && !dissented {
		return s.withoutSeat(ctx, pool)
	}
	record, err := ledger.Read(ctx, s.board, 0, s.spec.Window.Until)
	cast := weekly.Cast{
		Seats: seats, Reflectors: s.settings.Assembly.Reflectors, Budget: time.Duration(s.settings.Assembly.TimeBudget), Believability: record.Believability,
		Replay: func(ctx context.Context, list []telemetry.Check, cases []telemetry.Case) (telemetry.Replay, error) {
			return checks.ReplayAgainst(ctx, s.board, s.project, s.settings, s.spec.Window, list, cases)
		},
	}
	if err == nil && (!drafted || s.earlier.Members.Model != "") {
		cast.Members, err = s.members(pool, dissented)
	}
	if err != nil {
		return cast, err
	}
	if !dissented {
		s.takeSeat(cast.Seats[0], pool.plan)
	}
	if m := cast.Members; m != nil {
		s.clerk.Result.Members = run.Members{Model: m.Model, Digest: m.Digest, Lineages: m.Lineages, Slight: m.Slight}
	}
	return cast, nil
}

func (s *Sitting) takeSeat(seat protocol.Player, plan seating.Plan) {
	if s.earlier.Members.Model != "" { // the plan's list now has the members' lineages too
		plan.Avoid = s.earlier.Seat.Avoided
	}
	s.clerk.Result.Seat = run.Seat{Model: seat.Model, Digest: seat.Digest, Tier: seat.Tier, Lineages: seat.Lineages, Avoided: plan.Avoid}
	s.clerk.Result.Seat.Candidates = s.candidates(seat, plan)
	s.clerk.Note(plan.Notes...)
}

// candidates gives the reasons as they were when this seat was first chosen.
func (s *Sitting) candidates(seat protocol.Player, plan seating.Plan) (list []run.Candidate) {
	if s.earlier.Seat.Model == seat.Model {
		return s.earlier.Seat.Candidates
	}
	for _, candidate := range plan.Candidates {
		list = append(list, run.Candidate{Model: candidate.Model, Reason: candidate.Reason})
	}
	return list
}

// members returns the model that plays the members, or nil for the playbook. A resumed run keeps
// its model where it can, and otherwise takes one that leaves a finished seat's tier true.
func (s *Sitting) members(pool *pool, dissented bool) (*protocol.Player, error) {
	var choices []protocol.Player
	before := s.earlier.Members.Model
	for _, viable := range pool.plan.Viable {
		if viable.Model == before && s.settings.Members.Model == "" {
			choices = append(choices, pool.local(viable))
		}
	}
	if pool.remoteMembers != nil {
		choices = append(choices, *pool.remoteMembers)
	} else if pool.plan.Members != nil {
		choices = append(choices, pool.local(*pool.plan.Members))
	}
	if seat := s.earlier.Seat; dissented && seat.Tier != selector.InLineage {
		choices = slices.DeleteFunc(choices, func(o protocol.Player) bool {
			return o.Model != before && (o.Model == seat.Model || !o.Based || sharesLineage(o.Lineages, seat.Lineages))
		})
	}
	switch {
	case len(choices) == 0 && before == "":
		return nil, nil
	case len(choices) == 0:
		return nil, fmt.Errorf("%s, which plays the members, is not available, and no other model can stand in: %s", before, pool.why())
	case before != "" && choices[0].Model != before:
		s.clerk.Note(fmt.Sprintf("%s played the members until the run was resumed.", before))
	}
	return &choices[0], nil
}

func sharesLineage(a, b []string) bool {
	return slices.ContainsFunc(a, func(lineage string) bool { return slices.Contains(b, lineage) })
}

// withoutSeat allows a first look with no model. Once a model has been seated on
// this blackboard, having none is a failure, and must not pass for a result.
func (s *Sitting) withoutSeat(ctx context.Context, pool *pool) (weekly.Cast, error) {
	seated, err := store.EverSeated(ctx, s.board)
	if err != nil {
		return weekly.Cast{}, err
	}
	if seated || s.spec.Unattended || len(pool.plan.Viable) > 0 || pool.remoteMembers != nil {
		s.clerk.Result.Seat = run.Seat{Avoided: s.earlier.Seat.Avoided}
		return weekly.Cast{}, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, pool.why())
	}
	s.clerk.Note("No model was usable: " + pool.why())
	return s.rulesOnly(pool.why())
}

func (s *Sitting) rulesOnly(why string) (weekly.Cast, error) {
	if minimum := selector.Tier(s.settings.Seat.MinimumTier); !selector.RulesOnly.AtLeast(minimum) {
		return weekly.Cast{}, fmt.Errorf("%w: seat.minimum_tier is %s, and %s", run.ErrSeatUnfilled, minimum, why)
	}
	s.clerk.Result.Seat = run.Seat{Tier: selector.RulesOnly}
	return weekly.Cast{RulesOnly: true}, nil
}
