package weekly

import (
	"slices"
	"testing"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

func TestOnlyAnUpheldStopLeadsToANarrowerCheck(t *testing.T) {
	a := assembly{cast: Cast{Members: &protocol.Player{}}}
	var p playbook.Proposal
	p.Replay, p.Narrowings = &telemetry.Replay{}, []telemetry.Narrowing{{}}
	for _, c := range []struct {
		belief   float64
		troubled bool
		want     run.ObjectionStatus
	}{{0.1, false, run.Untested}, {0.1, true, run.Refuted}, {0.9, true, run.Refuted}} {
		o, _ := objectionFrom(p, &questionedStop{telemetry.Stop{Troubled: c.troubled}, c.belief}, protocol.Player{})
		if moves, _ := a.moves(p, o); o.Status != c.want || slices.Contains(moves, "narrow A") {
			t.Errorf("%+v is %s, with the moves %v", c, o.Status, moves)
		}
	}
	if moves, _ := a.moves(p, run.Objection{Kind: run.SideEffect, Tallied: true, Status: run.Upheld}); !slices.Contains(moves, "narrow A") {
		t.Errorf("an upheld stop has the moves %v", moves)
	}
}
