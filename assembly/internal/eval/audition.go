package eval

import (
	"context"
	"fmt"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/selector"
)

// An audition has one package with each kind of flaw, and as many sound ones. Objections to the first few are put into words.
const (
	AuditionItems  = 12
	AuditionInFull = 4
)

// Audition tries one model in the seat. It passes if it fails on one package
// at most, and objects to flawed packages more often than to sound ones.
func Audition(ctx context.Context, s *protocol.Session, plan Plan, player protocol.Player) (selector.Audition, error) {
	b := bench{s, Cast{Seat: player}, plan, Packages}
	items, err := b.packageItems()
	seat := &critic{arm: arm{name: "audition"}}
	for i := 0; i < len(items) && err == nil; i++ {
		err = b.criticise(ctx, seat, player, items[i], i)
	}
	if err != nil {
		return selector.Audition{}, err
	}
	figures := seat.figures()
	s.Result.Evaluation.Trials = []run.Trial{{Set: Packages, Seat: player.Model, Items: len(items), Arms: []run.Arm{figures}}}
	if figures.Failed > 1 || figures.Score == nil {
		return selector.Audition{Summary: fmt.Sprintf("it gave no valid objection to %d of %d packages", figures.Failed, len(items))}, nil
	}
	hits := func(e *run.Estimate) string { return fmt.Sprintf("%.0f of %d", e.Value*float64(e.Of), e.Of) }
	return selector.Audition{
		Passed:  figures.Score.Value > 0,
		Summary: fmt.Sprintf("it raised a major objection to %s flawed packages and %s sound ones", hits(figures.Found), hits(figures.FalseAlarms)),
	}, nil
}
