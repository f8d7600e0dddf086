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
	var known, unknown int
	var stranger Use
	for _, use := range s.Team {
		if use.Model == "" || use.Events <= 0 {
			continue
		}
		lineages := Trace(use.Model, s.Installed, s.Named).Lineages
		for _, lineage := range lineages {
			t.shares[lineage] += float64(use.Events)
		}
		if len(lineages) > 0 {
			known += use.Events - use.Cosigned
			continue
		}
		if model, ok := find(use.Model, s.Installed); ok {
			t.models = append(t.models, model)
		}
		if unknown += use.Events; use.Events > stranger.Events {
			stranger = use
		}
	}
	for lineage, events := range t.shares {
		if t.shares[lineage] = events / float64(max(known, 1)); t.shares[lineage] >= avoidFrom {
			t.avoid = append(t.avoid, lineage)
		}
	}
	for _, lineage := range s.Avoid {
		t.avoid = append(t.avoid, Lineage(lineage))
	}
	t.avoid = union(t.avoid, nil)

	share := float64(unknown) / float64(max(known+unknown, 1))
	unplaced := fmt.Sprintf("%.0f%% of the team's work is by models of unknown lineage. %s", 100*share, nameIt(stranger.Model))
	switch stated := len(s.Avoid) > 0; {
	case !stated && known+unknown == 0:
		t.doubt = "No event names a model, so the team's lineage is unknown. " +
			`Name it in settings: avoid = ["anthropic"] under [seat], for example.`
	case !stated && unknown > known:
		t.doubt = unplaced
	case share >= avoidFrom:
		t.remark = unplaced
	}
	return t
}

// nameIt gives the setting that settles a model's lineage.
func nameIt(model string) string {
	return fmt.Sprintf(`Name the lineage in settings: %q = ["its lineage"] under [lineages].`, model)
}

// join adds a member that the user configured: the seat must differ from it as from the team.
func (t *team) join(member Candidate) {
	t.avoid, t.models = union(t.avoid, member.Lineages), append(t.models, member.source)
	if len(member.Lineages) == 0 && t.doubt == "" {
		t.doubt = "The members' model is of unknown lineage. " + nameIt(member.Model)
	}
}

// tier is the one that c would have in the seat.
func (t team) tier(c Candidate) Tier {
	switch {
	case len(common(c.Lineages, t.avoid)) > 0 || slices.ContainsFunc(t.models, c.source.sameWeights):
		return InLineage
	case !c.based || t.doubt != "":
		return Unverified
	default:
		return Independent
	}
}

// use is the share of the team's work by the most used of c's lineages.
func (t team) use(c Candidate) float64 {
	most := 0.0
	for _, lineage := range c.Lineages {
		most = max(most, t.shares[lineage])
	}
	return most
}
