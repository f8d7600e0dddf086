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

// A question is one thing to ask, whose reply is a T.
type question[T any] struct {
	// key names the question in the journal. Questions with the same seedKey (by default, key) get the same seed.
	key, seedKey string
	role         string
	// about says in a few words what is being asked, for the progress line.
	about string
	// text renders the system prompt and the prompt, with the evidence shortened so many times, up to cuts.
	text    func(cut int) (system, prompt string, err error)
	cuts    int
	choices []choice
	// tokens is the most that a small model may write.
	tokens int
	// check may refuse a reply that has the right shape.
	check func(T) error
	// source, if set, is all that the figures in a reply may come from. Others are marked.
	source string
}

// A failure is a question that got no valid reply. Other errors of [ask] end the run whoever was asked.
type failure struct {
	model, reason string
	// invalid is set where the model did reply, though never validly, so that its server is at least up.
	invalid bool
}

func (f *failure) Error() string { return f.model + " gave no valid reply: " + f.reason }

func asFailure(err error) (*failure, bool) { return errors.AsType[*failure](err) }

// retryable reports whether asking again, with the error, could help.
func retryable(call run.Call) bool {
	kind := llm.FaultKind(call.Fault)
	return kind == "" || kind == llm.CutOff || kind == llm.Empty || kind == llm.Refused
}

// ask returns the reply that the journal holds for the question, or else asks the player.
func ask[T any](ctx context.Context, s *Session, player Player, q question[T]) (T, error) {
	var none T
	shape, err := newShape[T](q.choices, !player.Roomy)
	if err == nil && s.trial != nil {
		q, err = inTrial(s.trial, player, q, shape.sent)
	}
	if err != nil {
		return none, err
	}
	read := func(content string) (T, error) {
		if q.source != "" {
			content = strings.ReplaceAll(content, run.UnsupportedMark, "")
			content = run.Mark(content, run.Unsupported(q.source, content))
		}
		value, err := decode[T](shape, content)
		if err == nil && q.check != nil {
			err = q.check(value)
		}
		return value, err
	}
	for {
		past := s.history(q.key, player.Model)
		// A reply that no longer reads was to another question: a resumed run may give its model more room, or less.
		if past.answered != nil {
			if value, err := read(past.answered.Reply); err == nil {
				s.charge(past, nil)
				return value, nil
			}
		}
		if err := past.failure(q.cuts); err != nil {
			s.charge(past, err)
			return none, err
		}
		call, request, err := prepare(s, player, q, past)
		if err != nil {
			return none, err
		}
		call.Schema, request.Schema = shape.sent, shape.sent
		if err := s.attempt(ctx, player, q.about, call, request, func(content string) error {
			_, err := read(content)
			return err
		}); err != nil {
			return none, err
		}
	}
}

// attempt makes one try within the budget, and journals it.
func (s *Session) attempt(ctx context.Context, player Player, about string, call run.Call, request llm.Request, check func(string) error) error {
	release, err := s.reserve(player, request)
	if err != nil {
		return err
	}
	defer release()
	if err := s.place(ctx, player, about, &call, request); err != nil {
		return err
	}
	if call.Error == "" {
		if err := check(call.Reply); err != nil {
			call.Error = err.Error()
		}
	}
	return s.journal(ctx, about, call)
}

// history is what the journal holds about one question.
type history struct {
	answered *run.Call
	// failed are this model's tries since the run was last resumed after a failure, and total counts all tries.
	// In a trial an invalid reply stands for good, or resuming would change the figures.
	failed []run.Call
	total  int
	cost   Cost
}

func (s *Session) history(key, model string) (h history) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.calls {
		call := &s.calls[i]
		if call.Key != key {
			continue
		}
		h.total, h.cost = h.total+1, Cost{h.cost.Sent + call.PromptTokens, h.cost.Written + call.OutputTokens}
		if call.Error == "" {
			h.answered = call
		} else if call.Model == model && (call.Round == s.claim.Round || s.trial != nil && retryable(*call)) {
			h.failed = append(h.failed, *call)
		}
	}
	return h
}

