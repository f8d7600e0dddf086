package playbook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

// discovered is the id of a finding that a member brought.
const discovered = "M1"

// A Discovery is a finding as a member brings it. Nothing in it is believed until it is verified.
type Discovery struct {
	Cases []struct {
		Number int    `json:"number"`
		Quote  string `json:"quote"`
	} `json:"cases"`
	Question string `json:"question"`
	Title    string `json:"title"`
	Rule     string `json:"rule"`
	// Check is the text of one table of the project's file of checks.
	Check string `json:"check"`
}

// Verify gives the excerpts that the discovery quotes word for word, and its check.
func (d Discovery) Verify(excerpts []telemetry.Case) (cases []telemetry.Case, list []telemetry.Check, err error) {
	places := map[string]bool{}
	for i, c := range excerpts {
		for _, cited := range d.Cases {
			if cited.Number == i+1 && len(strings.Fields(cited.Quote)) > 1 && strings.Contains(c.Quote, cited.Quote) {
				c.Finding, places[c.Conversation+c.Commit] = discovered, true
				cases = append(cases, c)
				break
			}
		}
	}
	if len(places) < fewCases {
		return nil, nil, fmt.Errorf("it quotes %d different conversations or commits word for word, and needs %d", len(places), fewCases)
	}
	if list, err = checks.Parse([]byte("[[check]]\n" + strings.TrimPrefix(strings.TrimSpace(d.Check), "[[check]]"))); err != nil || len(list) != 1 {
		return nil, nil, errors.New("its check is not one valid check")
	}
	list[0].ID, list[0].Mode, list[0].Rule = "", "", ""
	list[0] = list[0].WithID()
	slices.SortStableFunc(cases, func(a, b telemetry.Case) int { return a.Time.Compare(b.Time) })
	return cases, list, nil
}

// Item makes a verified discovery an item of the agenda, to be measured by its check. The excerpts that it left out serve as decoys.
func (d Discovery) Item(cases, excerpts []telemetry.Case, list []telemetry.Check, replay telemetry.Replay, period run.Metric) (*Item, error) {
	const decoys = 4
	stops := replay.Windows[len(replay.Windows)-1].Stops
	signal := telemetry.Signal{
		ID: discovered, Kind: telemetry.BrokenCheck, Subject: list[0].ID, Count: len(cases), Cases: cases, Question: telemetry.Excerpt(d.Question, 200),
		Summary: fmt.Sprintf("A member found this in %d cases that no detector had. Code verified their quotations.", len(cases)),
		Metric:  telemetry.Metric{Kind: telemetry.BrokenCheck, Subject: list[0].ID, Name: "stops of its check", Value: stops},
	}
	for _, c := range cases {
		example := telemetry.Example{Ref: c.Label(), Time: c.Time, Text: c.Quote, Conversation: c.Conversation}
		signal.Examples = append(signal.Examples, example)
	}
	for _, c := range excerpts {
		cited := slices.ContainsFunc(cases, func(other telemetry.Case) bool { return other.Quote == c.Quote })
		if !cited && len(signal.Decoys) < decoys && (c.Commit == "") == (cases[0].Commit == "") {
			signal.Decoys = append(signal.Decoys, c.Quote)
		}
	}
	draft := newDraft(signal, "discovered", run.Metric{WindowDays: period.WindowDays, ReviewDays: period.ReviewDays}, 0.5)
	draft.Title, draft.Change = telemetry.Excerpt(run.Printable(d.Title), 90), telemetry.Excerpt(run.Printable(d.Rule), longestRule)
	draft.Checks, draft.Replay, draft.Particular = list, listed(replay), true
	draft.Weakness = run.Objection{
		Kind: run.WeakEvidence, Text: "A model picked these cases from a sample of the window, and no detector counts them.",
		Check: "Read the cases, and the stops of its check.",
	}
	switch {
	case stops == 0:
		return nil, errors.New("its check stopped nothing in this window, so it cannot be measured")
	case draft.Title == "" || draft.Change == "" || draft.quotesSomeone(draft.Change):
		return nil, errors.New("its rule is empty, or quotes a person")
	}
	return &Item{Signal: signal, Drafts: []Draft{draft}}, nil
}
