package protocol

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/run"
)

const (
	// tries is how often a model may attempt one question before it has failed at it.
	tries = 3
	// roomyFactor multiplies the length that a large model may write.
	roomyFactor = 5
	// shortestDeadline allows for loading a model on a busy machine.
	shortestDeadline = 15 * time.Minute
)

// A Question is one thing to ask, whose reply is a T.
type Question[T any] struct {
	// Key names the question in the journal. Questions with the same SeedKey (by default, Key) get the same seed.
	Key, SeedKey string
	Role         string
	// About says in a few words what is being asked, for the progress line.
	About string
	// Text renders the system prompt and the prompt, with the evidence shortened so many times, up to Cuts.
	Text    func(cut int) (system, prompt string, err error)
	Cuts    int
	Choices []Choice
	// Tokens is the most that a small model may write.
	Tokens int
	// Check may refuse a reply that has the right shape.
	Check func(T) error
	// Source, if set, is all that the figures in a reply may come from. Others are marked.
	Source string
}

// Whole is the text of a question that cannot be shortened.
func Whole(system, prompt string) func(int) (string, string, error) {
	return func(int) (string, string, error) { return system, prompt, nil }
}

// A Failure is a question that got no valid reply. Other errors of [Ask] end the run whoever was asked.
type Failure struct {
	model, reason string
	// Invalid is set where the model did reply, though never validly, so that its server is at least up.
	Invalid bool
}

func (f *Failure) Error() string { return f.model + " gave no valid reply: " + f.reason }

// AsFailure finds a failure in err.
func AsFailure(err error) (*Failure, bool) { return errors.AsType[*Failure](err) }

// UnlessInvalid drops the error of a model that replied but never validly. The
// step goes on without that reply, and the report says so.
func UnlessInvalid(err error) error {
	if f, ok := AsFailure(err); ok && f.Invalid {
		return nil
	}
	return err
}

// retryable reports whether asking again, with the error, could help.
func retryable(call run.Call) bool {
	kind := llm.FaultKind(call.Fault)
	return kind == "" || kind == llm.CutOff || kind == llm.Empty || kind == llm.Refused
}

// Ask returns the reply that the journal holds for the question, or else asks the player.
func Ask[T any](ctx context.Context, clerk *Clerk, player Player, q Question[T]) (T, error) {
	var none T
	shape, err := newShape[T](q.Choices, !player.Roomy)
	if err == nil {
		q, err = named(clerk, player, q, shape.sent)
	}
	if err != nil {
		return none, err
	}
	read := func(content string) (T, error) {
		if q.Source != "" {
			content = strings.ReplaceAll(content, run.UnsupportedMark, "")
			content = run.Mark(content, run.Unsupported(q.Source, content))
		}
		value, err := decode[T](shape, content)
		if err == nil && q.Check != nil {
			err = q.Check(value)
		}
		return value, err
	}
	for {
		past := clerk.history(q.Key, player.Model)
		// A reply that no longer reads was to another question: a resumed run may give its model more room, or less.
		if past.answered != nil {
			if value, err := read(past.answered.Reply); err == nil {
				clerk.settle(past, nil)
				return value, nil
			}
		}
		if err := past.failure(q.Cuts); err != nil {
			clerk.settle(past, err)
			return none, err
		}
		call, request, err := prepare(clerk, player, q, past)
		if err != nil {
			return none, err
		}
		call.Schema, request.Schema = shape.sent, shape.sent
		if err := clerk.attempt(ctx, player, q.About, call, request, func(content string) error {
			_, err := read(content)
			return err
		}); err != nil {
			return none, err
		}
	}
}

// attempt makes one try within the budget, and journals it.
func (c *Clerk) attempt(ctx context.Context, player Player, about string, call run.Call, request llm.Request, check func(string) error) error {
	release, err := c.reserve(player, request)
	if err != nil {
		return err
	}
	defer release()
	if err := c.place(ctx, player, about, &call, request); err != nil {
		return err
	}
	if call.Error == "" {
		if err := check(call.Reply); err != nil {
			call.Error = err.Error()
		}
	}
	return c.journal(ctx, about, call)
}

// history is what the journal holds about one question.
type history struct {
	answered *run.Call
	// failed are this model's tries since the run was last resumed after a failure, and all are everyone's.
	// In a rehearsal an invalid reply stands for good, or resuming would change the figures.
	failed, all []run.Call
}

