package selector

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const gib = 1 << 30

// installed is a 4-bit chat model of an architecture that shows no lineage.
func installed(name string, billions float64, changes ...func(*Model)) Model {
	model := Model{Name: name, Digest: "digest of " + name, Size: int64(billions * 0.6e9), Facts: Facts{
		Chat: true, Parameters: int64(billions * 1e9), Architecture: "llama",
		Shape: Shape{Layers: 32, KVHeads: []int{8}, HeadWidth: 256, Context: 32768},
	}}
	for _, change := range changes {
		change(&model)
	}
	return model
}

func situation(models ...Model) Situation {
	return Situation{
		Installed: models, Machine: Machine{RAM: Memory{Free: 24 * gib, Total: 32 * gib}, Cores: 16},
		Load: Load{Context: 8192, Slots: 1, KVType: "f16"}, TimeBudget: time.Hour, MinimumTier: RulesOnly,
		Team: []Use{{Model: "claude-opus-4-6", Events: 100}},
	}
}

// seating writes a choice as "seat/tier understudy/tier; members".
func seating(choice Choice) string {
	var seats []string
	for _, seat := range choice.Seats {
		seats = append(seats, fmt.Sprintf("%s/%s", seat.Model, seat.Tier))
	}
	members := "playbook"
	if choice.Members != nil {
		members = choice.Members.Model
	}
	return strings.Join(seats, " ") + "; " + members
}

