package detect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

// longestExample is the most characters of an example's text.
const longestExample = 200

// A Case is one commit or one step of a conversation that shows a trouble.
type Case struct {
	// Subject is what it is filed under: a file, a term, a command. It is empty where a kind has one finding at most.
	Subject string
	Time    time.Time
	Source  string
	// Quote is exact: all or part of the commit's message or diff, or of the step's text.
	Quote string
	// Context is what else it takes to judge the quotation, in a few words, such as a commit's subject beside a line of its diff.
	Context string
	// Commit is set for a commit, and Conversation and Step, the step's id, for a step.
	Commit             *history.Commit
	Conversation, Step string
	// Events are those that it is made of, its own first. A step need not have any.
	Events []*history.Event
	// Repairs are the commits that a commit mends or catches up with, where they are known.
	Repairs []*history.Commit
	// Companions counts the further events that it used up, which are no other work.
	Companions int
	// Confirmed is set by the driver where a person has called the case right.
	Confirmed bool
}

func commitCase(subject string, k *history.Commit) Case {
	return Case{Subject: subject, Time: k.Time, Source: k.Source, Quote: k.Title(), Commit: k, Events: []*history.Event{&k.Event}}
}

// eventCase is a tool call or a verdict. A call's step, where it was kept, has the call's id.
func eventCase(subject string, e *history.Event, quote string) Case {
	c := Case{Subject: subject, Time: e.Time, Source: e.Source, Quote: quote, Conversation: e.Conversation, Events: []*history.Event{e}}
	if e.Conversation != "" {
		c.Step = e.ID
	}
	return c
}

func stepCase(subject string, c conversation.Conversation, step conversation.Step, quote string) Case {
	return Case{Subject: subject, Time: step.Time, Source: c.Source, Quote: quote, Conversation: c.ID, Step: step.ID}
}

// ID is that of the case's own event or step.
func (c Case) ID() string {
	if len(c.Events) > 0 {
		return c.Events[0].ID
	}
	return c.Step
}

// occurrences counts the different conversations, commits and other events that cases are from.
func occurrences(cases []Case) int {
	seen := map[string]bool{}
	for _, c := range cases {
		seen[cmp.Or(c.Conversation, c.ID())] = true
	}
	return len(seen)
}

// quotations shows the first case of each conversation or commit, the shortest first: those read best out of context.
func quotations(cases []Case) (examples []Example) {
	const tooShort = 12
	seen := map[string]bool{}
	for _, c := range slices.SortedStableFunc(slices.Values(cases), func(a, b Case) int { return max(len(a.Quote), tooShort) - max(len(b.Quote), tooShort) }) {
		if from, quote := cmp.Or(c.Conversation, c.ID()), strings.ToLower(c.Quote); !seen[from] && !seen[quote] && len(examples) < maxExamples {
			seen[from], seen[quote] = true, true
			examples = append(examples, c.example(c.Quote))
		}
	}
	return examples
}

// An Example is one case of a finding, or a quotation, as a report shows it.
type Example struct {
	Ref   string
	Time  time.Time
	Agent string
	Text  string
	// Conversation is set where the text is from a conversation's steps.
	Conversation string
}

func example(e *history.Event, text string) Example {
	return Example{Ref: e.Label(), Time: e.Time, Agent: e.Agent, Text: redact.Clip(text, longestExample)}
}

// example shows the case under its commit's or its conversation's short name.
func (c Case) example(text string) Example {
	if len(c.Events) > 0 {
		return example(c.Events[0], text)
	}
	return Example{Ref: conversation.Label(c.Conversation), Time: c.Time, Text: redact.Clip(text, longestExample), Conversation: c.Conversation}
}

// subjectExamples quotes the first commits whose subjects differ.
func subjectExamples(commits []*history.Commit) []Example {
	var examples []Example
	seen := map[string]bool{}
	for _, k := range commits {
		if key := history.ChangeKey(k.Title()); !seen[key] && len(examples) < maxExamples {
			seen[key] = true
			examples = append(examples, example(&k.Event, k.Title()))
		}
	}
	return examples
}

func commitsOf(cases []Case) []*history.Commit {
	commits := make([]*history.Commit, len(cases))
	for i, c := range cases {
		commits[i] = c.Commit
	}
	return commits
}
