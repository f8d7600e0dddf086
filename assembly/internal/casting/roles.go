package casting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// InsideRoles returns the models that a protocol's seat must be foreign to: those that settings
// put in an inside role, and those that have already played one.
func InsideRoles(settings configs.Settings, calls []run.Call, roles []ondemand.Role) (inside []selector.Insider) {
	for _, role := range roles {
		if role.Part == ondemand.Inside {
			inside = append(inside, Insider(settings, settingFor(settings, role)))
			inside = append(inside, Spoken(settings, calls, func(call run.Call) bool { return call.Role == role.Name })...)
		}
	}
	return inside
}

// Roles gives each role of a protocol on demand the model that settings name for it, or else one that suits its part.
// The credits keep the members of an earlier sitting, and otherwise name the first inside role's model.
func (p *Pool) Roles(roles []ondemand.Role, earlier run.Members) (map[string][]protocol.Player, Credits, error) {
	cast := map[string][]protocol.Player{}
	credits := Credits{Seat: run.Seat{Avoided: p.plan.Avoid}, Members: earlier, Notes: p.plan.Notes}
	for i, role := range roles {
		players, err := p.suited(role, i)
		if err != nil {
			return nil, Credits{}, err
		}
		if len(players) == 0 {
			return nil, Credits{}, fmt.Errorf("%w: no model can play the %s: %s", run.ErrSeatUnfilled, role.Name, p.why())
		}
		cast[role.Name] = players
		if role.Part == ondemand.Inside && credits.Members.Model == "" {
			credits.Members = membersOf(players[0])
		}
	}
	gradeAgainstInside(cast, roles)
	minimum := selector.Tier(p.settings.Seat.MinimumTier)
	if !slices.ContainsFunc(roles, func(r ondemand.Role) bool { return r.Part != ondemand.Inside && cast[r.Name][0].Tier.AtLeast(minimum) }) {
		return nil, Credits{}, fmt.Errorf("%w: no role's model reaches seat.minimum_tier (%s). %s", run.ErrSeatUnfilled, minimum, p.plan.Hint)
	}
	return cast, credits, nil
}

func membersOf(player protocol.Player) run.Members {
	return run.Members{Model: player.Model, Digest: player.Digest, Lineages: player.Lineages}
}

func settingFor(settings configs.Settings, role ondemand.Role) string {
	for name, model := range settings.Roles {
		if strings.EqualFold(name, role.Name) {
			return model
		}
	}
	return ""
}

// CheckRoleNames refuses a setting for a role that does not exist: the slip would otherwise change nothing, in silence.
func CheckRoleNames(settings configs.Settings, roles []ondemand.Role) error {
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
func (p *Pool) suited(role ondemand.Role, n int) ([]protocol.Player, error) {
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
