package rehearsal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/run"
)

// ErrNoAnswer ends a rehearsal in which a model replied, but never validly.
var ErrNoAnswer = errors.New("no valid reply")

// Cost is the tokens that a rehearsal sent and wrote, counting those of calls that it shared with another.
type Cost struct{ Sent, Written int }

// An account is what the questions of one rehearsal came to.
type account struct {
	cost Cost
	// outage is the last question that the server failed on.
	outage *protocol.Failure
}

func (a *account) charge(tries []run.Call, err error) {
	for _, call := range tries {
		a.cost.Sent += call.PromptTokens
		a.cost.Written += call.OutputTokens
	}
	if f, failed := protocol.AsFailure(err); failed && !f.Invalid {
		a.outage = f
	}
}

// Try does work as a rehearsal. Its steps and result are not kept, and its calls are journalled by
// what they ask, so that rehearsals which ask the same thing in the same sample share the reply.
func Try[T any](clerk *protocol.Clerk, label string, sample int, work func() (T, error)) (value T, cost Cost, err error) {
	var spent account
	byWords := func(model, system, prompt string, schema []byte) string {
		return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s %d", model, system, prompt, schema, sample)))
	}
	clerk.Rehearse(protocol.Rehearsal{Step: string(run.Eval), About: label, Key: byWords, Settled: spent.charge}, func() { value, err = work() })
	switch _, failed := protocol.AsFailure(err); {
	case spent.outage != nil: // even where the protocol could go on: the figures would be the server's
		err = spent.outage
	case failed || errors.Is(err, run.ErrSeatUnfilled) || errors.Is(err, protocol.ErrNoQuorum):
		err = fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return value, spent.cost, err
}

// Deliberate runs a protocol on demand within a rehearsal, with one model for the inside roles and one for the foreign.
func Deliberate(ctx context.Context, clerk *protocol.Clerk, name run.Protocol, motion ondemand.Motion, inside, foreign protocol.Player) (run.Result, error) {
	definitions := ondemand.Definitions()
	definition := definitions[slices.IndexFunc(definitions, func(d ondemand.Definition) bool { return d.Name == name })]
	roles, err := definition.Roles(motion)
	if err != nil {
		return run.Result{}, err
	}
	d := &ondemand.Deliberation{Clerk: clerk, Motion: motion, Cast: map[string][]protocol.Player{}, Believability: run.Ledger{}.Believability, Quiet: true}
	for i, role := range roles {
		d.Cast[role.Name] = []protocol.Player{inside}
		if role.Part == ondemand.Foreign || role.Part == ondemand.Spread && i%2 == 0 {
			d.Cast[role.Name] = []protocol.Player{foreign}
		}
	}
	err = d.Hold(ctx, definition, roles)
	return clerk.Result, err
}
