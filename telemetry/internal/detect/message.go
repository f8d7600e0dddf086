package detect

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/remark"
)

// A message is what a person typed, at its place in a conversation.
type message struct {
	remark.Message
	in conversation.Conversation
	at int
	// afterWork is set if an agent had edited something by then.
	afterWork bool
}

func (m message) step() conversation.Step { return m.in.Steps[m.at] }

func (m message) caseOf(subject, quote string) Case { return stepCase(subject, m.in, m.step(), quote) }

// answer is the steps that the agent took before the person spoke again.
func (m message) answer() []conversation.Step {
	steps := m.in.Steps[m.at+1:]
	if next := slices.IndexFunc(steps, func(step conversation.Step) bool { return step.Kind == conversation.Typed }); next >= 0 {
		return steps[:next]
	}
	return steps
}

// messagesOf gives what people typed, in order of time. It leaves out a message that is sent again, and
// those of programs: data, and long prompts that start alike in several conversations.
func messagesOf(h *history.History) []message {
	return history.Once(h, func() (messages []message) {
		const alike, scripted = 160, 3
		openings := map[string]int{}
		for _, c := range h.Conversations {
			sent, worked := map[string]bool{}, false
			for i, step := range c.Steps {
				worked = worked || step.Kind == conversation.Edit
				opening := step.Text[:min(alike, len(step.Text))]
				if step.Kind != conversation.Typed || remark.Composed(step.Text) || sent[opening] {
					continue
				}
				if sent[opening] = true; !worked {
					openings[opening]++
				}
				messages = append(messages, message{remark.Read(step.Text), c, i, worked})
			}
		}
		messages = slices.DeleteFunc(messages, func(m message) bool { return len(m.Text) >= alike && openings[m.Text[:alike]] >= scripted })
		slices.SortStableFunc(messages, func(a, b message) int { return a.step().Time.Compare(b.step().Time) })
		return messages
	})
}

// messagesIn gives the messages of a window.
func messagesIn(h *history.History, w history.Window) []message {
	all := messagesOf(h)
	since, _ := slices.BinarySearchFunc(all, w, func(m message, w history.Window) int { return m.step().Time.Compare(w.Since) })
	until, _ := slices.BinarySearchFunc(all, w, func(m message, w history.Window) int { return m.step().Time.Compare(w.Until) })
	return all[since:until]
}

// messagesBehind gives the messages that cases of the window under review were made from.
func (s *Survey) messagesBehind(cases []Case) (behind []message) {
	steps := map[string]bool{}
	for _, c := range cases {
		steps[c.Step] = true
	}
	for _, m := range messagesIn(s.History, s.Window) {
		if steps[m.step().ID] {
			behind = append(behind, m)
		}
	}
	return behind
}

// A poll counts the different conversations that speak for each of some names.
type poll map[string]map[string]bool

func (p poll) add(name, conversation string) {
	if p[name] == nil {
		p[name] = map[string]bool{}
	}
	p[name][conversation] = true
}

// agreed gives the names that so many conversations speak for, the commonest first. The empty name is never one.
func (p poll) agreed(least int) []string {
	counts := map[string]int{}
	for name, conversations := range p {
		if len(conversations) >= least {
			counts[name] = len(conversations)
		}
	}
	return count.Commonest(counts, len(counts))
}

// commonSubjects gives the window's subjects that have cases in enough conversations for a finding, the commonest first.
func (s *Survey) commonSubjects() []string {
	subjects := poll{}
	for subject, cases := range s.Now {
		for _, c := range cases {
			subjects.add(subject, c.Conversation)
		}
	}
	return subjects.agreed(s.Min)
}

// costWithoutCure weighs cases that nothing particular can be done about. It grows slowly, so that mere number never leads.
func costWithoutCure(each float64, cases []Case) float64 {
	n := float64(occurrences(cases))
	return min(each*n, costOfCommit*math.Log2(1+n))
}

// spans sets commands or paths as code, in a series.
func spans(items []string, conjunction string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = "`" + item + "`"
	}
	return english.WordSeries(quoted, conjunction)
}

// showable reports whether a path or command can stand whole in a span of code.
func showable(text string) bool {
	_, ok := shell.Join("x", text)
	return ok && !strings.Contains(text, "[redacted") && !strings.Contains(text, "…")
}
