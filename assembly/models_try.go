package assembly

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/internal/seating"
	"dissonance/selector"
)

const (
	// tryTimeout leaves a large model time to load from a slow disk.
	tryTimeout = 10 * time.Minute
	tryPrompt  = `A team made 40 commits this week and reverted 9 of them. Say whether that is few or many, ` +
		`and whether to look into it. Reply with JSON only, like {"reverts": "few", "next": "leave it"}.`
	trySchema = `{"type": "object", "required": ["reverts", "next"], "additionalProperties": false, "properties": {
		"reverts": {"type": "string", "enum": ["few", "many"]},
		"next": {"type": "string", "enum": ["leave it", "look into it"]}}}`
)

// Try loads a model of the roster as a run would, and asks it one small question with a schema.
// It keeps the speed for later time budgets, in place of any that ruled the model out, and
// unloads the model unless it was loaded before.
func (m *Models) Try(ctx context.Context, roster Roster, name string) (selector.Speed, error) {
	i := slices.IndexFunc(roster.scene.Installed, func(model selector.Model) bool { return model.Name == name })
	if i < 0 {
		return selector.Speed{}, fmt.Errorf("%s is not installed", name)
	}
	model, client := roster.scene.Installed[i], llm.NewOllama(m.server.URL)
	if model.Loaded == (selector.Residence{}) {
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			_ = client.Unload(ctx, name) // failing that, Ollama unloads it after some minutes
		}()
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request := llm.Request{
		Model: name, Prompt: tryPrompt, Schema: json.RawMessage(trySchema), Seed: 1, Context: roster.Context, MaxTokens: 100,
	}
	thinking := request.Thinking(model.Thinking.Level, llm.ThinkingRoom)
	if !model.Thinking.Can {
		thinking.MaxTokens = 1500
	} else if model.Thinking.Must {
		request = thinking
	}
	reply, err := tryOnce(ctx, client, request)
	if kind := llm.KindOf(err); !request.MayThink && (kind == llm.Empty || kind == llm.CutOff || err != nil && kind == "") {
		reply, err = tryOnce(ctx, client, thinking) // some models keep to a schema only if left to think
	}
	if err != nil {
		return selector.Speed{}, err
	}
	speed := selector.Speed{Read: perSecond(reply.PromptTokens, reply.Read), Write: perSecond(reply.OutputTokens, reply.Write)}
	key := seating.SpeedKey(m.server.URL, model.Digest)
	if slices.ContainsFunc(roster.Candidates, func(c selector.Candidate) bool { return c.Model == name && c.Retime }) {
		if err := seating.ForgetSpeed(ctx, m.board, key); err != nil {
			return speed, err
		}
	}
	return speed, seating.RecordSpeed(ctx, m.board, key, reply.PromptTokens, reply.Read, reply.OutputTokens, reply.Write)
}

func tryOnce(ctx context.Context, client *llm.Ollama, request llm.Request) (llm.Reply, error) {
	reply, err := client.Chat(ctx, request, nil)
	if err != nil {
		return reply, err
	}
	var answer struct{ Reverts string }
	if err := json.Unmarshal([]byte(reply.Content), &answer); err != nil || answer.Reverts != "few" && answer.Reverts != "many" {
		return reply, fmt.Errorf("the reply does not keep to the schema: %.80q", reply.Content)
	}
	return reply, nil
}

func perSecond(tokens int, took time.Duration) float64 {
	if took <= 0 {
		return 0
	}
	return float64(tokens) / took.Seconds()
}
