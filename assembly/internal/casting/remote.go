package casting

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/seating"
	"dissonance/configs"
	"dissonance/selector"
)

// seats returns the seat and those who take over from it. A remote member is the last resort, in its own lineage.
func (p *Pool) seats() (seats []protocol.Player) {
	for _, seat := range p.plan.Seats {
		seats = append(seats, p.local(seat))
	}
	if p.remoteMembers != nil && selector.InLineage.AtLeast(selector.Tier(p.settings.Seat.MinimumTier)) {
		last := *p.remoteMembers
		last.Tier = selector.InLineage
		seats = append(seats, last)
	}
	return seats
}

// named returns the model that a setting names, at a provider or in Ollama.
func (p *Pool) named(setting string) (protocol.Player, error) {
	provider, model, remote := p.settings.ProviderOf(setting)
	if !remote {
		i := slices.IndexFunc(p.plan.Viable, func(o seating.Occupant) bool { return selector.SameName(o.Model, setting) })
		if i < 0 {
			return protocol.Player{}, configs.Invalidf("%s was named, and is not an installed model that is viable; `dissonance models` says why", setting)
		}
		return p.local(p.plan.Viable[i]), nil
	}
	priced := provider.InputPrice != nil || provider.IsCommand()
	if !priced && p.settings.Budget.Dollars > 0 {
		return protocol.Player{}, configs.Invalidf("budget.dollars cannot be kept without the prices of %s; set input_price and output_price under [providers]", setting)
	}
	if !p.addressIsNamed(setting) {
		if err := llm.CheckAddress(provider); err != nil {
			return protocol.Player{}, err
		}
	}
	client, err := llm.NewRemote(provider, model, p.project)
	name := Insider(p.settings, setting).Model
	ancestry := selector.Resolve(name, p.settings.Lineages)
	player := protocol.Player{
		Model: strings.TrimSuffix(strings.TrimSpace(setting), ":"), Lineages: ancestry.Lineages, Based: ancestry.Based(), Tier: p.plan.TierOf(name), Client: client,
		Context: provider.Context, Roomy: true, Remote: provider.Where(), Withheld: !p.settings.Members.SendText, Parallel: provider.Parallel,
	}
	if !provider.IsCommand() { // an API does not say which models reason, and room that is not used costs nothing
		player.Thinking = selector.Thinking{Can: true, Must: true}
	}
	if provider.InputPrice != nil {
		player.InputPrice, player.OutputPrice = *provider.InputPrice, *provider.OutputPrice
	} else if !priced {
		player.Heard = func(context.Context, llm.Request, llm.Reply) {
			p.note(fmt.Sprintf("The cost leaves out %s, whose prices are not in settings.", player.Model))
		}
	}
	return player, err
}

// addressIsNamed reports whether settings give the address of a setting's provider.
func (p *Pool) addressIsNamed(setting string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(setting), ":")
	for key, provider := range p.settings.Providers {
		if strings.EqualFold(key, name) && provider.URL != "" {
			return true
		}
	}
	return false
}
