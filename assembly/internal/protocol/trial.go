package protocol

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"dissonance/assembly/run"
)

// ErrNoAnswer ends a trial in which a model replied, but never validly.
var ErrNoAnswer = errors.New("no valid reply")

// Cost is the tokens that a trial sent and wrote, counting those of calls that it shared with another.
type Cost struct{ Sent, Written int }

// A trial is one of the many small deliberations in an evaluation.
type trial struct {
	label  string
	sample int
	cost   Cost
	// outage is the last question that the server failed on.
	outage *failure
}

// Try does work as a trial. Its steps and result are not kept, and its calls are journalled by
// what they ask, so that trials which ask the same thing in the same sample share the reply.
func Try[T any](s *Session, label string, sample int, work func() (T, error)) (T, Cost, error) {
	t, result := &trial{label: label, sample: sample}, s.Result
	s.trial, s.step, s.Result = t, string(run.Eval), run.Result{Notes: result.Notes}
	value, err := work()
	result.Notes = s.Result.Notes
	s.trial, s.Result = nil, result
	switch _, failed := asFailure(err); {
	case t.outage != nil: // even where the protocol could go on: the figures would be the server's
		err = t.outage
	case failed || errors.Is(err, run.ErrSeatUnfilled) || errors.Is(err, errNoQuorum):
		err = fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return value, t.cost, err
}

// Note keeps a trial's remarks out of the evaluation's report.
func (h *Hearing) Note(notes ...string) {
	if h.trial == nil {
		h.Session.Note(notes...)
	}
}

// inTrial names a question by its words.
func inTrial[T any](t *trial, player Player, q question[T], schema []byte) (question[T], error) {
	system, prompt, err := q.text(0)
	q.key = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s %d", player.Model, system, prompt, schema, t.sample)))
	q.about = t.label
	return q, err
}

// charge puts a question that is over on the trial's account.
func (s *Session) charge(past history, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trial == nil {
		return
	}
	s.trial.cost.Sent, s.trial.cost.Written = s.trial.cost.Sent+past.cost.Sent, s.trial.cost.Written+past.cost.Written
	if f, failed := asFailure(err); failed && !f.invalid {
		s.trial.outage = f
	}
}

// Hear runs a protocol on demand within a trial, with one model for the inside roles and one for the foreign.
func Hear(ctx context.Context, s *Session, name run.Protocol, motion Motion, inside, foreign Player) (run.Result, error) {
	definitions := Definitions()
	definition := definitions[slices.IndexFunc(definitions, func(d Definition) bool { return d.Name == name })]
	roles, err := definition.Roles(motion)
	if err != nil {
		return run.Result{}, err
	}
	h := &Hearing{Session: s, Motion: motion, Cast: map[string][]Player{}, Believability: run.Ledger{}.Believability}
	for i, role := range roles {
		if h.Cast[role.Name] = []Player{inside}; role.Part == Foreign || role.Part == Spread && i%2 == 0 {
			h.Cast[role.Name] = []Player{foreign}
		}
	}
	err = h.Hold(ctx, definition, roles)
	return s.Result, err
}
