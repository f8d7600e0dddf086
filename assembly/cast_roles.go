package assembly

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry"
)

// castRoles gives each role of a protocol on demand the model that settings name for it, or else one that suits its part.
func (s *Sitting) castRoles(ctx context.Context, week telemetry.Retrospective, roles []ondemand.Role) (map[string][]protocol.Player, error) {
	// The seat must also be foreign to a model that settings put in an inside role, and to one that has already played such a role.
	var inside []selector.Insider
	for _, role := range roles {
		if role.Part == ondemand.Inside {
			inside = append(inside, insider(s.settings, settingFor(s.settings, role)))
			inside = append(inside, s.spoken(func(call run.Call) bool { return call.Role == role.Name })...)
		}
	}
	pool, err := s.awaitPool(ctx, week, inside)
	if err != nil {
		return nil, err
	}
	cast := map[string][]protocol.Player{}
	for i, role := range roles {
		players, err := pool.suited(role, i)
		if err != nil {
			return nil, err
		}
		if len(players) == 0 {
			return nil, fmt.Errorf("%w: no model can play the %s: %s", run.ErrSeatUnfilled, role.Name, pool.why())
		}
		cast[role.Name] = players
	}
	gradeAgainstInside(cast, roles)
	minimum := selector.Tier(s.settings.Seat.MinimumTier)
	if !slices.ContainsFunc(roles, func(r ondemand.Role) bool { return r.Part != ondemand.Inside && cast[r.Name][0].Tier.AtLeast(minimum) }) {
		return nil, fmt.Errorf("%w: no role's model reaches seat.minimum_tier (%s). %s", run.ErrSeatUnfilled, minimum, pool.plan.Hint)
	}
	s.clerk.Result.Seat = run.Seat{Avoided: pool.plan.Avoid}
	s.clerk.Note(pool.plan.Notes...)
	for _, role := range roles {
		player := cast[role.Name][0]
		s.clerk.Tell("%s: %s", role.Name, run.WithLineages(player.Model, player.Lineages))
		if role.Part == ondemand.Inside && s.clerk.Result.Members.Model == "" {
			s.clerk.Result.Members = run.Members{Model: player.Model, Digest: player.Digest, Lineages: player.Lineages}
		}
	}
	return cast, nil
}

func settingFor(settings configs.Settings, role ondemand.Role) string {
	for name, model := range settings.Roles {
		if strings.EqualFold(name, role.Name) {
			return model
		}
	}
	return ""
}

// checkRoleNames refuses a setting for a role that does not exist: the slip would otherwise change nothing, in silence.
func checkRoleNames(settings configs.Settings, roles []ondemand.Role) error {
	for _, definition := range ondemand.Definitions() {
		usual, _ := definition.Roles(ondemand.Motion{Context: "any"}) // the usual cast cannot be refused
		roles = append(roles, usual...)
	}
	var names []string
	for _, role := range roles {
		names = append(names, strings.ToLower(role.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Roles)) {
		if !slices.Contains(names, strings.ToLower(name)) {
			return configs.Invalidf("settings give a model to the role %q, and the roles are %s", name, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
		}
	}
	return nil
}

// suited returns the models for a role, which is the nth of its protocol.
func (p *pool) suited(role ondemand.Role, n int) ([]protocol.Player, error) {
	if setting := settingFor(p.settings, role); setting != "" {
		player, err := p.named(setting)
		return []protocol.Player{player}, err
	}
	seats := p.seats()
	var inside []protocol.Player
	if p.remoteMembers != nil {
		inside = append(inside, *p.remoteMembers)
	} else if p.plan.Members != nil {
		inside = append(inside, p.local(*p.plan.Members))
	}
	switch role.Part {
	case ondemand.Foreign:
		return seats, nil
	case ondemand.Inside:
		inside = append(inside, seats...)
		return inside[:min(len(inside), 1)], nil
	}
	all := slices.Concat(seats[:min(len(seats), 1)], inside)
	for _, occupant := range p.plan.Viable {
		all = append(all, p.local(occupant))
	}
	var distinct []protocol.Player
	for _, player := range all {
		if !slices.ContainsFunc(distinct, player.RelatedTo) {
			distinct = append(distinct, player)
		}
	}
	if len(distinct) == 0 {
		return nil, nil
	}
	return []protocol.Player{distinct[n%len(distinct)]}, nil
}

// gradeAgainstInside lowers the tier of a foreign role's model where it would be judging its own kind.
func gradeAgainstInside(cast map[string][]protocol.Player, roles []ondemand.Role) {
	for _, foreign := range roles {
		for i, player := range cast[foreign.Name] {
			if foreign.Part == ondemand.Foreign && slices.ContainsFunc(roles, func(r ondemand.Role) bool {
				return r.Part == ondemand.Inside && r.Authors && player.RelatedTo(cast[r.Name][0])
			}) {
				cast[foreign.Name][i].Tier = selector.InLineage
			}
		}
	}
}
