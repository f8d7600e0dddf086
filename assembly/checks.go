package assembly

import (
	"context"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
	"dissonance/telemetry/ingest"
)

// heldChecks reads the checks that the project has, and which of them only get in the way.
func (s *Sitting) heldChecks(ctx context.Context) (held []run.HeldCheck, err error) {
	file, err := checks.Find(ingest.WorkFolder(ctx, s.project))
	if err != nil {
		return nil, err
	}
	list, err := file.Checks()
	if err != nil || len(list) == 0 {
		return nil, err
	}
	hindrances, err := checks.Hindrances(ctx, s.board, s.project, s.settings, s.spec.Window, list)
	for _, c := range list {
		h := run.HeldCheck{ID: c.ID, Fingerprint: c.Fingerprint(), Hindrance: hindrances[c.ID]}
		if words := c.Rule + " " + c.String(); h.Hindrance != "" && telemetry.Redact(words) == words { // a run keeps no secret
			h.Check = &c
		}
		held = append(held, h)
	}
	return held, err
}
