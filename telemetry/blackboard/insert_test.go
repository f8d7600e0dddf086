package blackboard

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/telemetry"
)

// Sightings of an event merge alike, whether in one transaction or in several.
func TestOneDeliveryAndManyAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var events []telemetry.Event
	for range 320 {
		events = append(events, telemetry.Event{
			ID: fmt.Sprint(random.IntN(200)), Time: hour(float64(random.IntN(300) - 100)), Kind: telemetry.Operation,
			Agent: fmt.Sprint("agent-", random.IntN(3)), Outcome: []telemetry.Outcome{"", telemetry.OK, telemetry.Failed}[random.IntN(3)],
			Detail: []string{"", "", "timed out", "key sk-ab", "key [redacted]"}[random.IntN(5)],
		})
	}
	team := newTeam(t).did(events...)
	whole := team.retro()
	team.afresh()
	for i := 0; i < len(events); i += 16 {
		team.did(events[i : i+16]...)
	}
	if diff := cmp.Diff(team.retro(), whole); diff != "" || whole.Operations.Errors == 0 {
		t.Errorf("with %+v:\n%s", whole.Operations, diff)
	}
}
