package weekly

import (
	"context"
	"fmt"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

const (
	strategist      = "strategist"
	leastReflectors = 2
)

// A member votes. All but the strategist reflect first.
type member struct {
	Name string `json:"name"`
	// Record is an agent's own week. A stand-in has a Duty instead.
	Record string `json:"record,omitempty"`
	Duty   string `json:"duty,omitempty"`
	// Group is the id of the finding whose cases it reads, if there is one for it.
	Group      string          `json:"group,omitempty"`
	Reflection *run.Reflection `json:"reflection,omitempty"`
	// Found is a finding of its own, and Refused says why code did not take one.
	Found   *playbook.Item `json:"found,omitempty"`
	Refused string         `json:"refused,omitempty"`
}

// reflect seats the busiest agents and has each read the week.
func (a *assembly) reflect(ctx context.Context) error {
	roster, err := protocol.Step(ctx, a.Clerk, "roster", func() ([]member, error) { return a.roster(), nil })
	if err != nil {
		return err
	}
	a.members, err = protocol.Step(ctx, a.Clerk, StepReflection, func() ([]member, error) {
		return protocol.Each(ctx, *a.cast.Members, len(roster), func(ctx context.Context, i int) (member, error) {
			return a.reflectAs(ctx, roster[i])
		})
	})
	if err != nil {
		return err
	}
	a.Result.Members.Names, a.Result.Reflections = nil, nil
	for _, m := range a.members {
		a.Result.Members.Names = append(a.Result.Members.Names, m.Name)
		a.takeDiscovery(m)
		if m.Reflection != nil {
			a.Result.Reflections = append(a.Result.Reflections, *m.Reflection)
			a.takeWording(m)
		} else if m.Name != strategist {
			a.Note(m.Name + " gave no valid reflection.")
		}
	}
	return nil
}

// roster takes as many of the busiest agents as the time allows, stand-ins for those missing, and the strategist.
func (a *assembly) roster() []member {
	var roster []member
	seat := func(m member, most int) {
		if len(roster) < most && m.Name != strategist && !slices.ContainsFunc(roster, func(o member) bool { return o.Name == m.Name }) {
			roster = append(roster, m)
		}
	}
	for _, agent := range a.evidence.Retrospective.Agents {
		if record := a.record(agent); record != "" {
			seat(member{Name: agent.Name, Record: record}, a.affordableReflectors())
		}
	}
	seat(engineer(), leastReflectors)
	seat(member{Name: "operator", Duty: "You care that work flows and that little is wasted."}, leastReflectors)
	a.shareOutGroups(roster)
	return append(roster, member{Name: strategist, Duty: "You care about what will still help in a month."})
}

func engineer() member { return member{Name: "engineer", Duty: "You care that the code is right."} }

// affordableReflectors fits the roster to the time budget, from the tokens that each part is seen to take.
func (a *assembly) affordableReflectors() int {
	members := *a.cast.Members
	if !members.Roomy { // a small model's voters differ in nothing but a name
		return leastReflectors
	}
	perMember := 2 * members.Expect(550, 210)
	if perMember == 0 {
		return a.cast.Reflectors
	}
	rest := 2 * members.Expect(4000, 900)
	if len(a.cast.Seats) > 0 {
		rest += 2 * a.cast.Seats[0].Expect(1500, 400)
	}
	return min(max(int((a.cast.Budget-rest)/perMember), leastReflectors), a.cast.Reflectors)
}

func (a *assembly) reflectAs(ctx context.Context, m member) (member, error) {
	if m.Name == strategist {
		return a.discover(ctx, m)
	}
	if m.Group != "" {
		return a.readGroup(ctx, m)
	}
	type reply struct {
		Facts  protocol.Citations `json:"facts"`
		Lesson protocol.Sentence  `json:"lesson"`
	}
	citable := a.whole(a.membersRoom(0)).ids()
	if len(citable) > 1 {
		citable = citable[1:] // the totals are no problem to learn from
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: fmt.Sprintf("%s/%s", StepReflection, m.Name), Role: m.Name, About: m.Name,
		Text: a.toMembers("reflection", view{Member: m}), Cuts: briefCuts, Choices: []protocol.Choice{protocol.Citing(citable)}, Tokens: 100,
	})
	if err != nil {
		return m, protocol.UnlessInvalid(err)
	}
	m.Reflection = &run.Reflection{
		Member: m.Name, Text: string(got.Lesson), Facts: slices.Compact(got.Facts),
		Unsupported: run.Unsupported(a.whole(wholeRoom()).String()+"\n"+m.Record, string(got.Lesson)),
	}
	return m, nil
}
