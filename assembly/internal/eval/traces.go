package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
	"dissonance/configs"
)

// A Trace is one line of a BIG-Bench Mistake file: a model's reasoning, and the first step of it that is wrong.
type Trace struct {
	Input string   `json:"input"`
	Steps []string `json:"steps"`
	// Mistake counts from 0, and is nil for sound reasoning.
	Mistake *int `json:"mistake_index"`
}

// SampleTraces reads a BIG-Bench Mistake file, and returns so many of its traces, drawn by the seed.
func SampleTraces(text string, n, seed int) (traces []Trace, err error) {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var t Trace
		switch err := json.Unmarshal([]byte(line), &t); {
		case err != nil:
			return nil, configs.Invalidf("line %d of the traces is not a JSON object of BIG-Bench Mistake: %w", i+1, err)
		case t.Input == "" || len(t.Steps) == 0 || !gjson.Get(line, "mistake_index").Exists():
			return nil, configs.Invalidf("line %d of the traces lacks input, steps or mistake_index, which BIG-Bench Mistake has", i+1)
		case t.Mistake != nil && (*t.Mistake < 0 || *t.Mistake >= len(t.Steps)):
			return nil, configs.Invalidf("line %d of the traces puts the mistake at step %d, and has steps 0 to %d", i+1, *t.Mistake, len(t.Steps)-1)
		}
		traces = append(traces, t)
	}
	if len(traces) == 0 {
		return nil, configs.Invalidf("the file of traces is empty; name one from BIG-Bench Mistake")
	}
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
	return traces[:min(n, len(traces))], nil
}

func (b bench) traceItems() (items []item) {
	for _, t := range b.plan.Traces {
		shown, key := t.Input, sound
		var steps []string
		for i, text := range t.Steps {
			steps = append(steps, fmt.Sprintf("step %d", i))
			shown += "\n" + steps[i] + ": " + text
		}
		if t.Mistake != nil {
			key = steps[*t.Mistake]
		}
		items = append(items, item{
			key: key, shown: shown,
			criticise: func(ctx context.Context, critic protocol.Player, own bool) (verdict, error) {
				return b.checkWork(ctx, critic, rehearsal.Work{Text: shown, Own: own}, steps)
			},
			decide: func(ctx context.Context, objection *run.Objection) (bool, error) {
				accepted, err := rehearsal.Accept(ctx, b.Clerk, b.Members, rehearsal.Work{Text: shown, Objection: objection})
				return accepted == (key == sound), err
			},
		})
	}
	return items
}

// checkWork asks a critic which of the faults a piece of reasoning has, if any.
func (b bench) checkWork(ctx context.Context, critic protocol.Player, work rehearsal.Work, faults []string) (verdict, error) {
	fault, reason, err := rehearsal.FindFault(ctx, b.Clerk, critic, work, faults)
	if fault == "" {
		return verdict{sound, run.Objection{Text: "No mistake. " + reason}}, err
	}
	return verdict{fault, run.Objection{Text: "A mistake (" + fault + "). " + reason}}, err
}
