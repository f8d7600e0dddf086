package assembly

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// A Sitting is this process's turn at a run. It must be held at once: its claim lapses otherwise.
type Sitting struct {
	board    *blackboard.Board
	project  blackboard.Project
	settings configs.Settings
	claim    *store.Claim
	spec     spec
	// earlier is the result as the last process left it.
	earlier run.Result
	clerk   *protocol.Clerk
	// patience is how long to wait for Ollama or the GPU.
	patience time.Duration
	// pool is nil until the run needs models.
	pool *casting.Pool
}

// ID is the run's id.
func (s *Sitting) ID() string { return s.claim.ID }

// An ending is how a run came out, when it did not fail.
type ending struct {
	status run.Status
	reason string
}

// Hold carries the run as far as it goes, and returns it as it was stored. The error says
// why it stopped short. Cancelling ctx interrupts it, and it can then be resumed.
func (s *Sitting) Hold(ctx context.Context, progress func(run.Progress)) (run.Run, error) {
	var latest atomic.Pointer[run.Progress]
	latest.Store(&run.Progress{})
	working, stop := context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { s.beat(working, &latest, stop) })

	end, err := s.work(working, func(p run.Progress) {
		latest.Store(&p)
		if progress != nil {
			progress(p)
		}
	})
	if err != nil {
		end, err = s.stoppedShort(ctx, context.Cause(working), err)
	}
	s.closePool(ctx)
	stop(nil)
	beating.Wait()

	ctx = context.WithoutCancel(ctx)
	if !errors.Is(err, store.ErrFenced) {
		failure := s.claim.Finish(ctx, end.status, end.reason, s.clerk.Result)
		if errors.Is(failure, store.ErrCancelled) {
			end, err = s.stoppedShort(ctx, failure, failure)
			failure = s.claim.Finish(ctx, end.status, end.reason, s.clerk.Result)
		}
		err = errors.Join(err, failure)
	}
	stored, readErr := store.Get(ctx, s.board, s.ID())
	return stored, errors.Join(err, readErr)
}

func (s *Sitting) work(ctx context.Context, progress func(run.Progress)) (ending, error) {
	calls, err := store.Calls(ctx, s.board, s.ID())
	s.clerk = protocol.NewClerk(s.claim, calls, progress)
	s.clerk.Result = run.Result{Evidence: s.earlier.Evidence, Seat: s.earlier.Seat, Members: s.earlier.Members}
	if err != nil {
		return ending{}, err
	}
	s.clerk.Budget = s.settings.Budget
	switch {
	case s.spec.Motion != nil:
		return s.deliberate(ctx)
	case s.spec.Evaluation != nil:
		return s.evaluate(ctx)
	}
	return s.assemble(ctx)
}

// stoppedShort names the status for an error, and adds the next step to it.
func (s *Sitting) stoppedShort(ctx context.Context, cause, err error) (ending, error) {
	end := ending{run.Failed, err.Error()}
	s.clerk.Result.Packages = nil
	switch {
	case errors.Is(cause, store.ErrCancelled):
		return ending{run.Cancelled, ""}, fmt.Errorf("run %s was cancelled", s.ID())
	case errors.Is(cause, store.ErrFenced):
		err = cause
	case ctx.Err() != nil:
		end, err = ending{run.Interrupted, "it was told to stop"}, errors.New("interrupted")
	case errors.Is(err, run.ErrSeatUnfilled):
		end.status = run.SeatUnfilled
	}
	return end, fmt.Errorf("%w\nNo finished step is lost: `dissonance resume %s` goes on from there", err, s.ID())
}

// beat keeps the claim alive, and stops the work if the run is cancelled or the claim is lost.
func (s *Sitting) beat(ctx context.Context, latest *atomic.Pointer[run.Progress], stop context.CancelCauseFunc) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// Any other error, such as a busy file, may pass; if not, the next journal write reports it.
			if err := s.claim.Beat(ctx, *latest.Load()); errors.Is(err, store.ErrCancelled) || errors.Is(err, store.ErrFenced) {
				stop(err)
			}
		}
	}
}
