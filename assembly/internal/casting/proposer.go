package casting

import (
	"slices"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/seating"
	"dissonance/configs"
)

// Proposer is the model that may write checks: the members' remote model, or else the largest local one that is roomy.
func (p *Pool) Proposer() (protocol.Player, error) {
	if _, _, remote := p.settings.ProviderOf(p.settings.Members.Model); remote {
		return p.named(p.settings.Members.Model)
	}
	if i := slices.IndexFunc(p.plan.Viable, func(o seating.Occupant) bool { return o.Roomy }); i >= 0 {
		return p.local(p.plan.Viable[i]), nil
	}
	lack := "no local model can be used here"
	if len(p.plan.Viable) > 0 {
		lack = p.plan.Viable[0].Model + " is too small or too slow here"
	}
	return protocol.Player{}, configs.Invalidf("--propose needs a large model, and %s. Small ones pick the wrong kind of check for most rules. "+
		"Set members.model to a provider's model, or install a larger one; `dissonance models` lists those here", lack)
}
