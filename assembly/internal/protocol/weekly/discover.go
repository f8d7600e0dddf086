package weekly

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// unexplainedFor are the excerpts in which a member may look for a finding of its own. Only a large model does.
func (a *assembly) unexplainedFor(members protocol.Player) []telemetry.Case {
	return slices.DeleteFunc(slices.Clone(a.unexplained), func(c telemetry.Case) bool { return !members.Roomy || members.Withheld && c.Commit == "" })
}

func listCases(cases []telemetry.Case) view {
	var listing strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&listing, "%d. %s\n", i+1, c.Quote)
	}
	return view{Cases: strings.TrimSpace(listing.String())}
}

// discover lets a member bring a finding that no detector has. Code takes it only with three cases
// that are quoted exactly, and a valid check that would have stopped something.
func (a *assembly) discover(ctx context.Context, m member) (member, error) {
	type reply struct {
		Findings []playbook.Discovery `json:"findings"`
	}
	excerpts := a.unexplainedFor(*a.cast.Members)
	if len(excerpts) == 0 {
		return m, nil
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: StepReflection + "/discovery", Role: m.Name, About: "what no detector found",
		Text: a.toMembers("discovery", listCases(excerpts)), Cuts: briefCuts, Tokens: 150,
		Choices: []protocol.Choice{protocol.ListOf[[]playbook.Discovery](0, 1)},
	})
	if err != nil || len(got.Findings) == 0 {
		return m, protocol.UnlessInvalid(err)
	}
	found := got.Findings[0]
	cases, checks, problem := found.Verify(excerpts)
	if problem == nil {
		replay, err := a.cast.Replay(ctx, checks, cases)
		if err != nil {
			return m, err
		}
		m.Found, problem = found.Item(cases, excerpts, checks, replay, a.agenda[0].Drafts[0].Metric)
	}
	if problem != nil {
		m.Refused = run.Printable(problem.Error())
	}
	return m, nil
}

// takeDiscovery puts a member's own finding last in the triad, so that it is heard and displaces little.
func (a *assembly) takeDiscovery(m member) {
	if m.Found != nil {
		a.agenda = slices.Insert(slices.Clone(a.agenda), min(len(a.agenda), triadSize-1), *m.Found)
	} else if m.Refused != "" {
		a.Note("A member brought a finding of its own, which was not taken: " + m.Refused + ".")
	}
}
