package assembly

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/llm"
	"dissonance/assembly/internal/protocol"
	"dissonance/telemetry"
)

// How many rules a model is shown at once, and in all.
const rulesAtOnce, mostRulesShown = 20, 200

var (
	//go:embed propose.txt
	proposePrompt string
	//go:embed propose.json
	proposeSchema string
)

// ProposeChecks asks a large model for checks for the rules that have none. It is sent their text alone.
// What it writes is data, and still has to be validated and replayed.
func (m *Models) ProposeChecks(ctx context.Context, audit telemetry.RuleAudit, tell func(format string, args ...any)) (proposed []telemetry.ProposedCheck, err error) {
	pool, err := casting.Borrow(ctx, m.board, casting.Request{Settings: m.settings, Project: m.project}, m.server, m.absent)
	if err != nil {
		return nil, err
	}
	defer pool.Close(ctx)
	player, err := pool.Proposer()
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(audit.Having(telemetry.RuleUnchecked), func(v telemetry.RuleVerdict) bool { return len(v.Checks) > 0 })
	shown, spent := open[:min(len(open), mostRulesShown)], 0.0
	tell("Asking %s about %d of the %d rules that have no check.", player.Model, len(shown), len(open))
	for batch := range slices.Chunk(shown, rulesAtOnce) {
		if most := m.settings.Budget.Dollars; most > 0 && spent >= most {
			tell("budget.dollars is spent, so the other rules were not asked about.")
			break
		}
		more, dollars, err := askForChecks(ctx, player, batch)
		if err != nil {
			return nil, fmt.Errorf("%s proposed no checks: %w\nTry again, or leave out --propose", player.Model, err)
		}
		proposed, spent = append(proposed, more...), spent+dollars
	}
	return proposed, nil
}

func askForChecks(ctx context.Context, player protocol.Player, batch []telemetry.RuleVerdict) (proposed []telemetry.ProposedCheck, dollars float64, err error) {
	var prompt strings.Builder
	for i, v := range batch {
		fmt.Fprintf(&prompt, "%d. (%s) %s\n", i+1, v.File, v.Text)
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request := llm.Request{
		Model: player.Model, System: proposePrompt, Prompt: prompt.String(), Schema: json.RawMessage(proposeSchema), Seed: 1, Context: player.Context, MaxTokens: 2500,
	}
	if player.Thinking.Must {
		request = request.Thinking(player.Thinking.Level, llm.ThinkingRoom)
	}
	reply, err := player.Client.Chat(ctx, request, nil)
	if player.Heard != nil {
		player.Heard(ctx, request, reply)
	}
	if err != nil {
		return nil, 0, err
	}
	var answer struct {
		Checks []struct {
			Number int
			telemetry.Check
		}
	}
	object := strings.TrimSpace(reply.Content[max(0, strings.IndexByte(reply.Content, '{')):]) // some set it in a fence
	if err := json.NewDecoder(strings.NewReader(object)).Decode(&answer); err != nil {
		return nil, 0, fmt.Errorf("its reply is not the JSON that was asked for: %.80q", reply.Content)
	}
	for _, c := range answer.Checks {
		if c.Number >= 1 && c.Number <= len(batch) {
			proposed = append(proposed, telemetry.ProposedCheck{File: batch[c.Number-1].File, Line: batch[c.Number-1].Line, Check: c.Check})
		}
	}
	return proposed, max(reply.Dollars, (float64(reply.PromptTokens)*player.InputPrice+float64(reply.OutputTokens)*player.OutputPrice)/1e6), nil
}
