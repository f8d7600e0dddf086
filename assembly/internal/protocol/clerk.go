package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
)

// A Clerk keeps the record of one sitting: it journals the steps and calls, holds them to the budget, and stores the result.
type Clerk struct {
	// Result is the run's result so far. It is stored after each step.
	Result run.Result
	Budget configs.Budget

	claim    *store.Claim
	progress func(run.Progress)

	mu        sync.Mutex
	step      string
	calls     []run.Call
	reserved  spending
	rehearsal *Rehearsal
}

// NewClerk continues the claimed run, whose journal holds calls.
func NewClerk(claim *store.Claim, calls []run.Call, progress func(run.Progress)) *Clerk {
	return &Clerk{claim: claim, calls: calls, progress: progress}
}

// StepEvidence is the first step of an assembly and of a protocol on demand. It calls no model.
const StepEvidence = "evidence"

// Step does work once in the life of a run, and from then on returns what it came to.
func Step[T any](ctx context.Context, clerk *Clerk, name string, work func() (T, error)) (T, error) {
	if clerk.rehearsal != nil {
		return work()
	}
	var value T
	clerk.step = name
	kept, err := clerk.claim.Step(ctx, name)
	if err != nil {
		return value, err
	}
	if kept == nil {
		fresh, err := work()
		if err != nil {
			return value, err
		}
		if kept, err = json.Marshal(fresh); err != nil {
			return value, err
		}
		if err := clerk.claim.SaveStep(ctx, name, kept); err != nil {
			return value, err
		}
	}
	// The first go reads the journal's copy too, so that it cannot differ from a resumed one.
	err = json.Unmarshal(kept, &value)
	return value, err
}

// CurrentStep names the step that was last begun.
func (c *Clerk) CurrentStep() string { return c.step }

// Finished reports whether a step is in the journal.
func (c *Clerk) Finished(ctx context.Context, name string) (bool, error) {
	kept, err := c.claim.Step(ctx, name)
	return kept != nil, err
}

// Calls returns the run's calls so far.
func (c *Clerk) Calls() []run.Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Save stores the result so far.
func (c *Clerk) Save(ctx context.Context) error {
	if c.rehearsal != nil {
		return nil
	}
	return c.claim.Save(ctx, c.Result)
}

// Tell reports progress that involves no model.
func (c *Clerk) Tell(format string, args ...any) {
	c.report(run.Progress{Step: c.step, Detail: fmt.Sprintf(format, args...), Finished: true})
}

func (c *Clerk) report(progress run.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress(progress)
}

// Note adds remarks to the report, each once.
func (c *Clerk) Note(notes ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, note := range notes {
		if note != "" && !slices.Contains(c.Result.Notes, note) {
			c.Result.Notes = append(c.Result.Notes, note)
		}
	}
}

// NoteShortened records which steps saw less than the whole of their evidence.
func (c *Clerk) NoteShortened() {
	for _, call := range c.calls {
		if call.Shortened > 0 && call.Error == "" {
			c.Note(fmt.Sprintf("In the %s step the evidence was shortened by rank to fit the context of %s.", call.Step, call.Model))
		}
	}
}

// seed derives a seed for one purpose from the run's.
func (c *Clerk) seed(purpose string, n int) int {
	hash := fnv.New32a()
	_, _ = fmt.Fprintf(hash, "%d/%s/%d", c.claim.Seed, purpose, n) // a hash takes any write
	return int(hash.Sum32() >> 1)
}

// Shuffled returns 0 to n-1 in an order that depends only on the run's seed and the purpose.
func (c *Clerk) Shuffled(purpose string, n int) []int {
	return rand.New(rand.NewPCG(uint64(c.seed(purpose, 0)), 0)).Perm(n)
}

// Each does n independent pieces of work, as many at once as the player can serve.
// For a local model that is one, in order, which keeps a shared prefix in its cache.
func Each[T any](ctx context.Context, player Player, n int, work func(ctx context.Context, i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	var group errgroup.Group
	var failed atomic.Bool // calls under way are left to finish, since they are paid for
	group.SetLimit(max(1, player.Parallel))
	for i := range n {
		group.Go(func() (err error) {
			if err = context.Cause(ctx); err == nil && !failed.Load() {
				results[i], err = work(ctx, i)
			}
			failed.CompareAndSwap(false, err != nil)
			return err
		})
	}
	err := group.Wait()
	return results, err
}
