package assembly

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry"
)

// The pause between looks at the models doubles from the first to the longest.
const firstPause, longestPause = 500 * time.Millisecond, time.Minute

// awaitPool is takePool, but a sitting with patience waits for Ollama to answer and for the GPU to
// be free. Time asleep does not count. When patience runs out, the run goes on with what there is.
func (s *Sitting) awaitPool(ctx context.Context, week telemetry.Retrospective, insiders []selector.Insider) error {
	left := s.patience
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := s.takePool(ctx, week, insiders)
		if s.patience == 0 || err != nil && !errors.Is(err, run.ErrSeatUnfilled) {
			return err
		}
		obstacle := s.pool.Obstacle(ctx, err)
		if obstacle == "" {
			return err
		}
		if left <= 0 {
			s.clerk.Note(fmt.Sprintf("The run waited %s (schedule.wait), and %s.", configs.Duration(s.patience), obstacle))
			return err
		}
		s.closePool(ctx)
		if err := s.claim.ReleaseModels(ctx); err != nil { // a person's own run need not wait behind this one
			return err
		}
		s.clerk.Tell("waiting up to %s, since %s", configs.Duration(left.Round(time.Second)), obstacle)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(pause, left)):
			left -= pause
		}
	}
}

// takePool takes the lease on the models, and opens the pool.
func (s *Sitting) takePool(ctx context.Context, week telemetry.Retrospective, insiders []selector.Insider) error {
	if err := s.takeModels(ctx); err != nil {
		return err
	}
	return s.openPool(ctx, week, insiders)
}

// openPool surveys the models for the week's team.
func (s *Sitting) openPool(ctx context.Context, week telemetry.Retrospective, insiders []selector.Insider) (err error) {
	s.pool, err = casting.Open(ctx, s.board, casting.Request{
		Settings: s.settings, Project: s.project.Root, Team: week.Team(), Insiders: insiders, Named: s.spec.Evaluation.named(), Note: s.clerk.Note,
	})
	return err
}

func (s *Sitting) closePool(ctx context.Context) {
	s.pool.Close(ctx)
	s.pool = nil
}

// takeModels waits for the lease on the models.
func (s *Sitting) takeModels(ctx context.Context) error {
	told := ""
	for {
		holder, err := s.claim.TakeModels(ctx)
		if err != nil || holder == "" {
			return err
		}
		if holder != told {
			s.clerk.Tell("waiting for run %s to finish with the models", holder)
			told = holder
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(heartbeat / 2):
		}
	}
}
