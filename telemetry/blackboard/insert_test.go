package blackboard

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/telemetry"
)

// A bulk insert must merge exactly the rows that were known, whether from before or from the same statement.
func TestBulkAndSingleInsertsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var events []telemetry.Event
	for range 10 * rowsAtOnce {
		events = append(events, telemetry.Event{
			ID: fmt.Sprint(random.IntN(6 * rowsAtOnce)), Time: hour(float64(random.IntN(300) - 100)), Kind: telemetry.Operation,
			Agent: fmt.Sprint("agent-", random.IntN(3)), Outcome: []telemetry.Outcome{"", telemetry.OK, telemetry.Failed}[random.IntN(3)],
			Detail: []string{"", "", "timed out"}[random.IntN(3)],
		})
	}
	team := newTeam(t).did(events...)
	bulk := team.retro()
	team.afresh()
	for i := 0; i < len(events); i += rowsAtOnce / 2 {
		team.did(events[i : i+rowsAtOnce/2]...)
	}
	if diff := cmp.Diff(team.retro(), bulk); diff != "" || bulk.Operations.Errors == 0 {
		t.Errorf("with %+v:\n%s", bulk.Operations, diff)
	}
}
