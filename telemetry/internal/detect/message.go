package detect

import (
	"slices"

	"dissonance/telemetry/internal/conversation"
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
// those of programs: data, and long prompts that open several conversations alike.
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
				sent[opening] = true
				if len(sent) == 1 && !slices.ContainsFunc(c.Steps[:i], isCommand) {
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

func isCommand(step conversation.Step) bool { return step.Kind == conversation.Command }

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