func TestChoose(t *testing.T) {
	var (
		qwen, smallQwen = installed("qwen3:14b", 14), installed("qwen3:4b", 4)
		llama, gemma    = installed("llama3.1:8b", 8), installed("gemma3:4b", 4.3)
		oss, mystery    = installed("gpt-oss:20b", 20), installed("mystery:latest", 22)
		copyOfQwen      = func(m *Model) { m.Digest = qwen.Digest }
		sharedWeights   = func(m *Model) { m.Weights = "one blob" }
	)
	team := func(uses ...Use) func(*Situation) { return func(s *Situation) { s.Team = uses } }
	for _, c := range []struct {
		name       string
		models     []Model
		change     func(*Situation)
		want, note string
	}{
		{name: "a member model and a foreign one", models: []Model{gemma, llama, qwen, smallQwen},
			want: "qwen3:14b/independent gemma3:4b/independent qwen3:4b/independent llama3.1:8b/in-lineage; llama3.1:8b"},
		{name: "one foreign lineage", models: []Model{smallQwen, qwen},
			want: "qwen3:14b/independent qwen3:4b/independent; playbook"},
		{name: "the members may be of the team's lineage", models: []Model{oss, gemma}, change: team(Use{Model: "gpt-5", Events: 9}),
			want: "gemma3:4b/independent gpt-oss:20b/in-lineage; gpt-oss:20b"},
		{name: "no event names a model", models: []Model{qwen}, change: team(),
			want: "qwen3:14b/unverified; playbook", note: "under [seat]"},
		{name: "settings name the team", models: []Model{qwen}, change: func(s *Situation) { s.Team, s.Avoid = nil, []string{"Claude"} },
			want: "qwen3:14b/independent; playbook"},
		{name: "the team runs on an opaque id", models: []Model{qwen}, change: team(Use{Model: "prod-7", Events: 90}, Use{Model: "claude", Events: 10}),
			want: "qwen3:14b/unverified; playbook", note: `"prod-7" = `},
		{name: "a little of the team is opaque", models: []Model{qwen}, change: team(Use{Model: "prod-7", Events: 10}, Use{Model: "claude", Events: 90}),
			want: "qwen3:14b/independent; playbook", note: "10% of the team's work"},
		{name: "an unknown seat", models: []Model{mystery},
			want: "mystery:latest/unverified; playbook", note: `"mystery:latest" = `},
		{name: "settings name the seat's lineage", models: []Model{mystery},
			change: func(s *Situation) { s.Named = map[string][]string{"mystery": {"acme"}} },
			want:   "mystery:latest/independent; playbook"},
		{name: "a known model goes before a larger unknown one", models: []Model{mystery, gemma},
			want: "gemma3:4b/independent mystery:latest/unverified; playbook"},
		{name: "a tune of an unnamed base", models: []Model{installed("nous-capybara", 7)},
			want: "nous-capybara/unverified; playbook", note: "is built on"},
		{name: "local weights under a hosted model's name", models: []Model{installed("gemini-pro", 7)},
			want: "gemini-pro/unverified; playbook", note: "is built on"},
		{name: "only the team's lineage", models: []Model{oss}, change: team(Use{Model: "gpt-5", Events: 9}),
			want: "gpt-oss:20b/in-lineage; gpt-oss:20b", note: "(OpenAI)"},
		{name: "the least used of the team's lineages", models: []Model{oss, gemma}, change: team(Use{Model: "gpt-5", Events: 80}, Use{Model: "gemini-3", Events: 20}),
			want: "gemma3:4b/in-lineage gpt-oss:20b/in-lineage; gpt-oss:20b", note: "(Google)"},
		{name: "five percent is avoided", models: []Model{qwen, gemma}, change: team(Use{Model: "claude", Events: 95}, Use{Model: "qwen3-max", Events: 5}),
			want: "gemma3:4b/independent qwen3:14b/in-lineage; qwen3:14b"},
		{name: "less is not", models: []Model{qwen}, change: team(Use{Model: "claude", Events: 96}, Use{Model: "qwen3-max", Events: 4}),
			want: "qwen3:14b/independent; playbook"},
		{name: "a configured member's lineage is avoided", models: []Model{qwen, smallQwen, gemma},
			change: func(s *Situation) { s.Member = "Qwen3:4b" },
			want:   "gemma3:4b/independent qwen3:14b/in-lineage qwen3:4b/in-lineage; qwen3:4b"},
		{name: "a configured member of unknown lineage", models: []Model{mystery, gemma},
			change: func(s *Situation) { s.Member = "mystery" },
			want:   "gemma3:4b/unverified mystery:latest/in-lineage; mystery:latest", note: "members' model"},
		{name: "a remote member", models: []Model{oss, gemma}, change: func(s *Situation) { s.RemoteMember = "gpt-5" },
			want: "gemma3:4b/independent gpt-oss:20b/in-lineage; playbook"},
		{name: "a minimum tier", models: []Model{qwen, llama, mystery}, change: func(s *Situation) { s.MinimumTier = Independent },
			want: "qwen3:14b/independent; llama3.1:8b"},
		{name: "nothing reaches the minimum", models: []Model{mystery}, change: func(s *Situation) { s.MinimumTier = Independent },
			want: "; playbook"},
		{name: "the team runs on a renamed copy", models: []Model{qwen, installed("claude-3-5-sonnet:latest", 14, copyOfQwen), gemma},
			change: team(Use{Model: "ollama/claude-3-5-sonnet", Events: 9}),
			want:   "gemma3:4b/independent claude-3-5-sonnet:latest/in-lineage; claude-3-5-sonnet:latest"},
		{name: "a derived model with a misleading name",
			models: []Model{installed("qwen3:8b", 8, sharedWeights), installed("granite:8b", 8, sharedWeights)}, change: team(Use{Model: "qwen3-max", Events: 9}),
			want: "granite:8b/in-lineage qwen3:8b/in-lineage; granite:8b", note: "(Qwen)"},
		{name: "the team runs on the same unknown weights", models: []Model{mystery}, change: team(Use{Model: "mystery", Events: 9}),
			want: "mystery:latest/in-lineage; mystery:latest", note: "same weights"},
		{name: "a distillation that only its metadata discloses", models: []Model{installed("qwen3:9b", 9, func(m *Model) {
			m.Origins = []Origin{{"general.finetune", "Claude-Opus-Distilled"}}
		})}, want: "qwen3:9b/in-lineage; qwen3:9b", note: "(Anthropic)"},
		{name: "the team is known only by its tuner", models: []Model{llama}, change: team(Use{Model: "nousresearch/hermes-4-405b", Events: 9}),
			want: "llama3.1:8b/unverified; playbook", note: "hermes-4-405b"},
		{name: "settings name only a tune", models: []Model{llama}, change: func(s *Situation) {
			s.Team, s.Named = []Use{{Model: "house", Events: 9}}, map[string][]string{"house": {"hermes-4-405b"}}
		}, want: "llama3.1:8b/unverified; playbook", note: `"house" = `},
		{name: "a provider's R1 is DeepSeek's own", models: []Model{qwen},
			change: team(Use{Model: "deepseek/deepseek-r1:free", Events: 1}, Use{Model: "us.deepseek.r1-v1:0", Events: 1}, Use{Model: "deepseek-r1-250528", Events: 1}),
			want:   "qwen3:14b/independent; playbook"},
		{name: "a configured member is known only by its tuner", models: []Model{gemma, installed("nous-capybara", 3)}, change: func(s *Situation) { s.Member = "nous-capybara" },
			want: "gemma3:4b/unverified nous-capybara/in-lineage; nous-capybara", note: "members' model"},
		{name: "members who have spoken do not settle the team", models: []Model{qwen, llama},
			change: func(s *Situation) { s.Team, s.Insiders = nil, []Insider{{Model: llama.Name}} },
			want:   "qwen3:14b/unverified llama3.1:8b/in-lineage; llama3.1:8b", note: "under [seat]"},
		{name: "members who have gone keep their lineage out", models: []Model{qwen, gemma},
			change: func(s *Situation) { s.Insiders = []Insider{{Model: "house", Lineages: []string{"qwen"}}} },
			want:   "gemma3:4b/independent qwen3:14b/in-lineage; qwen3:14b"},
		{name: "an unknown team cannot reach the minimum", models: []Model{qwen}, change: func(s *Situation) { s.Team, s.MinimumTier = nil, Independent },
			want: "; playbook", note: "under [seat]"},
		{name: "specialists take no part", want: "gemma3:4b/independent; playbook", models: []Model{
			gemma, installed("llama-guard3:8b", 8), installed("granite3-guardian:8b", 8), installed("gpt-oss-safeguard:20b", 20),
			installed("llama3.1:8b-text-q4_0", 8), installed("mistral-copy", 7, func(m *Model) { m.Origins = []Origin{{"general.basename", "bespoke-minicheck"}} }),
		}},
		{name: "a chat model may name its base", want: "granite3.3:2b/independent; playbook", models: []Model{
			installed("granite3.3:2b", 2, func(m *Model) { m.Origins = []Origin{{"general.base_model.0.name", "Granite 3.3 2b Base"}} }),
		}},
		{name: "a large slow model gets no extra room, and needs no extra time", want: "qwen3:14b/independent; playbook",
			models: []Model{installed("qwen3:14b", 14, func(m *Model) { m.Measured = Speed{Read: 1, Write: 0.7} })}},
		{name: "what is not viable", want: "; playbook", models: []Model{
			installed("llama3.3:70b", 70),
			installed("kimi-k2", 1, func(m *Model) { m.Cloud = true }),
			installed("qwen3-embedding", 1, func(m *Model) { m.Chat = false }),
			installed("gemma3:1b", 1, func(m *Model) { m.Unreadable = "500" }),
			installed("phi", 1, func(m *Model) { m.Shape.Context = 2048 }),
			installed("mistral", 7, func(m *Model) { m.Measured = Speed{Read: 1, Write: 0.1} }),
		}},
		{name: "the members get the time that the seat leaves", models: []Model{
			installed("qwen3:4b", 4, func(m *Model) { m.Measured = Speed{Read: 1, Write: 1} }),
			installed("llama3.2:3b", 3, func(m *Model) { m.Measured = Speed{Read: 2, Write: 2} }),
			installed("gemma3:1b", 1),
		}, want: "qwen3:4b/independent llama3.2:3b/independent gemma3:1b/in-lineage; gemma3:1b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := situation(c.models...)
			if c.change != nil {
				c.change(&s)
			}
			choice := Choose(s)
			if got := seating(choice); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if notes := strings.Join(choice.Notes, "\n"); !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
				t.Errorf("the notes are %q, want %q", notes, c.note)
			}
			for _, candidate := range choice.Candidates {
				if candidate.Reason == "" {
					t.Errorf("%s has no reason", candidate.Model)
				}
			}
		})
	}
}

func TestAModelIsToldWhyItDoesNotPlayTheMembers(t *testing.T) {
	slow := func(m *Model) { m.Measured = Speed{Read: 1, Write: 1} }
	got := Choose(situation(installed("qwen3:4b", 4, slow), installed("llama3.2:3b", 3, slow))).Candidates[1].Reason
	if want := "as the members it would take 92 min, and the seat leaves 28 min"; !strings.Contains(got, want) {
		t.Errorf("the reason is %q, without %q", got, want)
	}
}

func TestOnlyAModelThatSpeedKeepsFromARoleIsTimedAnew(t *testing.T) {
	at := func(rate float64) func(*Model) { return func(m *Model) { m.Measured = Speed{Read: rate, Write: rate} } }
	s := situation(installed("gpt-oss:20b", 20, at(50)), installed("qwen3:30b", 30, at(0.1)), installed("mistral:7b", 7, at(1)),
		installed("gemma3:4b", 4, at(50)), installed("smollm2:1.7b", 1.7, at(0.1)))
	var got []string
	for _, c := range Choose(s).Candidates {
		if c.Retime {
			got = append(got, c.Model)
		}
	}
	if want := "[qwen3:30b mistral:7b]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
