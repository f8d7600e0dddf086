package protocol

import "dissonance/assembly/run"

// A Rehearsal is work within a run of which only the calls and the notes are kept. Its steps are
// not journalled, and it starts from an empty result, so a protocol can run in it many times.
type Rehearsal struct {
	// Step and About are what the journal and the progress line call all of its questions.
	Step, About string
	// Key names a question in the journal, in place of its own key.
	Key func(model, system, prompt string, schema []byte) string
	// Settled is told of each question that is over, one at a time, with every try that the journal holds.
	Settled func(tries []run.Call, err error)
}

// Rehearse does work as a rehearsal.
func (c *Clerk) Rehearse(rehearsal Rehearsal, work func()) {
	result := c.Result
	c.rehearsal, c.step, c.Result = &rehearsal, rehearsal.Step, run.Result{Notes: result.Notes}
	work()
	result.Notes = c.Result.Notes
	c.rehearsal, c.Result = nil, result
}

// named gives a question the name that it has in a rehearsal, if it is asked in one.
func named[T any](clerk *Clerk, player Player, q Question[T], schema []byte) (Question[T], error) {
	if clerk.rehearsal == nil {
		return q, nil
	}
	system, prompt, err := q.Text(0)
	q.Key, q.About = clerk.rehearsal.Key(player.Model, system, prompt, schema), clerk.rehearsal.About
	return q, err
}

func (c *Clerk) settle(past history, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rehearsal != nil {
		c.rehearsal.Settled(past.all, err)
	}
}
