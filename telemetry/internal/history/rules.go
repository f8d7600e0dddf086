package history

import "dissonance/telemetry/internal/rules"

// Rules reads the project's written rules, and judges them on the history.
func (h *History) Rules() *rules.Reader {
	return Once(h, func() *rules.Reader { return rules.NewReader(h.States, h.Conversations, h.Evaluator()) })
}
