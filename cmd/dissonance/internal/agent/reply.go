package agent

import (
	"encoding/json"
	"io"
	"strings"

	"dissonance/cmd/dissonance/internal/term"
)

// Advice is what a hook says without stopping anything.
type advice struct{ toAgent, toPerson string }

// A reply has a message that is shown to the user, and context that is given to the model. It grants no permission.
type reply struct {
	Message string `json:"systemMessage,omitempty"`
	Output  struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// advise answers an event in the client's own way. Cursor and Copilot CLI can tell only the agent.
func (c client) advise(out io.Writer, event string, a advice) error {
	a = advice{term.Clean(a.toAgent), term.Clean(a.toPerson)}
	switch {
	case a == advice{}:
		return nil
	case c.name == cursor:
		return json.NewEncoder(out).Encode(map[string]string{"additional_context": a.throughAgent()})
	case c.name == copilot:
		return json.NewEncoder(out).Encode(map[string]string{"additionalContext": a.throughAgent()})
	}
	r := reply{Message: a.toPerson}
	if a.toAgent != "" {
		r.Output.Event, r.Output.Context = event, a.toAgent
	}
	return json.NewEncoder(out).Encode(r)
}

func (a advice) throughAgent() string {
	if a.toPerson == "" || a.toPerson == a.toAgent {
		return a.toAgent
	}
	return strings.TrimSpace(a.toAgent + "\n\nTell the user: " + a.toPerson)
}

// decide gives the guard's verdict to a client that reads it on standard output. For any other, it returns the denial.
// Some versions of Copilot CLI take an exit code for a mere warning, and Cursor takes silence for a fault.
func (c client) decide(out io.Writer, denial error) error {
	var verdict map[string]string
	switch {
	case c.name == cursor && denial == nil:
		verdict = map[string]string{"permission": "allow"}
	case c.name == cursor:
		reason := "dissonance: " + term.Clean(denial.Error())
		verdict = map[string]string{"permission": "deny", "agent_message": reason, "user_message": reason}
	case c.name == copilot && denial != nil:
		verdict = map[string]string{"permissionDecision": "deny", "permissionDecisionReason": "dissonance: " + term.Clean(denial.Error())}
	default:
		return denial
	}
	if err := json.NewEncoder(out).Encode(verdict); err != nil {
		return denial
	}
	return nil
}