func (c *Clerk) history(key, model string) (h history) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.calls {
		call := &c.calls[i]
		if call.Key != key {
			continue
		}
		h.all = append(h.all, *call)
		if call.Error == "" {
			h.answered = call
		} else if call.Model == model && (call.Round == c.claim.Round || c.rehearsal != nil && retryable(*call)) {
			h.failed = append(h.failed, *call)
		}
	}
	return h
}

// Verbatim is the reply to a question that has been answered, exactly as it was written.
func (c *Clerk) Verbatim(key string) string { return c.history(key, "").answered.Reply }

// failure returns an error once no further try could help.
func (h history) failure(cuts int) error {
	if len(h.failed) == 0 {
		return nil
	}
	last := h.failed[len(h.failed)-1]
	if retryable(last) && len(h.failed) < tries || llm.FaultKind(last.Fault) == llm.Overflow && last.Shortened < cuts {
		return nil
	}
	return &Failure{model: last.Model, reason: last.Error, Invalid: retryable(last)}
}

// prepare builds the next try: the longest text that fits the context and, on a retry, what was wrong before.
func prepare[T any](clerk *Clerk, player Player, q Question[T], past history) (run.Call, llm.Request, error) {
	if q.SeedKey == "" {
		q.SeedKey = q.Key
	}
	request := llm.Request{Model: player.Model, Context: player.Context, MaxTokens: player.Room(q.Tokens), Seed: clerk.seed(q.SeedKey, len(past.all))}
	cut, complaint, retries := 0, "", 0
	if len(past.failed) > 0 {
		last := past.failed[len(past.failed)-1]
		cut = last.Shortened
		if retryable(last) {
			complaint = fmt.Sprintf("\n\nYour last reply did not count (%.200s). Reply again, briefly, with the JSON only.", last.Error)
			retries = len(past.failed)
		} else {
			cut++
		}
	}
	player.Thinking.Must = player.Thinking.Must || clerk.thinksAnyway(player)
	kept := request.MaxTokens
	if player.Thinking.Must {
		kept += min(llm.ThinkingRoom, player.Context/4)
	}
	for ; ; cut++ {
		system, prompt, err := q.Text(cut)
		if err != nil {
			return run.Call{}, request, err
		}
		request.System, request.Prompt = system, prompt+complaint
		if cut >= q.Cuts || EstimateTokens(system+prompt)+kept <= player.Context {
			break
		}
	}
	request = withRoom(request, player, retries, clerk.affordable(player))
	return run.Call{
		Key: q.Key, Round: clerk.claim.Round, Step: clerk.step, Role: q.Role, Model: player.Model, Digest: player.Digest, Lineages: player.Lineages,
		Seed: request.Seed, System: request.System, Prompt: request.Prompt, Shortened: cut,
	}, request, nil
}

// EstimateTokens errs on the high side for English and code. The server has the last word.
func EstimateTokens(text string) int { return len(text)/3 + 1 }

// place makes the call and fills in what came of it. A fault of the model is part of that, and no error.
func (c *Clerk) place(ctx context.Context, player Player, about string, call *run.Call, request llm.Request) error {
	deadline := max(shortestDeadline, 5*player.Expect(EstimateTokens(request.System+request.Prompt), request.MaxTokens))
	callCtx, cancel := context.WithTimeout(ctx, min(deadline, c.timeLeft()))
	defer cancel()
	started := time.Now()
	tick := func(tokens int) {
		c.report(run.Progress{Step: call.Step, Detail: about, Model: call.Model, Tokens: tokens, Seconds: time.Since(started).Seconds()})
	}
	tick(0)
	reply, err := player.Client.Chat(callCtx, request, tick)
	elapsed := time.Since(started)
	if player.Heard != nil {
		player.Heard(ctx, request, reply)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil && c.timeLeft() <= 0 {
		return c.outOfTime()
	}
	call.Time, call.Seconds, call.LoadSeconds = started.UTC(), elapsed.Seconds(), reply.Load.Seconds()
	call.Reply, call.PromptTokens, call.OutputTokens, call.Dollars = reply.Content, reply.PromptTokens, reply.OutputTokens, reply.Dollars
	call.Yes = reply.Yes
	if err != nil {
		call.Error, call.Fault = err.Error(), string(llm.KindOf(err))
	}
	return nil
}

func (c *Clerk) journal(ctx context.Context, about string, call run.Call) error {
	if err := c.claim.SaveCall(ctx, call); err != nil {
		return err
	}
	c.mu.Lock()
	c.calls = append(c.calls, call)
	c.mu.Unlock()
	c.report(run.Progress{
		Step: call.Step, Detail: about, Model: call.Model, Tokens: call.OutputTokens, Seconds: call.Seconds,
		Finished: true, Error: call.Error,
	})
	return nil
}
