package selector

import (
	"strings"
	"testing"
	"time"
)

func nameOf(c *Candidate) string {
	if c == nil {
		return "-"
	}
	return c.Model
}

func TestSuggestAndPropose(t *testing.T) {
	failed := installed("mistral:15b", 15)
	failed.Audition = &Audition{}
	for _, c := range []struct {
		name            string
		ram, vram, disk int64
		team            string
		models          []Model
		want            string // the suggestion, then the proposed seat and members
	}{
		{"a small laptop", 5, 0, 100, "claude", nil, "qwen3:4b-instruct qwen3:4b-instruct phi4-mini"},
		{"a laptop", 12, 0, 100, "claude", nil, "qwen3:14b qwen3:14b phi4:14b"},
		{"a workstation", 120, 79, 900, "claude", nil, "qwen3:235b-instruct qwen3:32b gemma3:27b"},
		{"a team on Qwen", 12, 0, 100, "qwen3-max", nil, "phi4:14b phi4:14b gemma3:12b"},
		{"a full disk", 12, 0, 3, "claude", nil, "qwen3:14b granite3.3:2b qwen3:1.7b"},
		{"no room for Qwen3", 1, 0, 100, "claude", nil, "gemma3:1b gemma3:1b -"},
		{"room only for the least Qwen3", 2, 0, 100, "claude", nil, "qwen3:0.6b gemma3:1b qwen3:0.6b"},
		{"a good seat is kept", 12, 0, 100, "claude", []Model{installed("mistral:15b", 15)}, "- - qwen3:14b"},
		{"a small one moves to the members", 12, 0, 100, "claude", []Model{installed("gemma3:1b", 1)}, "qwen3:14b qwen3:14b -"},
		{"a seat that failed its audition is replaced", 12, 0, 100, "claude", []Model{failed}, "qwen3:14b qwen3:14b -"},
		{"both places are filled", 12, 0, 100, "claude", []Model{installed("gemma3:1b", 1), installed("qwen3:14b", 14.8)}, "- - -"},
	} {
		s := situation(c.models...)
		s.Team = []Use{{Model: c.team, Events: 1}}
		s.Machine = Machine{RAM: Memory{Free: c.ram * gib}, VRAM: Memory{Free: c.vram * gib}, Cores: 8}
		seat, members := Propose(s, c.disk*gib)
		if got := nameOf(Suggest(s)) + " " + nameOf(seat) + " " + nameOf(members); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		if seat == nil || members == nil {
			continue
		}
		s.Installed = []Model{members.source, seat.source}
		if choice := Choose(s); choice.Seats[0].Model != seat.Model || choice.Seats[0].Tier != Independent || nameOf(choice.Members) != members.Model {
			t.Errorf("%s: once pulled, they sit as %s", c.name, seating(choice))
		}
	}
}

func TestThinkingCountsInTheTimeBudget(t *testing.T) {
	for thinking, viable := range map[Thinking]bool{{Can: true}: true, {Can: true, Must: true, Level: "low"}: true, {Can: true, Must: true}: false} {
		s := situation(installed("qwen3:4b", 4, func(m *Model) { m.Thinking, m.Measured = thinking, Speed{Read: 100, Write: 2} }))
		s.TimeBudget = 15 * time.Minute
		if c := Choose(s).Candidates[0]; c.Viable != viable || !viable && !strings.HasPrefix(c.Reason, "always thinks first, so it would take 24 min") {
			t.Errorf("%+v: %s", thinking, c.Reason)
		}
	}
}
