// Package seating gathers what the selector decides on: the server, its
// installed models, their measured speeds and the hardware.
package seating

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

// Occupant is a model in a role.
type Occupant struct {
	Model, Digest string
	Lineages      []string
	Parameters    int64
	// Tier is the one that the run has with this model in the seat.
	Tier     selector.Tier
	Thinking selector.Thinking
	// ReadSpeed and WriteSpeed are the expected tokens of prompt and of reply a second.
	ReadSpeed, WriteSpeed float64
	// Context is the run's, or the model's own limit where that is less.
	Context int
	// Based is set where it is known whose weights it has.
	Based bool
	Roomy bool
	// AtChance is set where it failed its audition.
	AtChance bool
}

// Plan is who sits where in one run.
type Plan struct {
	Avoid []string
	// Seats is the seat, and then in order those that take over if it fails.
	// It is empty if no model is usable.
	Seats []Occupant
	// Members is nil where the playbook or a remote model plays them.
	Members *Occupant
	// Viable is every viable local model, largest first.
	Viable []Occupant
	// Candidates is every installed model, with why it was or was not seated.
	Candidates []selector.Candidate
	// Loaded names the models that were loaded before the run.
	Loaded []string
	// Notes are sentences for the report.
	Notes []string
	// Hint says how to get a usable model.
	Hint string
	// TierOf gives the tier that a provider's model would have in the seat.
	TierOf func(name string) selector.Tier
}

// Survey chooses the seat and the members' model for a team, and for the insiders of one run. A nil host has no models.
// A model that a person named is weighed as if it had had no audition.
func Survey(ctx context.Context, board *blackboard.Board, settings configs.Settings, host *url.URL, team []selector.Use,
	insiders []selector.Insider, named ...string) (Plan, error) {
	scene, err := Observe(ctx, board, settings, host, team)
	if err == nil && host != nil {
		err = scene.CheckMember()
	}
	if err != nil {
		return Plan{}, err
	}
	for i, model := range scene.Installed {
		if slices.ContainsFunc(named, func(name string) bool { return selector.SameName(model.Name, name) }) {
			scene.Installed[i].Audition = nil
		}
	}
	scene.Insiders = insiders
	choice := selector.Choose(scene.Situation)
	plan := Plan{Avoid: choice.Avoid, Candidates: choice.Candidates, Notes: slices.Concat(choice.Notes, scene.Notes), Hint: Hint(scene.Situation), TierOf: scene.TierOf}
	for _, seat := range choice.Seats {
		plan.Seats = append(plan.Seats, occupant(seat))
	}
	if choice.Members != nil {
		plan.Members = new(occupant(*choice.Members))
	}
	for _, candidate := range choice.Candidates {
		if candidate.Viable {
			plan.Viable = append(plan.Viable, occupant(candidate))
		}
	}
	for _, model := range scene.Installed {
		if model.Loaded != (selector.Residence{}) {
			plan.Loaded = append(plan.Loaded, model.Name)
		}
	}
	return plan, nil
}

func occupant(c selector.Candidate) Occupant {
	return Occupant{
		Model: c.Model, Digest: c.Digest, Lineages: c.Lineages, Parameters: c.Parameters, Tier: c.Tier,
		ReadSpeed: c.Speed.Read, WriteSpeed: c.ReplySpeed(), Thinking: c.Thinking, Context: c.Context, Roomy: c.Roomy, Based: c.Based(), AtChance: c.AtChance(),
	}
}

// Hint says how to get a model that could take the seat.
func Hint(situation selector.Situation) string {
	if choice := selector.Choose(situation); len(choice.Seats) == 0 && len(choice.Notes) > 0 &&
		slices.ContainsFunc(choice.Candidates, func(c selector.Candidate) bool { return c.Tier == selector.Unverified }) {
		return strings.Join(choice.Notes, " ") // no download would settle the team's lineage
	}
	if shortage := Shortage(situation); shortage != "" {
		return shortage
	}
	if offer := selector.Suggest(situation); offer != nil {
		return fmt.Sprintf("Run `dissonance setup` to get models that suit this machine, or `ollama pull %s` (%s) for the largest that fits.",
			offer.Model, selector.Bytes(offer.Size))
	}
	if situation.Machine.Unknown {
		return "Set ram and vram under [machine] in settings to what Ollama's machine has free, and run `dissonance setup`."
	}
	return "No model in the catalogue would fit. Free some memory, lower assembly.context or raise assembly.time_budget, and run `dissonance setup`."
}
