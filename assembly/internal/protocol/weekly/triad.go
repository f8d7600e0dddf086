package weekly

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

type draftLetter string

// noDraft lets the strategist propose fewer packages rather than pad.
const noDraft draftLetter = "none"

// propose has the strategist make a package of each item in turn, until there are three.
func (a *assembly) propose(ctx context.Context) (err error) {
	a.proposals, err = protocol.Step(ctx, a.Clerk, StepTriad, func() ([]playbook.Proposal, error) {
		if a.cast.Members == nil {
			return playbook.FirstChoices(a.before()), nil
		}
		var triad []playbook.Proposal
		for _, item := range a.before() {
			if len(triad) == triadSize {
				break
			}
			p, err := a.draft(ctx, item, triad)
			if err != nil {
				return nil, err
			}
			if p != nil {
				p.Number = len(triad) + 1
				triad = append(triad, *p)
			}
		}
		return triad, nil
	})
	a.dropRefuted(true)
	return err
}

// dropRefuted takes from the vote each package that only repeats a written rule, or contradicts one. With refill, the next on the agenda takes its place.
func (a *assembly) dropRefuted(refill bool) {
	for i := 0; i < len(a.proposals); i++ {
		if p := &a.proposals[i]; p.Unvoted == "" && p.Refuted(a.evidence) {
			p.Unvoted = "a built-in check refutes it."
			if refill {
				a.proposals = playbook.WithNext(a.proposals, a.agenda)
			}
		}
	}
}

// before returns the items that are put to the strategist. Only a large model is shown the reserves.
func (a *assembly) before() []playbook.Item {
	if a.cast.Members != nil && a.cast.Members.Roomy {
		return a.agenda
	}
	return a.agenda[:min(len(a.agenda), triadSize)]
}

// draft returns the strategist's package for an item, or nil if it proposes none.
//
// A small model turns specific text into general advice when it rewrites it, and misstates the
// problem. So it only chooses among the drafts, and a large one also puts them in its own words.
func (a *assembly) draft(ctx context.Context, item playbook.Item, triad []playbook.Proposal) (*playbook.Proposal, error) {
	drafts := item.Drafts
	letters, listing := letter(drafts)
	v := view{Signal: item.Signal, Drafts: listing, Reflections: a.reflectionsOn(item.Signal.ID), MayPass: a.mayDismiss(item) && len(triad) > 0}
	if a.cast.Members.Roomy {
		v.Others = titlesOf(triad)
	}
	if v.MayPass {
		letters = append(letters, noDraft)
	}
	if len(letters) == 1 && !a.cast.Members.Roomy { // there is nothing to choose
		return &playbook.Proposal{Draft: drafts[0], Signal: item.Signal}, nil
	}
	got, err := a.askForDraft(ctx, v, letters)
	if err != nil || got.Draft == noDraft {
		return nil, err
	}
	p := &playbook.Proposal{Draft: drafts[slices.Index(letters, got.Draft)], Signal: item.Signal}
	p.Problem = cmp.Or(string(got.Problem), p.Problem)
	if change := string(got.Change); p.Rewordable() && p.KeptBy(change) &&
		!slices.ContainsFunc(triad, func(other playbook.Proposal) bool { return playbook.Repeats(change, other.Change) }) {
		p.Title, p.Change = strings.TrimSuffix(string(got.Title), "."), change
	}
	if a.cast.Members.Roomy {
		p.Unsupported = a.unsupported(*p, nil, p.Title, p.Problem, p.Change)
	}
	return p, nil
}

// mayDismiss lets a small model pass over a signal only if the built-in checks doubt it too.
func (a *assembly) mayDismiss(item playbook.Item) bool {
	return a.cast.Members.Roomy || item.Doubtful()
}

type rewrittenDraft struct {
	Problem protocol.Sentence `json:"problem"`
	Draft   draftLetter       `json:"draft"`
	Title   protocol.Sentence `json:"title"`
	Change  protocol.Passage  `json:"change"`
}

func (a *assembly) askForDraft(ctx context.Context, v view, letters []draftLetter) (rewrittenDraft, error) {
	key, about, text := StepTriad+"/"+v.Signal.ID, "a package for "+v.Signal.ID, a.toMembers("triad", v)
	if a.cast.Members.Roomy {
		return protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[rewrittenDraft]{
			Key: key + "/rewritten", Role: strategist, About: about, Text: text, Cuts: briefCuts, Choices: []protocol.Choice{protocol.OneOf(letters...)}, Tokens: 110,
		})
	}
	type chosenDraft struct {
		Draft draftLetter `json:"draft"`
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[chosenDraft]{
		Key: key, Role: strategist, About: about, Text: text, Cuts: briefCuts, Choices: []protocol.Choice{protocol.OneOf(letters...)}, Tokens: 110,
	})
	return rewrittenDraft{Draft: got.Draft}, err
}

func letter(drafts []playbook.Draft) (letters []draftLetter, listing string) {
	var lines []string
	for i, draft := range drafts {
		letters = append(letters, draftLetter(rune('A'+i)))
		lines = append(lines, fmt.Sprintf("%s. %s: %s", letters[i], draft.Title, draft.Change))
	}
	return letters, strings.Join(lines, "\n")
}

// reflectionsOn lists what members said of a fact, without their names: the strategist's words reach the seat.
func (a *assembly) reflectionsOn(id string) string {
	var lines []string
	for _, m := range a.members {
		if r := m.Reflection; r != nil && slices.Contains(r.Facts, id) && (a.cast.Members.Roomy || len(lines) < 2) {
			lines = append(lines, "- "+run.Mark(r.Text, r.Unsupported))
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// beside returns the other packages that a model is told of. A small one confuses
// them with the one before it, so it hears only of those that rest on the same events.
func (a *assembly) beside(player protocol.Player, p playbook.Proposal) []playbook.Proposal {
	return slices.DeleteFunc(slices.Clone(a.proposals), func(other playbook.Proposal) bool {
		return other.Number == p.Number || !player.Roomy && !p.LinkedTo(other)
	})
}

func titlesOf(proposals []playbook.Proposal) string {
	var lines []string
	for _, p := range proposals {
		lines = append(lines, fmt.Sprintf("%d. %s (%s)", p.Number, p.Title, p.Signal.ID))
	}
	return strings.Join(lines, "\n")
}

// describe is a package as every model reads it. It does not say who wrote it.
func describe(p playbook.Proposal) string {
	return fmt.Sprintf("Package %d, for %s: %s\n%s", p.Number, p.Signal.ID, p.Title, run.Mark(p.Change, p.Unsupported))
}
