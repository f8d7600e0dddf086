package selector

import (
	"fmt"
	"slices"
)

// avoidFrom is the share of the team's known work from which a lineage is avoided.
const avoidFrom = 0.05

// Use is how many of the window's events name a model.
type Use struct {
	Model  string
	Events int
	// Cosigned are those of them that another model has too, and that a total must not count again.
	Cosigned int
}

// An Insider is a model on the members' side of a run.
type Insider struct {
	Model string
	// Lineages are those that it had when it spoke, which hold even if it has been removed since.
	Lineages []string
}

// A team is everyone that the seat must be independent of.
type team struct {
	avoid []string
	// shares holds each lineage's part of the events whose model is known.
	shares map[string]float64
	// models are the installed models that the team's agents run on.
	models []Model
	// doubt says why no seat can be called independent, and remark what was left out of the shares.
	doubt, remark string
}

func (s Situation) team() team {
	t := team{shares: map[string]float64{}, avoid: []string{}}
	var known, placed, unknown int
	var stranger Use
	for _, use := range s.Team {
		if use.Model == "" || use.Events <= 0 {
			continue
		}
		ancestry := Trace(use.Model, s.Installed, s.Named)
		for _, lineage := range ancestry.Lineages {
			t.shares[lineage] += float64(use.Events)
		}
		if len(ancestry.Lineages) > 0 {
			known += use.Events - use.Cosigned
		}
		if ancestry.Based() { // a tuner's name alone could hide any base
			placed += use.Events - use.Cosigned
			continue
		}
		if model, ok := find(use.Model, s.Installed); ok {
			t.models = append(t.models, model)
		}
		unknown += use.Events
		if use.Events > stranger.Events {
			stranger = use
		}
	}
	for lineage, events := range t.shares {
		t.shares[lineage] = events / float64(max(known, 1))
		if t.shares[lineage] >= avoidFrom {
			t.avoid = append(t.avoid, lineage)
		}
	}
	t.avoid = union(t.avoid, Lineages(s.Avoid...))

	share := float64(unknown) / float64(max(placed+unknown, 1))
	unplaced := fmt.Sprintf("%.0f%% of the team's work is by models of unknown lineage or base. %s", 100*share, nameIt(stranger.Model))
	switch stated := len(s.Avoid) > 0; {
	case !stated && placed+unknown == 0:
		t.doubt = "No event names a model, so the team's lineage is unknown. " +
			`Name it in settings: avoid = ["anthropic"] under [seat], for example.`
	case !stated && unknown > placed:
		t.doubt = unplaced
	case share >= avoidFrom:
		t.remark = unplaced
	}
	for _, insider := range append([]Insider{{Model: s.Member}, {Model: s.RemoteMember}}, s.Insiders...) {
		if insider.Model != "" {
			t.join(insider, s)
		}
	}
	return t
}

// nameIt gives the setting that settles a model's lineage.
func nameIt(model string) string {
	return fmt.Sprintf(`Name the lineage in settings: %q = ["its lineage"] under [lineages].`, model)
}

// join adds a model that takes the members' side: the seat must differ from it as from the team.
func (t *team) join(insider Insider, s Situation) {
	ancestry := Trace(insider.Model, s.Installed, s.Named)
	t.avoid = union(t.avoid, slices.Concat(ancestry.Lineages, insider.Lineages))
	if model, ok := find(insider.Model, s.Installed); ok {
		t.models = append(t.models, model)
	}
	if !ancestry.Based() && len(insider.Lineages) <= len(ancestry.Lineages) && t.doubt == "" {
		t.doubt = "The members' model is of unknown lineage or base. " + nameIt(insider.Model)
	}
}

// tier is the one that c would have in the seat.
func (t team) tier(c Candidate) Tier {
	switch {
	case len(common(c.Lineages, t.avoid)) > 0 || slices.ContainsFunc(t.models, c.source.sameWeights):
		return InLineage
	case !c.Based() || t.doubt != "":
		return Unverified
	default:
		return Independent
	}
}

// TierOf is the tier that a model which a provider serves would have in the seat.
func (s Situation) TierOf(name string) Tier {
	ancestry := Trace(name, s.Installed, s.Named)
	model, _ := find(name, s.Installed)
	return s.team().tier(Candidate{Lineages: ancestry.Lineages, footing: ancestry.footing, source: model})
}

// use is the share of the team's work by the most used of c's lineages.
func (t team) use(c Candidate) float64 {
	most := 0.0
	for _, lineage := range c.Lineages {
		most = max(most, t.shares[lineage])
	}
	return most
}