// failure returns an error once no further try could help.
func (h history) failure(cuts int) error {
	if len(h.failed) == 0 {
		return nil
	}
	last := h.failed[len(h.failed)-1]
	if retryable(last) && len(h.failed) < tries || llm.FaultKind(last.Fault) == llm.Overflow && last.Shortened < cuts {
		return nil
	}
	return &failure{model: last.Model, reason: last.Error, invalid: retryable(last)}
}

// prepare builds the next try: the longest text that fits the context and, on a retry, what was wrong before.
func prepare[T any](s *Session, player Player, q question[T], past history) (run.Call, llm.Request, error) {
	if q.seedKey == "" {
		q.seedKey = q.key
	}
	request := llm.Request{Model: player.Model, Context: player.Context, MaxTokens: player.room(q.tokens), Seed: s.seed(q.seedKey, past.total)}
	cut, complaint, retries := 0, "", 0
	if len(past.failed) > 0 {
		last := past.failed[len(past.failed)-1]
		if cut = last.Shortened; retryable(last) {
			complaint = fmt.Sprintf("\n\nYour last reply did not count (%.200s). Reply again, briefly, with the JSON only.", last.Error)
			retries = len(past.failed)
		} else {
			cut++
		}
	}
	player.Thinking.Must = player.Thinking.Must || s.thinksAnyway(player)
	kept := request.MaxTokens
	if player.Thinking.Must {
		kept += min(llm.ThinkingRoom, player.Context/4)
	}
	for ; ; cut++ {
		system, prompt, err := q.text(cut)
		if err != nil {
			return run.Call{}, request, err
		}
		request.System, request.Prompt = system, prompt+complaint
		if cut >= q.cuts || estimateTokens(system+prompt)+kept <= player.Context {
			break
		}
	}
	request = withRoom(request, player, retries, s.affordable(player))
	return run.Call{
		Key: q.key, Round: s.claim.Round, Step: s.step, Role: q.role, Model: player.Model, Digest: player.Digest, Lineages: player.Lineages,
		Seed: request.Seed, System: request.System, Prompt: request.Prompt, Shortened: cut,
	}, request, nil
}

// estimateTokens errs on the high side for English and code. The server has the last word.
func estimateTokens(text string) int { return len(text)/3 + 1 }

// place makes the call and fills in what came of it. A fault of the model is part of that, and no error.
func (s *Session) place(ctx context.Context, player Player, about string, call *run.Call, request llm.Request) error {
	deadline := max(shortestDeadline, 5*player.expect(estimateTokens(request.System+request.Prompt), request.MaxTokens))
	callCtx, cancel := context.WithTimeout(ctx, min(deadline, s.timeLeft()))
	defer cancel()
	started := time.Now()
	tick := func(tokens int) {
		s.report(run.Progress{Step: call.Step, Detail: about, Model: call.Model, Tokens: tokens, Seconds: time.Since(started).Seconds()})
	}
	tick(0)
	reply, err := player.Client.Chat(callCtx, request, tick)
	elapsed := time.Since(started)
	if player.Heard != nil {
		player.Heard(ctx, request, reply)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil && s.timeLeft() <= 0 {
		return s.outOfTime()
	}
	call.Time, call.Seconds, call.LoadSeconds = started.UTC(), elapsed.Seconds(), reply.Load.Seconds()
	call.Reply, call.PromptTokens, call.OutputTokens, call.Dollars = reply.Content, reply.PromptTokens, reply.OutputTokens, reply.Dollars
	if call.Yes = reply.Yes; err != nil {
		call.Error, call.Fault = err.Error(), string(llm.KindOf(err))
	}
	return nil
}

func (s *Session) journal(ctx context.Context, about string, call run.Call) error {
	if err := s.claim.SaveCall(ctx, call); err != nil {
		return err
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	s.report(run.Progress{
		Step: call.Step, Detail: about, Model: call.Model, Tokens: call.OutputTokens, Seconds: call.Seconds,
		Finished: true, Error: call.Error,
	})
	return nil
}
