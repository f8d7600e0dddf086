package assembly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/selector/hardware"
	"dissonance/telemetry"
)

// The pause between looks at the models doubles from the first to the longest.
const firstPause, longestPause = 500 * time.Millisecond, time.Minute

// awaitPool is openPool, but a sitting with patience waits for Ollama to answer and for the GPU to
// be free. Time asleep does not count. When patience runs out, the run goes on with what there is.
func (s *Sitting) awaitPool(ctx context.Context, retrospective telemetry.Retrospective, insiders []selector.Insider) (*pool, error) {
	left := s.patience
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		kept := len(s.cleanup)
		p, err := s.openPool(ctx, retrospective, insiders)
		if s.patience == 0 || err != nil && !errors.Is(err, run.ErrSeatUnfilled) {
			return p, err
		}
		obstacle := p.obstacle(ctx, err)
		if obstacle == "" {
			return p, err
		}
		if left <= 0 {
			s.clerk.Note(fmt.Sprintf("The run waited %s (schedule.wait), and %s.", configs.Duration(s.patience), obstacle))
			return p, err
		}
		for _, undo := range slices.Backward(s.cleanup[kept:]) {
			undo()
		}
		s.cleanup = s.cleanup[:kept]
		if err := s.claim.ReleaseModels(ctx); err != nil { // a person's own run need not wait behind this one
			return nil, err
		}
		s.clerk.Tell("waiting up to %s, since %s", configs.Duration(left.Round(time.Second)), obstacle)
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(min(pause, left)):
			left -= pause
		}
	}
}

// obstacle names what is in the way and may pass, given how the survey went.
func (p *pool) obstacle(ctx context.Context, survey error) string {
	if survey != nil || p.absent != nil {
		return "Ollama did not answer"
	}
	if _, stated := p.settings.Machine.VRAM.Bytes(); stated || !p.nearby {
		return ""
	}
	// A desktop holds a little of any card, so it counts as taken only when most of it is.
	if m := hardware.Probe(ctx).Machine(); !m.Unified && m.VRAM.Free < m.VRAM.Total/2 {
		return fmt.Sprintf("the GPU was taken, with %s of %s free", selector.Bytes(m.VRAM.Free), selector.Bytes(m.VRAM.Total))
	}
	return ""
}
