package weekly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// A group is so many of a finding's cases, of so many characters each.
const groupSize, longestInGroup = 5, 140

// groups are the findings whose cases members may read: first those that still need a rule. A small
// model is trusted to word only what people asked for, since of commits it makes advice for any team.
func (a *assembly) groups() []playbook.Item {
	members := a.cast.Members
	wordable := slices.DeleteFunc(slices.Clone(a.unworded), func(item playbook.Item) bool { return !members.Roomy && !quotesTalk(item.Signal) })
	return slices.DeleteFunc(slices.Concat(wordable, a.before()), func(item playbook.Item) bool {
		return item.Signal.Question == "" || members.Withheld && quotesTalk(item.Signal) || len(groupOf(item)) == 0
	})
}

// shareOutGroups gives each member a different finding, one of its own record where it has one.
func (a *assembly) shareOutGroups(roster []member) {
	left := a.groups()
	for m := range roster {
		if len(left) == 0 {
			return
		}
		i := max(0, slices.IndexFunc(left, func(item playbook.Item) bool {
			return len(item.Signal.Agents) == 0 || slices.Contains(item.Signal.Agents, roster[m].Name)
		}))
		roster[m].Group = left[i].Signal.ID
		left = slices.Delete(left, i, i+1)
	}
}

func groupOf(item playbook.Item) (quotes []string) {
	for _, c := range item.Drafts[0].Cases {
		quote := telemetry.Excerpt(c.Quote, longestInGroup)
		if c.Finding == item.Signal.ID && len(quotes) < groupSize && quote != "" && !slices.Contains(quotes, quote) {
			quotes = append(quotes, quote)
		}
	}
	return quotes
}

func (a *assembly) itemOf(id string) playbook.Item {
	all := slices.Concat(a.unworded, a.agenda)
	return all[slices.IndexFunc(all, func(item playbook.Item) bool { return item.Signal.ID == id })]
}

// reading is what a member has before it when it reflects.
func (a *assembly) reading(m member) view {
	if m.Group == "" {
		return view{Member: m}
	}
	item := a.itemOf(m.Group)
	return view{Member: m, Signal: item.Signal, Cases: "- " + strings.Join(groupOf(item), "\n- ")}
}

// readGroup has a member tell trouble from routine in its group, and word a rule. A small model picks its quotation, and a large one's is verified.
func (a *assembly) readGroup(ctx context.Context, m member) (member, error) {
	type quotation string
	type verdict string
	type reply struct {
		Quote   quotation         `json:"quote"`
		Verdict verdict           `json:"verdict"`
		Lesson  protocol.Sentence `json:"lesson"`
	}
	item := a.itemOf(m.Group)
	if a.cast.Members.Withheld && quotesTalk(item.Signal) { // the run was resumed with a member that is off this machine
		return m, nil
	}
	var quotes []quotation
	for _, quote := range groupOf(item) {
		quotes = append(quotes, quotation(quote))
	}
	choices := []protocol.Choice{protocol.OneOf[verdict]("trouble", "routine")}
	if !a.cast.Members.Roomy {
		choices = append(choices, protocol.OneOf(quotes...))
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: fmt.Sprintf("%s/%s", StepReflection, m.Name), Role: m.Name, About: m.Name + ", on " + m.Group,
		Text: a.toMembers("reflection", a.reading(m)), Cuts: briefCuts, Choices: choices, Tokens: 160,
		Check: func(got reply) error {
			if got.Quote == "" || !slices.ContainsFunc(quotes, func(q quotation) bool { return strings.Contains(string(q), string(got.Quote)) }) {
				return errors.New("the quotation is not word for word from one of the cases")
			}
			return nil
		},
	})
	if err != nil {
		return m, protocol.UnlessInvalid(err)
	}
	m.Reflection = &run.Reflection{
		Member: m.Name, Text: string(got.Lesson), Facts: []string{m.Group}, Routine: got.Verdict == "routine", Quote: string(got.Quote),
		Unsupported: run.Unsupported(a.whole(wholeRoom()).String()+"\n"+m.Record+"\n"+a.reading(m).Cases, string(got.Lesson)),
	}
	return m, nil
}

// takeWording puts a finding that had no cure on the agenda, at its rank, if the member found trouble in it and worded a rule that code accepts.
func (a *assembly) takeWording(m member) {
	i := slices.IndexFunc(a.unworded, func(item playbook.Item) bool { return item.Signal.ID == m.Group })
	if i < 0 || m.Reflection.Routine || len(m.Reflection.Unsupported) > 0 {
		return
	}
	item, sound := a.unworded[i].Worded(m.Reflection.Text)
	if !sound {
		return
	}
	rank := func(item playbook.Item) int {
		return slices.IndexFunc(a.evidence.Retrospective.Signals, func(s telemetry.Signal) bool { return s.ID == item.Signal.ID })
	}
	at := slices.IndexFunc(a.agenda, func(other playbook.Item) bool { return rank(other) > rank(item) })
	if at < 0 {
		at = len(a.agenda)
	}
	a.agenda = slices.Insert(slices.Clone(a.agenda), at, item)
}
