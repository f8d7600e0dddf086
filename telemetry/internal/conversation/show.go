package conversation

import (
	"cmp"
	"strings"
)

// Label is a conversation's short name in a report.
func Label(id string) string {
	const short = 8
	return string([]rune(id)[:min(len([]rune(id)), short)])
}

// Doer says in a word who spoke, or what the agent did.
func (s Step) Doer() string {
	return map[Kind]string{Typed: "person", Reply: "agent", Command: "ran", Read: "read", Edit: "edited", Call: "called"}[s.Kind]
}

// Matter is what was said or run, or the path or tool that was used.
func (s Step) Matter() string { return cmp.Or(s.Text, s.Path, s.Tool) }

// Went says how a step went wrong. It is empty if it did not.
func (s Step) Went() string {
	switch s.Outcome {
	case Failed:
		return strings.TrimSuffix("failed: "+s.Failure, ": ")
	case Rejected:
		return "rejected"
	}
	return ""
}
