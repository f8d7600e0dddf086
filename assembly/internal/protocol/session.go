// Package protocol holds the deliberations: plain Go that asks models small
// questions in a fixed order and checks what they say.
//
// A protocol is a function of a [Session]. It wraps each step in [Step] and
// each question in [ask], and both replay from the journal. So resuming a run is
// calling its protocol again, and no finished call is repeated.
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
	"time"

	"golang.org/x/sync/errgroup"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// A Player is a model that is ready to be asked.
type Player struct {
	Model, Digest string
	Lineages      []string
	// Based is set where its lineages include whose weights it has, and not only who tuned them.
	Based bool
	// Parameters is zero for a remote model.
	Parameters int64
	// Tier is what the run's tier would be with this model in the seat.
	Tier    selector.Tier
	Client  llm.Client
	Context int
	// Roomy marks a large model. It sees more evidence and may write more.
	Roomy bool
	// Slight marks a model too small for its votes to be trusted.
	Slight bool
	// AtChance marks a model that failed its audition, so that its answers about cases count for nothing.
	AtChance bool
	// OneToken is set where its server can answer in one token, and may give that token's probability.
	OneToken bool
	// Thinking says whether it thinks before it answers, and so needs room for that.
	Thinking selector.Thinking
	// ReadSpeed and WriteSpeed are the expected tokens a second, or zero if they are unknown.
	ReadSpeed, WriteSpeed float64
	// Remote names where its prompts go. It is empty for a model on this machine.
	Remote string
	// Withheld is set where it may not be sent the text of conversations.
	Withheld bool
	// InputPrice and OutputPrice are dollars for a million tokens.
	InputPrice, OutputPrice float64
	// Parallel is how many calls it can serve at once.
	Parallel int
	// Heard, if set, is told of each call, however it ended.
	Heard func(ctx context.Context, request llm.Request, reply llm.Reply)
}

// RelatedTo reports whether two players are one model, or share a lineage.
func (p Player) RelatedTo(other Player) bool {
	return p.Model == other.Model || slices.ContainsFunc(p.Lineages, func(lineage string) bool { return slices.Contains(other.Lineages, lineage) })
}

// room is the most that the player may write where a small model may write so many tokens.
func (p Player) room(tokens int) int {
	if p.Roomy {
		return min(tokens*roomyFactor, max(tokens, p.Context/3))
	}
	return tokens
}

// expect estimates the time to read and write so many tokens.
func (p Player) expect(read, write int) time.Duration {
	if p.ReadSpeed <= 0 || p.WriteSpeed <= 0 {
		return 0
	}
	return time.Duration((float64(read)/p.ReadSpeed + float64(write)/p.WriteSpeed) * float64(time.Second))
}

// A Session is one process's work on a run.
type Session struct {
	// Result is the run's result so far. It is stored after each step.
	Result run.Result
	Budget configs.Budget

	claim    *store.Claim
	progress func(run.Progress)

	mu       sync.Mutex
	step     string
	calls    []run.Call
	reserved spending
	trial    *trial
}

// NewSession continues the claimed run, whose journal holds calls.
func NewSession(claim *store.Claim, calls []run.Call, progress func(run.Progress)) *Session {
	return &Session{claim: claim, calls: calls, progress: progress}
}

// Step does work once in the life of a run, and from then on returns what it came to.
func Step[T any](ctx context.Context, s *Session, name string, work func() (T, error)) (T, error) {
	if s.trial != nil {
		return work()
	}
	var value T
	s.step = name
	kept, err := s.claim.Step(ctx, name)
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
		if err := s.claim.SaveStep(ctx, name, kept); err != nil {
			return value, err
		}
	}
	// The first go reads the journal's copy too, so that it cannot differ from a resumed one.
	return value, json.Unmarshal(kept, &value)
}

// Finished reports whether a step is in the journal.
func (s *Session) Finished(ctx context.Context, name string) (bool, error) {
	kept, err := s.claim.Step(ctx, name)
	return kept != nil, err
}

// Calls returns the run's calls so far.
func (s *Session) Calls() []run.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Save stores the result so far.
func (s *Session) Save(ctx context.Context) error {
	if s.trial != nil {
		return nil
	}
	return s.claim.Save(ctx, s.Result)
}

// Tell reports progress that involves no model.
func (s *Session) Tell(format string, args ...any) {
	s.report(run.Progress{Step: s.step, Detail: fmt.Sprintf(format, args...), Finished: true})
}

func (s *Session) report(progress run.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress(progress)
}

// Note adds remarks to the report, each once.
func (s *Session) Note(notes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, note := range notes {
		if note != "" && !slices.Contains(s.Result.Notes, note) {
			s.Result.Notes = append(s.Result.Notes, note)
		}
	}
}

// noteShortened records which steps saw less than the whole of their evidence.
func (s *Session) noteShortened() {
	for _, call := range s.calls {
		if call.Shortened > 0 && call.Error == "" {
			s.Note(fmt.Sprintf("In the %s step the evidence was shortened by rank to fit the context of %s.", call.Step, call.Model))
		}
	}
}

// seed derives a seed for one purpose from the run's.
func (s *Session) seed(purpose string, n int) int {
	hash := fnv.New32a()
	_, _ = fmt.Fprintf(hash, "%d/%s/%d", s.claim.Seed, purpose, n) // a hash takes any write
	return int(hash.Sum32() >> 1)
}

// shuffled returns 0 to n-1 in an order that depends only on the run's seed and the purpose.
func (s *Session) shuffled(purpose string, n int) []int {
	return rand.New(rand.NewPCG(uint64(s.seed(purpose, 0)), 0)).Perm(n)
}

// each does n independent pieces of work, as many at once as the player can serve.
// For a local model that is one, in order, which keeps a shared prefix in its cache.
func each[T any](ctx context.Context, player Player, n int, work func(ctx context.Context, i int) (T, error)) ([]T, error) {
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
	return results, group.Wait()
}
